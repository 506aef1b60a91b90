package opencode

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// entryNames are the modules that V1, V2 or the terminal look for in a plugin's folder.
var entryNames = []string{"server", "index", "tui", "rpc", "gui-experimental"}

func isModule(found tree.Found) bool {
	return found.Kind == tree.File && tree.IsOneOf(path.Ext(found.Name), ".js", ".ts")
}

// localID is "./" and the path, as a config would write it.
func localID(place tree.Place) string {
	if place.Name == "." || tree.IsAnchored(place.Name) || strings.HasPrefix(place.Name, "./") || strings.HasPrefix(place.Name, "../") {
		return place.Name
	}
	return "./" + place.Name
}

func (d *discovery) localPlugin(place tree.Place) *asset.Item {
	item := d.item(lockfile.Plugin, localID(place))
	item.AddName(place.Name)
	return item
}

func (d *discovery) pluginFolder(dir tree.Place) {
	if !d.enter(dir, tree.Dir, "plugins") {
		return
	}
	d.walk(dir, func(found tree.Found) bool {
		if isModule(found) || found.Kind == tree.Dir && len(EntryPoints(d.Tree, d.resolver, found.Place, nil)) > 0 {
			item := d.localPlugin(found.Place)
			item.AddSource(asset.Source{Place: found.Place})
			d.localCode(item, found.Place, dir)
		}
		return false
	})
}

func (d *discovery) toolFolder(dir tree.Place) {
	if !d.enter(dir, tree.Dir, "tools") {
		return
	}
	d.walk(dir, func(found tree.Found) bool {
		if isModule(found) {
			item := d.found(lockfile.Tool, strings.TrimSuffix(found.Base(), path.Ext(found.Name)), found.Place)
			item.Entries, item.Hosted = append(item.Entries, found.Place), true
		}
		return false
	})
}

// localCode adds the plugin at a place, which a config in the folder `from` has named.
func (d *discovery) localCode(item *asset.Item, place, from tree.Place) {
	item.Hosted = true
	steer := func(s asset.Steer) { item.Steering = append(item.Steering, s) }
	var entries []tree.Place
	switch isDir := d.Is(place, tree.Dir); {
	case isDir && !place.Contains(from) && !place.Contains(d.Project()):
		asset.AddNew(&item.Content, place)
		entries = EntryPoints(d.Tree, d.resolver, place, nil)
	case isDir:
		// The project is its own plugin. Its other files are not the plugin's, or every commit would be drift.
		entries = EntryPoints(d.Tree, d.resolver, place, steer)
	default:
		if entries = d.resolver.Candidates(place); len(entries) > 0 {
			// V1 lets a manifest beside the file name another entry.
			entries = append(entries, manifestEntries(d.Tree, d.resolver, d.Parent(place), []string{"./server", "./tui"}, steer)...)
		}
	}
	for _, entry := range entries {
		if !d.Is(entry, tree.Missing) {
			asset.AddNew(&item.Entries, entry)
		} else if !d.Tracked(entry) {
			item.Missing = append(item.Missing, entry.Name)
		}
	}
}

// EntryPoints returns the modules at which OpenCode may start the plugin in a folder, including those that
// its manifest names and that are not built yet. steer, if not nil, gets the parts of the manifest that were used.
func EntryPoints(t *tree.Tree, resolver *imports.Resolver, dir tree.Place, steer func(asset.Steer)) []tree.Place {
	subpaths := []string{"."}
	var entries []tree.Place
	for _, name := range entryNames {
		if name != "index" {
			subpaths = append(subpaths, "./"+name)
		}
		entries = append(entries, resolver.FilesOrIndex(dir.Child(name))...)
	}
	return append(manifestEntries(t, resolver, dir, subpaths, steer), entries...)
}

func manifestEntries(t *tree.Tree, resolver *imports.Resolver, dir tree.Place, subpaths []string,
	steer func(asset.Steer)) (entries []tree.Place) {
	manifest := resolver.Manifest(dir.Child("package.json"))
	use := func(name string, value *jsonc.Value, targets []string) {
		if len(targets) > 0 && steer != nil {
			steer(imports.NewSteer(manifest, name, value))
		}
		for _, target := range targets {
			target, _ = imports.FileURL(strings.TrimSpace(target)) // as V1 reads it
			place := t.Locate(dir, target, target)
			if found := resolver.FilesOrIndex(place); len(found) > 0 {
				entries = append(entries, found...)
			} else if t.Is(place, tree.Missing) {
				entries = append(entries, place)
			}
		}
	}
	if main := manifest.Get("main"); main.Str() != "" {
		use("main", main, []string{main.Text})
	}
	for _, subpath := range subpaths {
		targets, entry := imports.ExportTargets(manifest.Get("exports"), subpath)
		// A pattern such as "./*" answers to every name; only what it really finds is an entry.
		if subpath != "." && manifest.Get("exports", subpath) == nil {
			targets = slices.DeleteFunc(targets, func(target string) bool { return !t.Is(t.Join(dir, target), tree.File) })
		}
		use("exports for "+subpath, entry, targets)
	}
	return entries
}

