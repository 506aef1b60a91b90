package opencode

import (
	"path"
	"strings"

	"integrity/audit/tree"
)

// On macOS and Windows, OpenCode finds its files in any letter case. So does discovery, on every
// system: a commit must give one lock, and CI on Linux must see what a laptop would load.

// eachSpelling visits the entries of a folder that have a name in any case.
// Outside the repository only this machine counts, so its file system decides.
func (d *discovery) eachSpelling(dir tree.Place, name string, visit func(tree.Place)) {
	if !d.Top().Contains(tree.Place{Path: d.Resolve(dir).Real}) {
		visit(dir.Child(name))
		return
	}
	for _, entry := range d.List(dir) {
		if strings.EqualFold(entry.Name, name) {
			visit(dir.Child(entry.Name))
		}
	}
}

// cutExtension returns a name less its extension, and whether that is one of those given.
func cutExtension(name string, extensions ...string) (string, bool) {
	ext := path.Ext(name)
	return name[:len(name)-len(ext)], tree.IsOneOf(ext, extensions...)
}

// isConfiguration is asked about every file of a repository, so the first letter sorts most of them out.
func isConfiguration(name string) bool {
	switch name[0] {
	case '.':
		return tree.IsOneOf(name, ".opencode") || tree.IsOneOf(name, externalFolders...)
	case 'o', 'O':
		return tree.IsOneOf(name, "opencode.json", "opencode.jsonc")
	case 't', 'T':
		return tree.IsOneOf(name, "tui.json", "tui.jsonc")
	case 'a', 'A', 'c', 'C':
		return tree.IsOneOf(name, RuleFiles...)
	}
	return false
}
