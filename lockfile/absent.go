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
	keepEntries(&a.Steering, locked.Steering, kept)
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

// With returns a copy of the asset in which everything at the matching paths is as `other` has it, which may be nil.
func (a *Asset) With(other *Asset, matches func(path string) bool) *Asset {
	mixed := *a
	other = cmp.Or(other, &Asset{})
	mixed.Files = slices.Concat(
		slices.DeleteFunc(slices.Clone(a.Files), func(file FileDigest) bool { return matches(file.Path) }),
		slices.DeleteFunc(slices.Clone(other.Files), func(file FileDigest) bool { return !matches(file.Path) }))
	mixed.Files.sort()
	mixed.Links, mixed.Packages = mix(a.Links, other.Links, matches), mix(a.Packages, other.Packages, matches)
	mixed.Fields, mixed.Steering = mix(a.Fields, other.Fields, matches), mix(a.Steering, other.Steering, matches)
	if slices.ContainsFunc(a.Sources, matches) {
		mixed.Commit = other.Commit
	}
	mixed.Order = mix(a.Order, other.Order, matches)
	mixed.Installed = union(
		slices.DeleteFunc(slices.Clone(a.Installed), matches),
		slices.DeleteFunc(slices.Clone(other.Installed), func(path string) bool { return !matches(path) }))
	return &mixed
}

func mix[M ~map[string]V, V any](own, other M, matches func(string) bool) (mixed M) {
	keepEntries(&mixed, own, func(path string) bool { return !matches(path) })
	keepEntries(&mixed, other, matches)
	return mixed
}
