package audit

import (
	"bytes"

	"integrity/audit/imports"
	"integrity/audit/opencode"
	"integrity/lockfile"
)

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

// SettingsEdited reports whether the project's settings differ from the locked ones, which are those in effect.
func (p *Project) SettingsEdited() bool {
	written, _ := lockfile.MarshalJSON(p.layers.written) // strings and booleans always marshal
	locked, _ := lockfile.MarshalJSON(p.layers.locked)
	return !p.Tree.Personal && !bytes.Equal(written, locked)
}
