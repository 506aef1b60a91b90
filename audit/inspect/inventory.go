package inspect

import (
	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/scan"
	"integrity/scan/capability"
)

// inventoryOf leaves out the packages that a skill brings along, which the lock lists as such.
func (in *inspection) inventoryOf(file tree.ContentFile, content scan.File) []capability.Use {
	if !in.a.Kind.HasInventory() || file.Package != "" {
		return nil
	}
	return content.Inventory(in.roles.inAsset(file.Name))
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
	if !in.a.Kind.HasInventory() {
		return
	}
	uses := scan.NewFile("prompt.md", []byte(prompt)).Inventory("prompt.md")
	for i := range uses {
		uses[i].Line = line
	}
	in.addUses(path, false, uses)
}
