package snapshot

import (
	"fmt"
	"slices"

	"integrity/audit/asset"
	"integrity/audit/reach"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Asset is an asset as it is now: what a lock would hold of it, and how that was found.
type Asset struct {
	*lockfile.Asset
	// Old is the asset in the lock, or nil.
	Old *lockfile.Asset
	// Item is nil for an asset that is known only from a lock.
	Item  *asset.Item
	Reach reach.Reach
	// Content lists the files that were read, with their real paths.
	Content *tree.Content
	// Copies are what OpenCode's caches hold of a package plugin.
	Copies []*Copy
	// Launches are its launchers' commands that are pinned, or should be.
	Launches []*Launch
	// Unfetched is why `lock` could not pin a package of it.
	Unfetched error
	// Absent is the installed content that the lock has and this machine lacks.
	Absent []string
	// Committed is what the lock has as installed content and git has come to track.
	Committed []string
	// Bytecode names Python's caches of the asset's sources, which differ by machine and so are not locked.
	Bytecode []string
	// ByChecksum are the cached packages that the lock holds by npm's checksum alone, and whose files nothing here vouches for.
	ByChecksum []string
	// Warnings say why another clone may not pass.
	Warnings []asset.Warning
	// Skipped names what was left out of Content.
	Skipped []string
}

// Assets are in the order of their keys.
type Assets []*Asset

// Find returns the asset with a key, or nil.
func (list Assets) Find(key lockfile.Key) *Asset {
	if i, ok := slices.BinarySearchFunc(list, key, func(a *Asset, key lockfile.Key) int { return a.Compare(key) }); ok {
		return list[i]
	}
	return nil
}

// AsLocked returns the assets of a lock, each with the place where the list has it today, for a comparison with an older lock.
func (list Assets) AsLocked(locked []*lockfile.Asset, previous *lockfile.Lock) Assets {
	assets := make(Assets, len(locked))
	for i, a := range locked {
		assets[i] = &Asset{Asset: a, Old: previous.Find(a.Key)}
		if now := list.Find(a.Key); now != nil {
			assets[i].Item, assets[i].Reach = now.Item, now.Reach
		}
	}
	return assets
}

// PartlyAbsent reports whether the lock holds content of the asset that could not be read here.
func (a *Asset) PartlyAbsent() bool {
	return len(a.Absent) > 0 || len(a.Tree) > 0 && len(a.Copies) == 0 ||
		len(a.Pins) > 0 && (len(a.Launches) == 0 || slices.ContainsFunc(a.Launches, func(l *Launch) bool { return !l.Entry.Intact() }))
}

// Starts reports whether the asset is a server that OpenCode would start or contact.
func (a *Asset) Starts() bool { return a.Item != nil && len(a.Item.Servers) > 0 }

// Warning is one that stands at the asset's declaration.
func (a *Asset) Warning(message string) asset.Warning {
	path, line := a.Where()
	return asset.Warning{Path: path, Line: line, Message: fmt.Sprintf("%s %s: %s", a.Kind, a.ID, message)}
}

// Where is the place that declares the asset, or at which it is found.
func (a *Asset) Where() (path string, line int) {
	switch {
	case a.Item != nil && len(a.Item.Documents) > 0 && len(a.Item.Declarations) == 0:
		return a.Item.Documents[0].Name, 1
	case a.Item != nil && len(a.Item.Sources) > 0:
		return a.Item.Sources[0].Name, max(1, a.Item.Sources[0].Line)
	case len(a.Sources) > 0:
		return a.Sources[0], 1
	default:
		return "", 0
	}
}

// LockedTree is the tree that the lock holds for the asset's present spec.
func (a *Asset) LockedTree() lockfile.Packages {
	if a.Old == nil || a.Old.Spec != a.Spec {
		return nil
	}
	return a.Old.Tree
}

// Describe copies what is known of an item without reading its files.
func Describe(item *asset.Item) *lockfile.Asset {
	a := &lockfile.Asset{Key: item.Key, Names: distinct(item.Names), Order: item.Order, Origin: item.Origin, Program: item.Program}
	a.Settings, a.Commit, a.Sources = item.Settings, item.Commit, distinct(sourceNames(item))
	for _, field := range item.Fields {
		a.Fields.Set(field.Source, field.Name, field.Digest)
	}
	if item.Package != nil {
		a.Spec = item.Package.Shown
	}
	return a
}

func sourceNames(item *asset.Item) (names []string) {
	for _, source := range item.Sources {
		names = append(names, source.Name)
	}
	return names
}

func distinct(list []string) []string {
	sorted := append([]string(nil), list...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// Since returns a copy of the asset, to be held against another lock's state of it.
func (a Asset) Since(old *lockfile.Asset) *Asset {
	a.Asset, a.Old = new(*a.Asset), old
	return &a
}
