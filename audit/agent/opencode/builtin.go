package opencode

import (
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
)

// builtIns are the formatters and language servers of OpenCode's own that run something of the project: a program,
// a package, or a config that is code. A path that ends in "." stands for each of JavaScript's extensions.
var builtIns = []struct{ key, name, paths string }{
	{"formatter", "pint", "vendor/bin/pint vendor/laravel/pint/builds/pint"},
	{"formatter", "prettier", "prettier.config. .prettierrc."},
	{"formatter", "oxfmt", "oxfmt.config."},
	{"lsp", "typescript", "node_modules/typescript"},
	{"lsp", "astro", "node_modules/typescript"},
	{"lsp", "eslint", "node_modules/eslint eslint.config. .eslintrc."},
	{"lsp", "oxlint", "node_modules/.bin/oxlint node_modules/.bin/oxc_language_server oxlint.config."},
	{"lsp", "biome", "node_modules/.bin/biome"},
	{"lsp", "svelte", "svelte.config."},
	{"lsp", "pyright", ".venv/bin/python venv/bin/python"},
	{"lsp", "ty", ".venv/bin/ty venv/bin/ty"},
}

// builtInPrograms reads `formatter` or `lsp`. Any value but false turns on each built-in that it does not disable or replace.
// What git tracks is locked. What it does not is the work of a package manager, and is listed.
func (d *discovery) builtInPrograms(item *asset.Item, decl asset.Declaration, key string) {
	if decl.Value.Is(jsonc.Bool) && decl.Value.Plain() == false {
		return
	}
	for _, builtIn := range builtIns {
		if entry := decl.Value.Get(builtIn.name); builtIn.key != key || entry.Get("disabled").Plain() == true || entry.Get("command") != nil {
			continue
		}
		for _, dir := range d.opened(decl.Config) {
			for _, place := range d.builtInPlaces(dir, builtIn.paths) {
				switch {
				case !d.Tracked(place):
					item.Unlockable = append(item.Unlockable, place.Name+", which a built-in runs and git does not track")
				case d.Is(place, tree.Dir):
					asset.AddNew(&item.Packages, place)
				default:
					asset.AddNew(&item.Scripts, place)
				}
			}
		}
	}
}

// builtInPlaces finds some paths in a folder and in those around it, up to the top of the repository.
func (d *discovery) builtInPlaces(start tree.Place, paths string) (found []tree.Place) {
	for dir := range d.UpToTop(start) {
		for path := range strings.FieldsSeq(paths) {
			extensions := []string{""}
			if strings.HasSuffix(path, ".") {
				extensions = []string{"js", "mjs", "cjs", "ts", "mts", "cts"}
			}
			for _, extension := range extensions {
				if place := d.Join(dir, path+extension); !d.Is(place, tree.Missing) {
					found = append(found, place)
				}
			}
		}
	}
	return found
}
