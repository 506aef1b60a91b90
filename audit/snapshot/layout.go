package snapshot

import (
	"cmp"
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
// It also records the links that decide which package an import gets.
func (r *reader) keepLayout(a *Asset) {
	if len(a.Packages) == 0 {
		return
	}
	old, links := cmp.Or(a.Old, &lockfile.Asset{}), r.decidingLinks(a)
	linked, moved := linkedPackages(old), a.movedPackages()
	// A package's digest covers whatever else the asset lists inside it.
	inMoved := func(name string) bool {
		pkg, _ := lockfile.PackageOf(name)
		return moved[pkg]
	}
	// A new lock never mixes two layouts, since its paths would then say nothing of what an import gets.
	renewed := r.Approving && slices.ContainsFunc(lockfile.DiffPackages(old.Packages, a.Packages), func(c lockfile.PathChange) bool {
		return !moved[c.Path] && (c.Change != lockfile.Removed || len(moved) == 0 && len(a.Absent) == 0)
	})
	switch {
	case len(moved)+len(linked) > 0 && !renewed && r.resolvesAsLocked(a, linked):
		a.Asset, a.Absent = a.With(old, inMoved), slices.DeleteFunc(a.Absent, inMoved)
		links = map[string]string{}
		for name := range linked {
			links[name] = old.Links[name]
		}
	case len(linked) == 0 && !r.Approving:
		// A lock with no such links rules out only one that gives a locked package's name to another package.
		maps.DeleteFunc(links, func(name, target string) bool {
			return !hasIsolated(old, name) || strings.HasSuffix("/"+target, "/"+lockfile.PackageName(name))
		})
	case renewed: // the other layout's packages are not absent, but replaced
		a.Absent = slices.DeleteFunc(a.Absent, inMoved)
	}
	a.lockLinks(linked, links)
}

// movedPackages has both paths of each package whose locked bytes lie elsewhere in another layout.
func (a *Asset) movedPackages() map[string]bool {
	if a.Old == nil || len(lockfile.DiffPackages(a.Old.Packages, a.Packages)) == 0 {
		return nil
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
	return moved
}

// resolvesAsLocked reports whether each import finds the bytes here that the lock's paths and links lead it to.
// Having the same packages is not enough where there are two versions of one.
func (r *reader) resolvesAsLocked(a *Asset, linked lockfile.Packages) bool {
	locked, now := maps.Clone(a.Old.Packages), map[string]hash.Digest{}
	maps.Copy(locked, linked)
	folders := map[hash.Digest][]tree.Place{}
	for at, pkg := range a.Packages {
		real := r.Real(r.Named(at))
		now[real.Path], folders[pkg.Digest] = pkg.Digest, append(folders[pkg.Digest], real)
	}
	differs := func(place tree.Place, want hash.Digest) bool {
		digest, read := now[r.Resolve(place).Real]
		return read && !want.IsZero() && digest != want
	}
	for at, pkg := range linked {
		name := lockfile.PackageName(at)
		importer := r.Named(path.Clean(strings.TrimSuffix(at, "node_modules/"+name)))
		if !isolated(at) && differs(r.nearestPackage(importer, name), pkg.Digest) {
			return false
		}
	}
	for _, at := range slices.Sorted(maps.Keys(a.Old.Packages)) {
		if differs(r.Named(at), locked[at].Digest) {
			return false
		}
		for _, folder := range folders[locked[at].Digest] {
			for _, name := range r.resolver.Manifest(folder.Child("package.json")).Dependencies() {
				if differs(r.nearestPackage(folder, name), nearestLocked(locked, at, name)) {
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
