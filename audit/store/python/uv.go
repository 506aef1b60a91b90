package python

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"integrity/audit/store"
)

// uv is the machine's uv, with the user's own config. Its command lines are constants: specs and pins reach it through files.
type uv struct {
	// dir is a scratch folder in which it runs.
	dir string
	env []string
}

func newUV(env []string) (uv, error) {
	dir, err := os.MkdirTemp("", "integrity-uv-")
	return uv{dir, slices.DeleteFunc(slices.Concat(os.Environ(), env), changesResult)}, err
}

func (u uv) close() { _ = os.RemoveAll(u.dir) }

// changesResult holds for the variables that would change what is installed, or where. Those that say how to reach an index are kept.
func changesResult(variable string) bool {
	name := strings.ToUpper(variable)
	startsWithOneOf := func(prefixes string) bool {
		return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	return startsWithOneOf("UV_ VIRTUAL_ENV= CONDA_PREFIX= PYTHON") && !startsWithOneOf("UV_INDEX UV_DEFAULT_INDEX= UV_EXTRA_INDEX_URL= "+
		"UV_KEYRING_ UV_CREDENTIALS_ UV_HTTP_ UV_NATIVE_TLS= UV_SYSTEM_CERTS= UV_INSECURE_HOST= UV_OFFLINE= UV_CACHE_DIR= UV_NO_CACHE= "+
		"UV_CONCURRENT_ UV_PYTHON_ UV_MANAGED_PYTHON= UV_NO_MANAGED_PYTHON=")
}

// run writes files into the scratch folder, and starts uv there.
func (u uv) run(ctx context.Context, files map[string]string, env []string, args ...string) (stdout string, err error) {
	// With these two, uv looks for no config in the folders above.
	all := map[string]string{"uv.toml": "", "pyproject.toml": "[tool.uv.workspace]\n"}
	maps.Copy(all, files)
	for name, text := range all {
		if err := os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	program, err := store.LookPath("uv", u.env)
	if err != nil {
		return "", errors.New("there is no uv on the PATH; install it, as it is what fetches Python packages, for pipx too")
	}
	cmd := exec.CommandContext(ctx, program, append(args, "--quiet", "--color=never")...)
	var out, errOut bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = u.dir, slices.Concat(u.env, env), &out, &errOut, time.Second
	var exit *exec.ExitError
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.As(err, &exit):
		return "", failure(strings.Join(strings.Fields(errOut.String()), " "))
	default:
		return out.String(), err
	}
}

// failure is what uv said when it failed, on one line.
type failure string

func (f failure) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(f), phrase) })
}

// subject is the word before a phrase, which in uv's sentences is a package.
func (f failure) subject(phrase string) string {
	before, _, _ := strings.Cut(string(f), phrase)
	return store.WithoutSecrets(before[strings.LastIndex(before, " ")+1:])
}

func (f failure) Unwrap() error {
	switch {
	case f.says("Hash mismatch"):
		return store.ErrDiffers
	case f.says("No space left on device", "Disk quota exceeded", "not enough space on the disk"):
		return store.ErrDiskFull
	}
	return nil
}

func (f failure) Error() string {
	const notFound = " was not found in the package registry"
	switch cause := f.Unwrap(); {
	case errors.Is(cause, store.ErrDiffers):
		return fmt.Sprintf("%v: a wheel does not have the locked checksum; find out why before you lock it again", cause)
	case cause != nil:
		return cause.Error()
	case f.says("401 Unauthorized", "403 Forbidden", "Missing credentials"):
		return "the index refused uv; give your own uv.toml or environment a login for it"
	case f.says("error sending request", "Network connectivity is disabled", "network was disabled"):
		return "uv cannot reach the server; check the network and your uv config"
	case f.says(notFound):
		return "the index has no package " + f.subject(notFound) + " (404); check its name"
	case f.says("404 Not Found"):
		return "the index no longer has one of the wheels (404); `integrity install --update` resolves them again"
	case f.says("exclude-newer"):
		return "the index has no release that is known to be `minimumAge` old; name an exact version, or lower that setting"
	case f.says("Wheels are required for `"):
		_, rest, _ := strings.Cut(string(f), "Wheels are required for `")
		name, _, _ := strings.Cut(rest, "`")
		return store.WithoutSecrets(name) + " has no wheel for this machine, and building it would run its code; ask its authors for one"
	case f.says("No interpreter found"):
		return "this machine has no Python of the version that it needs, which `uv python install` can fetch: " + store.WithoutSecrets(string(f))
	}
	return "uv failed: " + store.WithoutSecrets(strings.TrimPrefix(string(f), "error: "))
}