// PluginEntry takes one item of `plugin` or `plugins` apart.
func PluginEntry(entry *jsonc.Value) (spec string, options *jsonc.Value) {
	switch {
	case entry.Is(jsonc.Object):
		return entry.Inherited("package").Str(), entry.Inherited("options")
	case len(entry.List()) > 1:
		return entry.Items[0].Str(), entry.Items[1]
	case len(entry.List()) == 1:
		return entry.Items[0].Str(), nil
	case entry.Is(jsonc.Bare):
		return entry.Text, nil
	default:
		return entry.Str(), nil
	}
}

func (d *discovery) pluginEntry(decl asset.Declaration) {
	config, key := decl.Config, decl.Path[len(decl.Path)-1]
	written, options := PluginEntry(decl.Value)
	var item *asset.Item
	switch place, local := d.localSpec(config, config.Dir, written); {
	case written == "":
		item = d.item(lockfile.Plugin, "(no name)")
		d.warn(config.Name, decl.Line, "a plugin entry names nothing, so OpenCode drops it")
	case local:
		item = d.localPlugin(place)
		d.localCode(item, place, config.Dir)
		if len(item.Entries) == 0 {
			d.noteIfMissing(item, decl, place, "there is no such file or folder")
		}
	case isSwitch(written):
		item = d.item(lockfile.Plugin, store.ShownSpec(written))
	default:
		item = d.packageItem(lockfile.Plugin, "", decl, written)
	}
	if key == "plugin" && decl.Value.Is(jsonc.Object) {
		d.warn(config.Name, decl.Line, `plugin %s: OpenCode drops an object under "plugin"; write it under "plugins"`, item.ID)
	} else if key == "plugins" && decl.Value.Is(jsonc.Array) {
		d.warn(config.Name, decl.Line, `plugin %s: OpenCode drops a list under "plugins"; write it under "plugin"`, item.ID)
	}
	d.listed[config]++
	name := strings.Join(decl.Path, ".")
	if _, repeated := item.Order[config.Name]; repeated {
		name = fmt.Sprintf("%s (again, as entry %d)", name, d.listed[config])
	} else if item.Order == nil {
		item.Order = map[string]int{config.Name: d.listed[config]}
	} else {
		item.Order[config.Name] = d.listed[config]
	}
	d.attach(item, decl, pluginFields(decl, name, options))
}

// pluginFields gives the entry one field, and each option its own.
func pluginFields(decl asset.Declaration, name string, options *jsonc.Value) []asset.Field {
	rest := *decl.Value
	rest.Items = slices.DeleteFunc(slices.Clone(rest.Items), func(v *jsonc.Value) bool { return v == options })
	rest.Members = slices.DeleteFunc(slices.Clone(rest.Members), func(m jsonc.Member) bool { return m.Value == options })
	fields := []asset.Field{schema.AddressField(decl.Config, name, "", decl.Line, &rest)}
	if options != nil {
		fields = append(fields, schema.FieldsBelow(decl.Config, name, "options", options)...)
	}
	return fields
}

// isSwitch reports whether a plugin entry turns plugins on or off by id, rather than naming code.
func isSwitch(spec string) bool {
	return strings.HasPrefix(spec, "-") || spec == "*" || strings.HasSuffix(spec, ".*") && !strings.Contains(spec, "@") ||
		strings.HasPrefix(spec, "opencode.")
}

// localSpec finds the file or folder that a spec names, if it is a path. The text as written decides,
// so that an unset variable does not turn a path into a package.
func (d *discovery) localSpec(config *asset.Config, dir tree.Place, written string) (tree.Place, bool) {
	if strings.HasPrefix(written, "file:") && !strings.HasPrefix(written, "file://") {
		return tree.Place{}, false // OpenCode hands this form to npm
	}
	written, isURL := imports.FileURL(written)
	value := config.Expand(written)
	value, _ = imports.FileURL(value)
	startsWithReference := strings.HasPrefix(written, "{") && (strings.Contains(written, "}/") || strings.Contains(written, `}\`))
	isPath := isURL || startsWithReference || strings.HasPrefix(written, ".") || strings.HasPrefix(written, "~/") || tree.IsAbsolute(written)
	if !isPath {
		return tree.Place{}, false
	}
	return d.Locate(dir, written, cmp.Or(value, written)), true
}

// providers locks the code that any provider or model names as its package.
func (d *discovery) providers(item *asset.Item, decl asset.Declaration, value *jsonc.Value) {
	for _, member := range value.Entries() {
		written := strings.TrimPrefix(member.Value.Str(), "aisdk:")
		if member.Key != "npm" && member.Key != "package" || written == "" {
			d.providers(item, decl, member.Value)
		} else if place, local := d.localSpec(decl.Config, decl.Config.Dir, written); local {
			d.localCode(item, place, decl.Config.Dir)
			d.noteIfMissing(item, decl, place, "")
		} else if !strings.HasPrefix(written, "@opencode/") { // those are parts of V2 itself
			pkg := d.packageItem(lockfile.Config, "package ", decl, written)
			pkg.AddSource(asset.Source{Place: decl.Config.Place, Line: decl.Config.Doc.Line(member.Start)})
		}
	}
}
