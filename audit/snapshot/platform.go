package snapshot

import (
	"maps"
	"slices"

	"integrity/audit/agent/opencode"
	"integrity/audit/store"
	"integrity/lockfile"
)

// keepPlatformPackages leaves this platform's optional packages as a lock from another platform has them: by npm's checksum alone.
// The store's copy was verified against that checksum, so it decides where there is one. Else they are listed in ByChecksum.
func (r *reader) keepPlatformPackages(a *Asset) {
	locked := a.LockedTree()
	if r.Approving || len(a.Copies) == 0 {
		return
	}
	var stored lockfile.Packages
	for _, c := range a.Copies {
		paths := c.Tree.ForThisPlatform(locked)
		if len(paths) > 0 && stored == nil {
			stored = r.storedTree(a, locked)
		}
		for _, path := range paths {
			within := func(name string) bool { return lockfile.Within(name, path) && locked[name].Digest.IsZero() }
			if len(stored) == 0 {
				a.ByChecksum = append(a.ByChecksum, path)
			} else if slices.ContainsFunc(lockfile.DiffPackages(stored, c.Tree), func(c lockfile.PathChange) bool { return within(c.Path) }) {
				continue
			}
			maps.DeleteFunc(c.Tree, func(name string, _ lockfile.Package) bool { return within(name) })
			c.Tree[path] = locked[path]
		}
	}
	a.ByChecksum = distinct(a.ByChecksum)
}

// storedTree is what the store holds for a locked tree. It is empty, and not nil, if that is nothing or is not intact.
func (r *reader) storedTree(a *Asset, locked lockfile.Packages) lockfile.Packages {
	entry, err := store.Of(r.Layout).Read(store.Want{Pin: lockfile.Pin{Tree: locked}}, r.Remember)
	if r.Fail(err); !entry.Intact() {
		return lockfile.Packages{}
	}
	c, err := ReadCopy(r.Layout, opencode.Cache{Host: InStore, Dir: entry.Dir}, a.Item.Package)
	r.Fail(err)
	return c.Tree
}
