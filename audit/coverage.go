package audit

import (
	"slices"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// Covers reports whether the settings put a kind of asset in the lock.
func (r *Result) Covers(kind lockfile.Kind) bool {
	return r.view.layer.Filter().Includes(kind)
}

// Ignores reports whether the settings keep an asset out of the lock by its id.
func (r *Result) Ignores(key lockfile.Key) bool { return r.view.layer.Filter().Ignore.Asset(key, nil) }

// GlobalItems finds what reaches the project from outside it. The tree is their own, with its own
// error, since trouble in the user's configuration is no fault of the project's.
func (p *Project) GlobalItems() ([]*asset.Item, *tree.Tree) {
	t := tree.New(personal(p.Tree.Layout), tree.NewDisk(nil))
	items := opencode.Discover(t, imports.NewResolver(t), opencode.Scope{Global: true, Above: p.placesAbove(t)}).Items
	return slices.DeleteFunc(items, opencode.IsBookkeeping), t
}

// IsAdapter reports whether a file is integrity's own plugin.
func (p *Project) IsAdapter(file tree.Place) bool {
	if recognise := p.options.IsAdapter; recognise != nil {
		source, _ := p.Tree.Read(file, scan.MaxSize)
		return recognise(source)
	}
	return file.Base() == opencode.AdapterID+".js" && p.Tree.Is(file, tree.File)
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
