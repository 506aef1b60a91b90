package snapshot

import (
	"cmp"
	"path/filepath"
	"slices"

	"golang.org/x/mod/semver"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Copy is the tree of a package plugin in one cache.
type Copy struct {
	opencode.Cache
	Content *tree.Content
	Tree    lockfile.Packages
	// Root is the install path of the plugin itself.
	Root string

	// Refetched says that OpenCode would fetch the package again instead of starting this copy.
	Refetched bool
	// known are the entries of Tree that are not digests of files.
	known lockfile.Packages
}

func gatherCopy(t *tree.Tree, cache opencode.Cache, pkg *asset.Package) *Copy {
	wrapper, name := tree.Place{Name: ".", Path: cache.Dir}, pkg.Name
	c := &Copy{Cache: cache, known: lockfile.Packages{}}
	if !store.ByName(pkg) {
		started, entry := store.Root(t, wrapper)
		name, c.known[store.RootKey] = cmp.Or(name, started), entry
	}
	c.Root = "node_modules/" + name
	root := t.Join(wrapper, c.Root)
	// Two links are expected. Their text differs by machine, so they are judged by where they lead.
	var linkedRoot, pin string
	if pkg.Path != "" && linksTo(t, root, tree.Place{Name: pkg.Shown, Path: pkg.Path}) {
		linkedRoot, c.known[c.Root] = root.Name, store.Linked()
	}
	if path := cache.Pin; path != "" {
		place := tree.Place{Name: pkg.Shown, Path: filepath.Join(cache.Dir, path)}
		if c.Refetched = !linksTo(t, place, root); !c.Refetched {
			pin = filepath.Join(t.Resolve(wrapper).Real, path)
		}
	}
	c.Content = t.NewContent(tree.Rules{
		Skip:  func(place tree.Place) bool { return place.Name == linkedRoot || place.Path == pin },
		Whole: func(string, bool) bool { return true },
	})
	t.Preload(wrapper.Child("node_modules"))
	c.Content.AddPackage(wrapper.Child("node_modules"))
	c.Content.Own = len(c.Content.Files)
	return c
}

func linksTo(t *tree.Tree, link, folder tree.Place) bool {
	_, isLink := t.LinkTarget(link)
	return isLink && t.Is(link, tree.Dir) && t.Resolve(link).Real == t.Resolve(folder).Real
}

// record turns the digests of the files into the tree.
func (c *Copy) record(t *tree.Tree) {
	sortContent(c.Content)
	wrapper := tree.Place{Name: ".", Path: c.Dir}
	c.Tree = store.Entries(t, wrapper)
	for path, digest := range packageDigests(c.Content) {
		entry := c.Tree[path].Entry
		if entry == nil {
			entry = store.FromManifest(t, t.Join(wrapper, path))
		}
		c.Tree[path] = lockfile.Package{Digest: digest, Entry: entry}
	}
	for path, entry := range c.known {
		c.Tree[path] = entry
	}
	c.Refetched = c.Refetched || !c.HasRoot()
}

// HasRoot reports whether the plugin itself is in the copy.
func (c *Copy) HasRoot() bool { return !c.Tree[c.Root].Digest.IsZero() }

// Version is the version of the plugin itself.
func (c *Copy) Version() string { return c.Tree[c.Root].Version() }

// ReadCopy reads one wrapper folder afresh, exactly as a check would.
func ReadCopy(layout tree.Layout, cache opencode.Cache, pkg *asset.Package) (*Copy, error) {
	t := tree.New(layout, tree.NewDisk(nil))
	c := gatherCopy(t, cache, pkg)
	hashContents(t, Hashing{}, c.Content)
	c.record(t)
	return c, t.Err()
}

// CopyIn returns the copy that OpenCode would take from a slot, or nil.
func (a *Asset) CopyIn(slot opencode.Cache) *Copy {
	for _, c := range a.Copies {
		if slot.Holds(c.Cache) {
			return c
		}
	}
	return nil
}

// Linked reports whether the plugin is a link to the folder that its file: spec names.
func (c *Copy) Linked() bool {
	_, linked := c.known[c.Root]
	return linked
}

// chooseTree picks the copy that a lock would hold: the highest version and, among equals, one that the lock already holds.
func (a *Asset) chooseTree() {
	locked := a.LockedTree()
	switch {
	case len(a.Copies) > 0:
		for _, c := range a.Copies {
			c.Tree.Complete(locked)
		}
		best := slices.MaxFunc(a.Copies, func(x, y *Copy) int {
			if order := semver.Compare("v"+x.Version(), "v"+y.Version()); order != 0 {
				return order
			}
			return min(1, len(lockfile.DiffPackages(locked, y.Tree))) - min(1, len(lockfile.DiffPackages(locked, x.Tree)))
		})
		a.Tree, a.Version = best.Tree, best.Version()
	case len(locked) > 0:
		a.Tree, a.Version = locked, a.Old.Version
	case !a.Item.Package.Lazy:
		a.Version = ""
	}
}
