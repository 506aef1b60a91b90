package opencode

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// submodules locks each one by its commit. Any of them may hold a rule file, a skill or a server's code,
// and a clone that has not fetched it knows nothing else about it.
func (d *discovery) submodules() {
	for _, submodule := range d.Submodules() {
		if !slices.ContainsFunc(d.NestedLocks, func(dir tree.Place) bool { return dir.Contains(d.Parent(submodule.Place)) }) {
			item := d.item(lockfile.Config, "submodule "+submodule.Name)
			item.Commit = submodule.Commit
			item.AddSource(asset.Source{Place: submodule.Place, Link: true})
		}
	}
}
