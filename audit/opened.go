package audit

import (
	"fmt"
	"slices"

	"integrity/audit/compare"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// withOpenedFolders sorts out the drift that exists only because OpenCode is opened in a folder that the lock did not reckon with.
// It stands, with its own way out, unless a nested lock has verified the same files.
func withOpenedFolders(r Result, options Options) (*Result, error) {
	if len(r.Inventory.OtherFolders) == 0 || len(r.Drift) == 0 || !r.Locked || r.Project.HasLegacyLock() {
		return &r, nil
	}
	options.Opened = nil
	usual, err := checkPass(r.Project, options).compare()
	if err != nil {
		return nil, err
	}
	anywhere, folder := compare.Owners(usual.Drift), r.Inventory.OtherFolders[0]
	hint := fmt.Sprintf("OpenCode finds this only when it is opened in %s; open it in the project's root, "+
		"or commit an empty AGENTS.md in that folder and lock, so that the lock covers the folder", folder.Name)
	if slices.ContainsFunc(r.Inventory.NestedLocks, func(dir tree.Place) bool { return dir.Contains(folder) }) {
		hint = fmt.Sprintf("OpenCode finds this only when it is opened in %s; name it in the `extra` setting of the lock that is nearest to it",
			folder.Name)
	}
	var kept []compare.Drift
	for _, d := range r.Drift {
		if d.Project == "" && !anywhere[d.Owner()] {
			if len(d.Paths) > 0 && !slices.ContainsFunc(d.Paths, r.unknownToNestedLocks) {
				continue
			}
			d.Hint, d.OnlyWhereOpened = hint, true
		}
		kept = append(kept, d)
	}
	r.Drift = kept
	return &r, nil
}

// unknownToNestedLocks reports whether a change is anything other than one more file that a nested project's check has read.
func (r *Result) unknownToNestedLocks(change lockfile.PathChange) bool {
	path := r.Project.Tree.Named(change.Path).Path
	for _, nested := range r.WithNested()[1:] {
		t := nested.Project.Tree
		name := t.Move(t.Project(), path).Name
		for _, a := range nested.Assets {
			if _, read := a.Files.Find(name); read && change.Change == lockfile.Added {
				return false
			}
		}
	}
	return true
}
