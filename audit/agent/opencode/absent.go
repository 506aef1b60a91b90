package opencode

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// ItemWithAbsentEntry returns the item for a locked folder that discovery passed over only because the file that makes it
// a skill, a plugin or a folder of loose files is among the absent content. It returns nil for any other asset.
func ItemWithAbsentEntry(t *tree.Tree, locked *lockfile.Asset, absent []string) *asset.Item {
	if locked.Kind == lockfile.File && len(absent) > 0 && len(locked.Sources) > 0 { // none of its files is here
		return &asset.Item{Key: locked.Key, Sources: []asset.Source{{Place: t.Named(locked.Sources[0])}}}
	}
	makesIt := func(name string) bool {
		if locked.Kind == lockfile.Skill {
			return name == skillFile
		}
		return locked.Kind == lockfile.Plugin && (name == "package.json" || slices.Contains(entryNames, strings.TrimSuffix(name, path.Ext(name))))
	}
	item := &asset.Item{Key: locked.Key, Hosted: locked.Kind == lockfile.Plugin}
	for _, source := range locked.Sources {
		if slices.ContainsFunc(absent, func(root string) bool { return lockfile.Within(source, root) }) {
			continue
		}
		if !slices.ContainsFunc(absent, func(name string) bool { return path.Dir(name) == source && makesIt(path.Base(name)) }) {
			return nil
		}
		item.AddSource(asset.Source{Place: t.Named(source)})
		asset.AddNew(&item.Content, t.Named(source))
	}
	if len(item.Sources) == 0 {
		return nil
	}
	return item
}
