package review

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"integrity/audit/compare"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// PackageDiff is how what is fetched for a plugin or a server differs from what it was.
type PackageDiff struct {
	Kind lockfile.Kind `json:"asset"`
	ID   string        `json:"id"`
	// Packages has the changed ones first, then the added, then the removed.
	Packages []PackageChange `json:"packages"`
	// Files has what a model reads first, then code, then the rest.
	Files []PackageFile `json:"files"`
	// Missing says which side's files are not here, if one's are not: "old", "new" or "old and new".
	Missing string `json:"missing,omitempty"`
}

// PackageChange is one package that came, went or changed. One that only moved in the tree is none.
type PackageChange struct {
	Name   string          `json:"name"`
	Change lockfile.Change `json:"change"`
	Old    string          `json:"old,omitempty"`
	New    string          `json:"new,omitempty"`
	// Published is known only if the registry was asked.
	Published        time.Time `json:"published,omitzero"`
	NewInstallScript bool      `json:"newInstallScript,omitempty"`

	old, now release
}

// release is one package of one side.
type release struct {
	name, version string
	// path is its folder below the side's, and identity stands for its bytes.
	path, identity string
	installScript  bool
}

// side is one state of what is fetched. dir holds its files, and is "" if they are not here.
type side struct {
	lockfile.Pin
	dir string
}

// releases takes versions and install scripts from the files where it has them, and else from the lock.
func (s side) releases() (list []release) {
	if s.Image != "" {
		list = append(list, release{name: "image", version: s.Image, identity: s.Image})
	}
	for _, key := range slices.Sorted(maps.Keys(s.Wheels)) {
		name, version, _ := strings.Cut(key, "==")
		list = append(list, release{name: name, version: version, identity: key + strings.Join(s.Wheels[key].Hashes, "")})
	}
	for _, path := range slices.Sorted(maps.Keys(s.Tree)) {
		pkg := s.Tree[path]
		r := release{lockfile.PackageName(path), pkg.Version(), path, pkg.Digest.String(), pkg.HasInstallScript()}
		if pkg.Digest.IsZero() {
			r.identity = pkg.Identity()
		} else if s.dir != "" && filepath.IsLocal(path) {
			text, _ := readRegular(filepath.Join(s.dir, path, "package.json"), maxShownSize)
			manifest := gjson.ParseBytes(text)
			r.version = cmp.Or(manifest.Get("version").Str, r.version)
			r.installScript = tree.Exists(s.dir, path, "binding.gyp") ||
				slices.ContainsFunc(manifest.Get(installScripts).Array(), gjson.Result.Exists)
		}
		if path != store.RootKey {
			list = append(list, r)
		}
	}
	return list
}

const installScripts = "[scripts.preinstall,scripts.install,scripts.postinstall]"

// comparePackages pairs the releases of each name: equal ones first, then by their folder, then in order.
func comparePackages(old, now []release) (changes []PackageChange) {
	pair := func(key func(release) string, visit func(was, is release)) {
		waiting, paired := map[string][]int{}, map[int]bool{}
		for i, r := range old {
			waiting[key(r)] = append(waiting[key(r)], i)
		}
		now = slices.DeleteFunc(now, func(is release) bool {
			queue := waiting[key(is)]
			if len(queue) > 0 {
				visit(old[queue[0]], is)
				waiting[key(is)], paired[queue[0]] = queue[1:], true
			}
			return len(queue) > 0
		})
		var rest []release
		for i, r := range old {
			if !paired[i] {
				rest = append(rest, r)
			}
		}
		old = rest
	}
	add := func(change lockfile.Change, was, is release) {
		changes = append(changes, PackageChange{
			Name: cmp.Or(is.name, was.name), Change: change, Old: was.version, New: is.version,
			NewInstallScript: is.installScript && !was.installScript, old: was, now: is,
		})
	}
	changed := func(was, is release) { add(lockfile.Changed, was, is) }
	pair(func(r release) string { return r.name + "\x00" + r.identity }, func(_, _ release) {})
	pair(func(r release) string { return r.name + "\x00" + r.path }, changed)
	pair(func(r release) string { return r.name }, changed)
	for _, is := range now {
		add(lockfile.Added, release{}, is)
	}
	for _, was := range old {
		add(lockfile.Removed, was, release{})
	}
	return changes
}

// Packages looks inside what is fetched for the asset of a drift. An asset that is gone has nothing to show.
func (h *History) Packages(d compare.Drift) []PackageDiff {
	selectors, whole := h.Selectors, len(h.Selectors) == 0 || h.picks(d)
	own, d, _ := h.within(d, "")
	diffs, known := own.packages[d.Key()]
	if a := own.Assets.Find(d.Key()); !known && a != nil {
		for _, sides := range own.sidesOf(a) {
			diff := PackageDiff{Kind: a.Kind, ID: a.ID, Packages: comparePackages(sides[0].releases(), sides[1].releases())}
			if len(diff.Packages) > 0 {
				diff.readFiles(sides[0], sides[1], selectors)
				diffs = append(diffs, diff)
			}
		}
		own.packages[d.Key()] = diffs
	}
	if whole {
		return diffs
	}
	var picked []PackageDiff
	for _, diff := range diffs {
		diff.Files = slices.DeleteFunc(slices.Clone(diff.Files), func(f PackageFile) bool { return !selectors.Path(f.Path) })
		diff.Packages = slices.DeleteFunc(slices.Clone(diff.Packages), func(c PackageChange) bool {
			return !slices.ContainsFunc(diff.Files, func(f PackageFile) bool { return f.Package == c.Name })
		})
		if len(diff.Files) > 0 {
			picked = append(picked, diff)
		}
	}
	return picked
}
