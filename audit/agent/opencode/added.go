package opencode

import (
	"maps"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/reach/imports"
	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/shell"
)

// addedByPlugins finds the skills and instructions that the config hooks of local plugins add by a literal path.
// A computed one is listed by reach, which also follows the servers that they add.
func (d *discovery) addedByPlugins() {
	plugins := slices.DeleteFunc(slices.Collect(maps.Values(d.items)), func(item *asset.Item) bool {
		return item.Kind != lockfile.Plugin || len(item.Entries) == 0
	})
	slices.SortFunc(plugins, func(a, b *asset.Item) int { return a.Compare(b.Key) })
	code := make([][]tree.Place, len(plugins))
	parallel.Each(plugins, func(i int, plugin *asset.Item) {
		code[i] = d.resolver.Closure(plugin.Entries, imports.Options{OwnOnly: true}).Code
		for _, file := range code[i] {
			d.resolver.Names(file) // read here, on every core
		}
	})
	for i, plugin := range plugins {
		// If git does not track the plugin, what it adds is loaded only where the plugin is.
		namedBy := &asset.Declaration{Config: &asset.Config{Place: plugin.Entries[0]}}
		for _, file := range code[i] {
			names := d.resolver.Names(file)
			for _, root := range d.literalPlaces(names.Skills) {
				if d.Real(root).Contains(d.Project()) {
					plugin.Unlockable = append(plugin.Unlockable, "the skills that "+file.Name+" has OpenCode look for in the whole project")
				} else {
					d.skillRoot(root, false, namedBy)
				}
			}
			for _, pattern := range d.literalPlaces(names.Instructions) {
				for _, match := range d.Glob(d.Project(), pattern.Name) {
					item := d.item(lockfile.Instruction, match.Name)
					item.AddSource(sourceOf(d.Tree, match, namedBy))
					asset.AddNew(&item.Content, match)
				}
			}
		}
	}
}

func (d *discovery) literalPlaces(names []literal.Name) (places []tree.Place) {
	for _, name := range names {
		if !strings.Contains(name.Value, shell.Unknown) && !isURL(name.Value) {
			path := strings.Replace(name.Value, shell.Root, ".", 1)
			places = append(places, d.Locate(d.Project(), path, path))
		}
	}
	return places
}
