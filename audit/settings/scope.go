package settings

import (
	"slices"

	"integrity/lockfile"
)

// ProjectFile is the file that most of a project's settings come from, and the id of the asset that holds them.
const ProjectFile = ".opencode/" + FileName

// Key is the key of that asset.
var Key = lockfile.Key{Kind: lockfile.Config, ID: ProjectFile}

// Scope is which assets and files one run takes in.
type Scope struct {
	// Covered says what belongs in the lock.
	Covered Filter
	// Narrow leaves things out of this run alone. The lock keeps them as they were.
	Narrow []Filter
	// Personal, if set, picks more files to leave out of this run: those that are one user's alone.
	Personal func(name string) bool
}

// TakesAll reports whether no asset can be left out.
func (s Scope) TakesAll() bool {
	narrows := func(f Filter) bool { return f.Include != nil || len(f.Ignore) > 0 }
	return !narrows(s.Covered) && !slices.ContainsFunc(s.Narrow, narrows)
}

// NarrowsOut reports whether this run alone leaves an asset out.
func (s Scope) NarrowsOut(a *lockfile.Asset) bool {
	return slices.ContainsFunc(s.Narrow, func(f Filter) bool { return f.Excludes(a) })
}

// NarrowsOutPath reports whether this run alone leaves a file out.
func (s Scope) NarrowsOutPath(name string) bool {
	return slices.ContainsFunc(s.Narrow, func(f Filter) bool { return f.Ignore.Path(name) }) || s.Personal != nil && s.Personal(name)
}

// IgnoresPath reports whether a file is left out, of the lock or of this run.
func (s Scope) IgnoresPath(name string) bool {
	return s.Covered.Ignore.Path(name) || s.NarrowsOutPath(name)
}

// Ignores reports whether an id is left out, of the lock or of this run.
func (s Scope) Ignores(key lockfile.Key) bool {
	return s.Covered.Ignore.Asset(key, nil) || slices.ContainsFunc(s.Narrow, func(f Filter) bool { return f.Ignore.Asset(key, nil) })
}

// HasPaths reports whether any file can be left out.
func (s Scope) HasPaths() bool {
	return s.Covered.Ignore.HasPaths() || s.Personal != nil ||
		slices.ContainsFunc(s.Narrow, func(f Filter) bool { return f.Ignore.HasPaths() })
}
