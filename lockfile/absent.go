package lockfile

import (
	"cmp"
	"slices"
)

// Absent lists the asset's installed content that this machine lacks, sorted.
// The cached tree is not among it: it has no single path.
func (a *Asset) Absent(present func(path string) bool) []string {
	if len(a.Installed)+len(a.Packages) == 0 {
		return nil
	}
	return slices.DeleteFunc(union(a.Installed, sortedKeys(a.Packages)), present)
}

// WhollyAbsent reports whether every reason to load the asset lies in the absent content.
func (a *Asset) WhollyAbsent(absent []string) bool {
	return len(a.Sources) > 0 && !slices.ContainsFunc(a.Sources, func(source string) bool { return !withinAny(source, absent) })
}

// Keep copies from the locked asset what it records of the given paths, which are sorted, and of
// everything below them. What could not be looked at is then neither drift nor lost from the next lock.
func (a *Asset) Keep(locked *Asset, paths []string) {
	if len(paths) == 0 {
		return
	}
	kept := func(path string) bool { return withinAny(path, paths) }
	var files Files
	for _, file := range locked.Files {
		if !kept(file.Path) {
			continue
		}
		if _, seen := a.Files.Find(file.Path); !seen {
			files = append(files, file)
		}
	}
	a.Files = slices.Concat(a.Files, files)
	a.Files.sort()
	keepEntries(&a.Links, locked.Links, kept)
	keepEntries(&a.Packages, locked.Packages, kept)
	keepEntries(&a.Fields, locked.Fields, kept)
	keepEntries(&a.Order, locked.Order, kept)
	// Code that could not be read may be what needed these.
	for source, fields := range locked.Steering {
		for name, digest := range fields {
			if _, seen := a.Steering[source][name]; !seen {
				a.Steering.Set(source, name, digest)
			}
		}
	}
	dropped := func(path string) bool { return !kept(path) }
	a.Installed = union(a.Installed, slices.DeleteFunc(slices.Clone(locked.Installed), dropped))
	a.Sources = union(a.Sources, slices.DeleteFunc(slices.Clone(locked.Sources), dropped))
	a.Names = union(a.Names, locked.Names)
	a.Version = cmp.Or(a.Version, locked.Version)
}

func keepEntries[M ~map[string]V, V any](into *M, from M, kept func(string) bool) {
	for path, value := range from {
		if _, seen := (*into)[path]; !seen && kept(path) {
			put(into, path, value)
		}
	}
}
