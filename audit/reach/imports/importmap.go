package imports

import (
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
)

// AddImportMap has imports also resolved by a deno.json or an import map, if there is one at a place.
func (w *Walk) AddImportMap(place tree.Place) {
	config := w.manifest(place)
	if config == nil || !w.first("import map\x00"+place.Path) {
		return
	}
	w.importMaps = append(w.importMaps, config)
	for _, key := range []string{"imports", "scopes", "importMap", "workspace", "links", "patch", "vendor"} {
		value := config.Get(key)
		w.steer(config, key, value)
		if value != nil && (key == "workspace" || key == "links" || key == "patch") {
			w.Unknowns = append(w.Unknowns, Unknown{"the packages of a Deno workspace", place, config.Doc.Line(value.Start)})
		}
	}
	if other := config.Get("importMap"); other.Is(jsonc.String) && strings.Contains(other.Text, "://") {
		w.Unknowns = append(w.Unknowns, Unknown{"an import map that is fetched", place, config.Doc.Line(other.Start)})
	} else if other.Is(jsonc.String) {
		w.AddImportMap(w.tree.Join(w.tree.Parent(place), other.Text))
	}
}

// remap follows what the import maps put in the place of a specifier, in any scope, and reports whether there was anything.
func (w *Walk) remap(dir tree.Place, req request) (found bool) {
	for _, config := range w.importMaps {
		w.search(config)
		base, tables := w.tree.Parent(config.Place), []*jsonc.Value{config.Get("imports")}
		for _, scope := range config.Get("scopes").Entries() {
			tables = append(tables, scope.Value)
		}
		for _, table := range tables {
			for _, entry := range table.Entries() {
				key, specifier := strings.TrimSuffix(entry.Key, "/"), req.specifier
				if isPath(entry.Key) && isPath(specifier) { // paths match by the file that they name
					w.work -= pathCost / 8
					key, specifier = w.tree.Join(base, key).Name, w.tree.Join(dir, specifier).Name
				}
				if rest, ok := strings.CutPrefix(specifier, key); ok && (rest == "" || rest[0] == '/') {
					found, w.from = true, source{config.Place, config.Doc.Line(entry.Start)}
					w.resolve(base, request{specifier: strings.TrimSuffix(entry.Value.Str(), "/") + rest})
				}
			}
		}
	}
	return found
}
