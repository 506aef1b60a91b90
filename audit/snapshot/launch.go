package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"integrity/audit/agent/opencode"
	"integrity/audit/reach"
	"integrity/audit/store"
	"integrity/audit/store/launcher"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Launch is a launcher's command whose download belongs in the asset's pins.
type Launch struct {
	launcher.Command
	// Entry is what the store holds for the pin. It is nil if that is nothing, or if there is no pin.
	Entry *store.Entry
}

// InStore stands for the host of a plugin's copy that `lock` has just fetched.
const InStore lockfile.Host = "store"

// gatherLaunches gives an asset the pins that its launchers still ask for, and reads what the store holds of them.
func (r *reader) gatherLaunches(a *Asset) {
	var locked lockfile.Pins
	if a.Old != nil {
		locked = a.Old.Pins
	}
	if len(a.Absent) > 0 { // what asks for a pin may be among it
		a.Pins = maps.Clone(locked)
	}
	if len(a.Reach.Fetches) == 0 {
		return
	}
	s := store.Of(r.Layout)
	for _, fetch := range a.Reach.Fetches {
		if a.whyNotPinned(fetch) != "" {
			continue
		}
		key := fetch.Key()
		p, pinned := locked[key]
		pinned = pinned && pin.Fits(fetch.Command, p)
		// A server that is switched off keeps its pin. No other command can be started from one, unless it says so itself.
		if a.Starts() || fetch.ViaRun && a.Kind != lockfile.MCP {
			if update, ok := a.UpdateOf(r.Tree, key).Recall(s); ok {
				p, pinned = update, true
			}
			launch := &Launch{Command: fetch.Command}
			if pinned {
				launch.Entry = r.readEntry(s, fetch.Command, p)
			}
			a.Launches = append(a.Launches, launch)
		}
		if pinned {
			a.SetPin(key, p)
		}
	}
}

// readEntry reads an entry once, however many assets share it.
func (r *reader) readEntry(s store.Store, command launcher.Command, p lockfile.Pin) *store.Entry {
	read, _ := r.entries.LoadOrStore(p.Digest().String()+command.Python, sync.OnceValue(func() *store.Entry {
		entry, err := pin.Read(s, command, p, r.Remember)
		r.Fail(err)
		return entry
	}))
	return read.(func() *store.Entry)()
}

// whyNotPinned says why a download stays unlockable, or "".
func (a *Asset) whyNotPinned(fetch reach.Fetch) string {
	name, _ := store.SplitSpec(fetch.Specs[0])
	switch {
	case !pin.Possible(fetch.Command):
		return cmp.Or(fetch.Unpinnable, "it cannot be pinned")
	case a.Kind == lockfile.Other && !fetch.ViaRun:
		return "put `integrity run --` before the launcher to pin it"
	case fetch.Declared == nil && !fetch.ViaRun && strings.ContainsAny(fetch.Words[0], `/\`):
		return "a script starts it by its path, where nothing can step in; put `integrity run --` before it"
	case fetch.LooksInProject() && !fetch.ViaRun && slices.ContainsFunc(a.Absent, func(path string) bool {
		return strings.HasSuffix(path, "node_modules/"+name)
	}):
		return "the project's own copy is not installed"
	}
	return ""
}

// Unlockable describes what the asset reaches and no lock can hold.
func (a *Asset) Unlockable() []string {
	all, left := a.Reach.Unlockable(), []string(nil)
	for _, fetch := range a.Reach.Fetches {
		all = slices.DeleteFunc(all, func(what string) bool { return what == fetch.Unlockable })
		switch why := a.whyNotPinned(fetch); {
		case why != "" && (!fetch.InFile || a.Starts() || a.Kind == lockfile.Other):
			left = append(left, fetch.Unlockable+": "+why)
		case !fetch.InFile && !slices.ContainsFunc(a.Launches, func(l *Launch) bool { return l.Key() == fetch.Key() }):
			left = append(left, fetch.Unlockable)
		}
	}
	return distinct(append(all, left...))
}

// IsUnpinnable reports whether one of those descriptions is of a server's launcher whose own words keep it from being pinned.
func (a *Asset) IsUnpinnable(what string) bool {
	return a.Starts() && slices.ContainsFunc(a.Reach.Fetches, func(f reach.Fetch) bool { return what == f.Unlockable+": "+f.Unpinnable })
}

// SetPin records a pin, without touching the lock's own map.
func (a *Asset) SetPin(key string, p lockfile.Pin) {
	pins := lockfile.Pins{}
	maps.Copy(pins, a.Pins)
	pins[key], a.Pins = p, pins
}

// UpdateOf names the newer resolution of one of the asset's pins that `install` may have left for review.
func (a *Asset) UpdateOf(t *tree.Tree, key string) pin.Update {
	update := pin.Update{Project: t.Root, Asset: a.Key, Key: key}
	if a.Old != nil {
		update.Locked = a.Old.Pins[key]
	}
	return update
}

// Unpinned returns the launches that have no pin, each key once.
func (a *Asset) Unpinned() (launches []*Launch) {
	for _, launch := range a.Launches {
		sameKey := func(other *Launch) bool { return other.Key() == launch.Key() }
		if _, pinned := a.Pins[launch.Key()]; !pinned && !slices.ContainsFunc(launches, sameKey) {
			launches = append(launches, launch)
		}
	}
	return launches
}

// LacksTree reports whether the asset is a package plugin of which neither the lock nor a cache has any bytes.
func (a *Asset) LacksTree() bool {
	return a.Item != nil && a.Item.Package != nil && !a.Item.Package.Lazy && len(a.Copies)+len(a.Tree) == 0
}

// ReadStored reads a package plugin from the store's folder for a tree, which is nil for a link to a folder.
func (a *Asset) ReadStored(layout tree.Layout, fetched lockfile.Packages, dir string) (*Copy, error) {
	c, err := ReadCopy(layout, opencode.Cache{Host: InStore, Dir: dir}, a.Item.Package)
	if err == nil && fetched != nil {
		// The folder's own npm lock is that of whoever fetched these bytes first.
		for path, pkg := range c.Tree {
			if pkg.Entry = fetched[path].Entry; pkg.Entry != nil {
				c.Tree[path] = pkg
			}
		}
	}
	return c, err
}

// Adopt makes a copy that was just fetched the plugin's tree.
func (a *Asset) Adopt(c *Copy) {
	a.Copies = append(a.Copies, c)
	a.chooseTree()
}

// Fetched names what the asset's launchers run: the package and version or the image of each pin, and the specs of the rest.
func (a *Asset) Fetched() (names []string) {
	for key, p := range a.Pins {
		names = append(names, pin.Describe(key, p))
	}
	for _, fetch := range a.Reach.Fetches {
		if _, pinned := a.Pins[fetch.Key()]; !pinned && fetch.Unpinnable == "" && !fetch.InFile {
			names = append(names, pin.Shown(fetch.Key()))
		}
	}
	return distinct(names)
}
