// Package python pins what uvx, uv run --with and pipx run fetch, by the checksums of its wheels, and starts it from a virtual
// environment. It takes only wheels, since building anything else runs its code.
package python

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/audit/store/launcher"
	"integrity/lockfile"
)

// Ecosystem is that of Python's packages.
type Ecosystem struct{}

var _ ecosystem.Ecosystem = Ecosystem{}

// The minor versions of Python 3 that are tried in turn as the oldest for which a pin holds.
const oldestMinor, newestMinor = 10, 16

// Resolve finds the releases for every platform, and installs those for this one.
func (e Ecosystem) Resolve(ctx context.Context, request ecosystem.Request, dir string) (lockfile.Pin, error) {
	u, err := newUV(request.Env)
	if err != nil {
		return lockfile.Pin{}, err
	}
	defer u.close()
	pin, err := u.resolve(ctx, request)
	isExact := func(spec string) bool { return !request.SpecFloats(spec) }
	if said, _ := errors.AsType[failure](err); said.says("No solution") && !request.Before.IsZero() && isExact(request.Specs[0]) {
		request.Before = time.Time{} // a fresh release may need dependencies that are as fresh
		pin, err = u.resolve(ctx, request)
	}
	if err != nil {
		return lockfile.Pin{}, err
	}
	return pin, e.Fetch(ctx, request, pin, dir)
}

// resolve does not depend on this machine's Python. Unless the command names a version, it takes the oldest on which
// the main package has the release that it has on newer ones, so that the whole team runs that release.
func (u uv) resolve(ctx context.Context, request ecosystem.Request) (pin lockfile.Pin, err error) {
	if strings.Contains(request.Python, ".") {
		pin, err = u.compile(ctx, request, request.Python)
		pin.Python = request.Python
		return pin, err
	}
	for minor := oldestMinor; minor <= newestMinor; minor++ {
		version := fmt.Sprint("3.", minor)
		pin, err = u.compile(ctx, request, version)
		pin.Python = ">=" + version
		said, _ := errors.AsType[failure](err)
		tooOld := said.says("No solution") && said.says("Python", "python_full_version") ||
			slices.ContainsFunc(releasesOf(request.Specs[0], pin), func(release string) bool {
				return strings.Contains(pin.Wheels[release].Marker, "python_full_version")
			})
		if !tooOld {
			break
		}
	}
	return pin, err
}

// compile resolves for every platform, and every Python from oldest on.
func (u uv) compile(ctx context.Context, request ecosystem.Request, oldest string) (pin lockfile.Pin, err error) {
	if slices.ContainsFunc(request.Specs, func(spec string) bool { return !launcher.IsRequirement(spec) }) {
		return pin, errors.New("the command names a package that is not in an index")
	}
	var config string
	if !request.Before.IsZero() {
		config = fmt.Sprintf("exclude-newer = %q\n[exclude-newer-package]\n", request.Before.UTC().Format(time.RFC3339))
		exempt := map[string]bool{}
		for _, spec := range request.Specs {
			if name := normalName(spec); !request.SpecFloats(spec) && !exempt[name] {
				exempt[name] = true
				config += fmt.Sprintf("%q = false\n", name)
			}
		}
	}
	config += fmt.Sprintf("[pip]\npython-version = %q\n", oldest)
	files := map[string]string{"specs.txt": strings.Join(request.Specs, "\n"), "uv.toml": config}
	args := []string{"pip", "compile", "specs.txt", "--universal", "--generate-hashes", "--only-binary=:all:", "--no-header", "--no-annotate"}
	out, err := u.run(ctx, files, []string{"UV_PYTHON_DOWNLOADS=never"}, args...) // any Python will do, if there is one
	if said, _ := errors.AsType[failure](err); said.says("No interpreter found") {
		out, err = u.run(ctx, files, nil, args...)
	}
	if err == nil {
		pin.Wheels, err = parseRequirements(out)
	}
	return pin, err
}

// checkFits holds a pin from a lock to the command: its Python, its packages, and their versions where it names one.
func checkFits(request ecosystem.Request, pin lockfile.Pin) error {
	if !launcher.IsPythonVersion(strings.TrimPrefix(pin.Python, ">=")) || strings.Contains(request.Python, ".") &&
		pin.Python != request.Python {
		return fmt.Errorf("%w: the command asks for another Python; restore the lock", store.ErrDiffers)
	}
	for _, spec := range request.Specs {
		_, wanted, _ := strings.Cut(spec, "==")
		if !slices.ContainsFunc(releasesOf(spec, pin), func(release string) bool {
			_, version, _ := strings.Cut(release, "==")
			return numbers(wanted) == nil || slices.Equal(numbers(wanted), numbers(version))
		}) {
			return fmt.Errorf("%w: it has no %s; restore the lock", store.ErrDiffers, spec)
		}
	}
	return nil
}

// numbers are the same for 1.02, 1.2.0 and 1.2+cpu. They are nil for a version that is more than numbers.
func numbers(version string) (all []int) {
	public, _, _ := strings.Cut(version, "+")
	for part := range strings.SplitSeq(public, ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		all = append(all, number)
	}
	for len(all) > 1 && all[len(all)-1] == 0 {
		all = all[:len(all)-1]
	}
	return all
}

// Describe gives the main package and its version.
func (Ecosystem) Describe(key string, pin lockfile.Pin) string {
	_, specs := launcher.SplitKey(key)
	var versions []string
	for _, release := range releasesOf(specs[0], pin) {
		_, version, _ := strings.Cut(release, "==")
		versions = append(versions, version)
	}
	return strings.TrimSpace(normalName(specs[0]) + " " + strings.Join(versions, " or "))
}
