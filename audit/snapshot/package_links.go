package snapshot

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"integrity/lockfile"
)

// decidingLinks are the links in node_modules without which a list of packages would not say what an import gets:
// those to one of several versions of a package, and those under another name. Each has a relative target, on every system.
func (r *reader) decidingLinks(a *Asset) map[string]string {
	versions, links := map[string]int{}, map[string]string{}
	for at := range a.Packages {
		versions[lockfile.PackageName(at)]++
	}
	for _, link := range a.Reach.PackageLinks {
		to := r.Real(link).Name
		_, locked := a.Packages[to]
		_, isLink := r.LinkTarget(link)
		name := lockfile.PackageName(to)
		if !locked || !isLink || r.skips(link) || versions[name] == 1 && name == lockfile.PackageName(link.Name) {
			continue
		}
		if target, err := filepath.Rel(path.Dir(link.Name), to); err == nil {
			links[link.Name] = filepath.ToSlash(target)
		}
	}
	return links
}

// linkedPackages gives the locked package at the end of each locked link that leads to one.
func linkedPackages(locked *lockfile.Asset) lockfile.Packages {
	ends := lockfile.Packages{}
	for name, target := range locked.Links {
		at, _ := lockfile.PackageOf(name)
		if pkg, found := locked.Packages[path.Join(path.Dir(name), target)]; found && at == name && locked.IsInstalled(name) {
			ends[name] = pkg
		}
	}
	return ends
}

// lockLinks puts links in place of those to packages that the lock has.
func (a *Asset) lockLinks(was lockfile.Packages, links map[string]string) {
	replaced := func(name string) bool { _, found := was[name]; return found }
	maps.DeleteFunc(a.Links, func(name, _ string) bool { return replaced(name) })
	if a.Links == nil {
		a.Links = map[string]string{}
	}
	maps.Copy(a.Links, links)
	a.Installed = distinct(slices.AppendSeq(slices.DeleteFunc(a.Installed, replaced), maps.Keys(links)))
	a.Absent = slices.DeleteFunc(a.Absent, replaced)
}
