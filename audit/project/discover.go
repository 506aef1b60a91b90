package project

import (
	"cmp"
	"path/filepath"
	"slices"

	"integrity/audit/agent/opencode"
	"integrity/audit/agent/other"
	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Discover finds what the lock would hold under some settings, the settings themselves included.
func (p *Project) Discover(resolver *imports.Resolver, layer settings.Layer, opened ...string) *asset.Inventory {
	t := p.Tree
	scope := opencode.Scope{
		Project: !t.Personal, Global: t.Personal || p.IncludesGlobal(layer), Guard: settings.IsOn(layer.Guard), Lock: p.LockPlace,
		Opened: opened, Extra: layer.Extra,
	}
	if scope.Global {
		scope.Above = slices.Concat(p.placesAbove(t), opencode.FoldersAbove(t, p.Locked))
	}
	var others other.Survey
	if !p.Options.OpenCodeOnly {
		scope.Visit = others.Visit
	}
	inventory := opencode.Discover(t, resolver, scope)
	others.Discover(t, inventory)
	inventory.Items = p.Layers.withSettings(inventory.Items)
	return inventory
}

// OwnFiles are the paths that no asset takes in, since a lock would then depend on itself or on OpenCode's own writes.
func (p *Project) OwnFiles(inventory *asset.Inventory) []string {
	root, lock := p.Tree.Root, p.LockPlace.Path
	own := append(opencode.OwnFiles(root), lock, lockfile.Temporary(lock), filepath.Join(root, settings.ProjectFile))
	for _, config := range inventory.Configs {
		if config.Folder.Path == root {
			own = append(own, config.Path) // locked by value
		}
	}
	return own
}

// IncludesGlobal says whether the project's lock takes in the global assets. Once it has, it goes on doing so until told otherwise.
func (p *Project) IncludesGlobal(layer settings.Layer) bool {
	if choice := cmp.Or(p.Options.IncludeGlobal, layer.IncludeGlobal); choice != nil || p.Tree.Personal {
		return !p.Tree.Personal && *choice
	}
	return p.Locked != nil && p.Locked.IncludeGlobal && p.Layers.Locked.IncludeGlobal == nil
}

func (p *Project) placesAbove(t *tree.Tree) (places []tree.Place) {
	for _, dir := range slices.Backward(p.above) {
		places = append(places, t.Outside(dir))
	}
	return places
}

// GlobalItems finds what reaches the project from outside it. The tree is their own, with its own
// error, since trouble in the user's configuration is no fault of the project's.
func (p *Project) GlobalItems() ([]*asset.Item, *tree.Tree) {
	t := tree.New(personal(p.Tree.Layout), tree.NewDisk(nil))
	items := opencode.Discover(t, imports.NewResolver(t), opencode.Scope{Global: true, Above: p.placesAbove(t)}).Items
	return slices.DeleteFunc(items, opencode.IsBookkeeping), t
}

// UserLock is the user's own lock, or nil if they have none that can be read.
func (p *Project) UserLock() *lockfile.Lock {
	user, err := Open(Options{Directory: p.Tree.Root, Home: p.Options.Home, Env: p.Options.Env, Global: true})
	if err != nil {
		return nil
	}
	defer user.Close()
	return user.Locked
}

// ServerNames names the MCP servers that the project and the user declare, without hashing anything.
func (p *Project) ServerNames() ([]string, error) {
	var names []string
	scope := opencode.Scope{Project: !p.Tree.Personal, Global: true, Above: p.placesAbove(p.Tree), Lock: p.LockPlace}
	for _, item := range opencode.Discover(p.Tree, imports.NewResolver(p.Tree), scope).Items {
		for _, declaration := range item.Declarations {
			if item.Kind == lockfile.MCP {
				names = append(names, declaration.Path[len(declaration.Path)-1])
			}
		}
	}
	return names, p.Tree.Err()
}
