package inspect

import (
	"path"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/capability"
)

// hasInventory reports whether the asset's capabilities are what its text reaches for: hosts, uploads, downloads and scripts.
func (in *inspection) hasInventory() bool {
	return in.a.Kind == lockfile.Skill || in.a.Kind == lockfile.Agent || in.a.Kind == lockfile.Command
}

// inventoryOf leaves out the packages that a skill brings along, which the lock lists as such.
func (in *inspection) inventoryOf(file tree.ContentFile, data []byte) []capability.Use {
	if !in.hasInventory() || file.Package != "" {
		return nil
	}
	name := file.Name
	for _, document := range in.a.Item.Documents {
		name = strings.TrimPrefix(name, path.Dir(document.Name)+"/")
	}
	return scan.Inventory(name, data)
}

// addUses keeps the first place that shows each capability.
func (in *inspection) addUses(path string, cached bool, uses []capability.Use) {
	for _, use := range uses {
		if !in.used[use.Capability] {
			in.used[use.Capability] = true
			in.Uses = append(in.Uses, asset.Use{Capability: use.Capability, Path: path, Line: use.Line, Cached: cached})
		}
	}
}

// addPromptUses takes the inventory of a prompt that stands on one line of a config.
func (in *inspection) addPromptUses(path string, line int, prompt string) {
	if !in.hasInventory() {
		return
	}
	uses := scan.Inventory("prompt.md", []byte(prompt))
	for i := range uses {
		uses[i].Line = line
	}
	in.addUses(path, false, uses)
}
