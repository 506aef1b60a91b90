package snapshot

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"integrity/audit/reach/imports"
	"integrity/audit/tree"
)

// noteMissingDependencies lists what a package of a plugin depends on and its copy lacks.
// An import of it would go on to the folders above the copy, which no lock holds.
func (r *reader) noteMissingDependencies(a *Asset) {
	for _, c := range a.Copies {
		wrapper := tree.Place{Name: ".", Path: c.Dir}
		for _, installPath := range slices.Sorted(maps.Keys(c.Tree)) {
			if !strings.HasPrefix(installPath, "node_modules/") || c.Tree[installPath].Digest.IsZero() || c.Linked() {
				continue
			}
			manifest := r.resolver.Manifest(r.Join(wrapper, installPath+"/package.json"))
			for _, name := range manifest.Dependencies() {
				if c.resolves(installPath, name) {
					continue
				}
				for _, lack := range manifest.Lacks(name) { // its file is the cache's, so it is no location in the project
					what := fmt.Sprintf("%s at %s:%d", lack.What, lack.File.Name, lack.Line)
					a.Reach.Unknowns = append(a.Reach.Unknowns, imports.Unknown{What: what})
				}
			}
		}
	}
}

// resolves reports whether a package finds a dependency inside the copy.
func (c *Copy) resolves(installPath, name string) bool {
	for dir := installPath; c.Tree[path.Join(dir, "node_modules", name)].Digest.IsZero(); dir = path.Dir(dir) {
		if dir == "." {
			return false
		}
	}
	return true
}
