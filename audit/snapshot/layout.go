package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// isolated reports whether a package lies in a folder such as node_modules/.pnpm, to which links lead.
func isolated(installPath string) bool { return strings.Contains(installPath, "node_modules/.") }

// hasIsolated reports whether an asset was locked with a package of the same name in such a folder.
func hasIsolated(locked *lockfile.Asset, installPath string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(locked.Packages)), func(at string) bool {
		return isolated(at) && lockfile.PackageName(at) == lockfile.PackageName(installPath)
	})
}

// keepLayout names the packages of an asset as the lock does, where another package manager put the same bytes elsewhere.
func (r *reader) keepLayout(a *Asset) {
	if a.Old == nil || len(a.Packages) == 0 || len(lockfile.DiffPackages(a.Old.Packages, a.Packages)) == 0 {
		return
	}
	type identity struct {
		name   string
		digest hash.Digest
	}
	locked, moved := map[identity][]string{}, map[string]bool{}
	for at, pkg := range a.Old.Packages {
		id := identity{lockfile.PackageName(at), pkg.Digest}
		locked[id] = append(locked[id], at)
	}
	for at, pkg := range a.Packages {
		for _, was := range locked[identity{lockfile.PackageName(at), pkg.Digest}] {
			if was != at && (isolated(was) || isolated(at)) {
				moved[was], moved[at] = true, true
			}
		}
	}
	if len(moved) == 0 || !r.resolvesAsLocked(a) {
		return
	}
	// A package's digest covers whatever else the asset lists inside it.
	inMoved := func(name string) bool {
		pkg, _ := lockfile.PackageOf(name)
		return moved[pkg]
	}
	a.Asset, a.Absent = a.With(a.Old, inMoved), slices.DeleteFunc(a.Absent, inMoved)
}

// resolvesAsLocked reports whether each import finds the bytes here that it would in the locked layout, as far as its paths tell.
// Having the same packages is not enough where there are two versions of one.
func (r *reader) resolvesAsLocked(a *Asset) bool {
	locked, now := a.Old.Packages, map[string]hash.Digest{}
	folders := map[hash.Digest][]tree.Place{}
	for at, pkg := range a.Packages {
		real := r.Real(r.Named(at))
		now[real.Path], folders[pkg.Digest] = pkg.Digest, append(folders[pkg.Digest], real)
	}
	differs := func(place tree.Place, want hash.Digest) bool {
		digest, read := now[r.Resolve(place).Real]
		return read && !want.IsZero() && digest != want
	}
	for _, at := range slices.Sorted(maps.Keys(locked)) {
		if differs(r.Named(at), locked[at].Digest) {
			return false
		}
		for _, folder := range folders[locked[at].Digest] {
			for _, name := range r.resolver.Manifest(folder.Child("package.json")).Dependencies() {
				if !isolated(at) && differs(r.nearestPackage(folder, name), nearestLocked(locked, at, name)) {
					return false
				}
			}
		}
	}
	return true
}

func (r *reader) nearestPackage(dir tree.Place, name string) tree.Place {
	for ; r.Top().Contains(dir) && dir != r.Top() && !r.Is(r.Join(dir, "node_modules/"+name), tree.Dir); dir = r.Parent(dir) {
		if r.Parent(dir).Path == dir.Path {
			break
		}
	}
	return r.Join(dir, "node_modules/"+name)
}

func nearestLocked(locked lockfile.Packages, dir, name string) hash.Digest {
	for ; ; dir = path.Dir(dir) {
		if pkg, found := locked[path.Join(dir, "node_modules", name)]; found || dir == path.Dir(dir) {
			return pkg.Digest
		}
	}
}
