package imports

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// extensions are those that Bun and Node try on a path that has none.
var extensions = []string{".tsx", ".jsx", ".mts", ".ts", ".mjs", ".js", ".cts", ".cjs", ".json", ".node"}

// sourcesOf says which sources TypeScript lets an import name by their output.
var sourcesOf = map[string][]string{".js": {".ts", ".tsx", ".mts"}, ".jsx": {".ts", ".tsx"}, ".mjs": {".mts"}, ".cjs": {".cts"}}

const builtins = " assert async_hooks buffer bun child_process cluster console constants crypto dgram diagnostics_channel dns " +
	"domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl " +
	"stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib "

func isBuiltin(specifier string) bool {
	name, subpath := splitPackage(specifier)
	known := slices.Contains([]string{".", "./promises", "./strict", "./posix", "./win32", "./web", "./consumers", "./types"}, subpath)
	return strings.HasPrefix(specifier, "node:") || strings.HasPrefix(specifier, "bun:") ||
		known && strings.Contains(builtins, " "+name+" ")
}

func isPath(specifier string) bool {
	return specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../") ||
		tree.IsAbsolute(specifier)
}

// FileURL returns the path of a file: URL, written in any of the ways that configs have it.
func FileURL(text string) (string, bool) {
	rest, ok := strings.CutPrefix(text, "file:")
	if !ok {
		return text, false
	}
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//")
	if end := strings.IndexAny(rest, "?#"); end >= 0 && strings.HasPrefix(text, "file://") {
		rest = rest[:end]
	}
	if len(rest) > 2 && rest[0] == '/' && rest[2] == ':' {
		rest = rest[1:] // a drive
	}
	if plain, err := url.PathUnescape(rest); err == nil {
		rest = plain
	}
	return rest, true
}

// splitPackage cuts "@s/p/x" into "@s/p" and "./x".
func splitPackage(specifier string) (name, subpath string) {
	segments, count := strings.Split(specifier, "/"), 1
	if strings.HasPrefix(specifier, "@") && len(segments) > 1 {
		count = 2
	}
	return strings.Join(segments[:count], "/"), strings.Join(append([]string{"."}, segments[count:]...), "/")
}

func withSuffix(place tree.Place, suffix string) tree.Place {
	return tree.Place{Name: place.Name + suffix, Path: place.Path + suffix}
}

// Candidates returns the files that a path can stand for, folders aside. Where several extensions
// exist it returns them all: which one wins depends on the runtime and on how it is imported.
func (r *Resolver) Candidates(place tree.Place) (found []tree.Place) {
	if r.tree.Is(place, tree.File) {
		return []tree.Place{place}
	}
	try := func(base tree.Place, suffixes []string) {
		for _, suffix := range suffixes {
			if candidate := withSuffix(base, suffix); r.tree.Is(candidate, tree.File) {
				found = append(found, candidate)
			}
		}
	}
	try(place, extensions)
	if ext := path.Ext(place.Name); strings.HasSuffix(place.Path, ext) {
		try(tree.Place{Name: strings.TrimSuffix(place.Name, ext), Path: strings.TrimSuffix(place.Path, ext)}, sourcesOf[ext])
	}
	return found
}

// FilesOrIndex is Candidates, and failing that the index of the folder.
func (r *Resolver) FilesOrIndex(place tree.Place) []tree.Place {
	if found := r.Candidates(place); len(found) > 0 {
		return found
	}
	return r.Candidates(place.Child("index"))
}

// findPackage looks in the node_modules of a folder and of each folder above it.
func (r *Resolver) findPackage(dir tree.Place, name string, accept func(tree.Place) bool) (tree.Place, bool) {
	for {
		if modules := dir.Child("node_modules"); r.tree.Is(modules, tree.Dir) {
			// node_modules/x.js serves "x" too.
			for _, candidate := range append(r.Candidates(r.tree.Join(modules, name)), r.tree.Join(modules, name)) {
				if !r.tree.Is(candidate, tree.Missing) && accept(candidate) {
					return candidate, true
				}
			}
		}
		parent := r.tree.Parent(dir)
		if parent.Path == dir.Path {
			return tree.Place{}, false
		}
		// The home folder lies at another distance from each checkout.
		if dir = parent; dir.Path == r.tree.Home && !r.tree.Top().Contains(dir) {
			dir = r.tree.Outside(dir.Path)
		}
	}
}

// follow adds what one specifier leads to from a folder.
func (w *Walk) follow(dir tree.Place, req request) {
	if w.canGoOn() && (!w.remap(dir, req) || isPath(req.specifier)) {
		w.resolve(dir, req)
	}
}

// resolve is follow without the import maps.
func (w *Walk) resolve(dir tree.Place, req request) {
	specifier, isURL := FileURL(req.specifier)
	switch {
	case isURL || isPath(specifier):
		target := w.tree.Locate(dir, specifier, specifier)
		bare := specifier[:strings.IndexAny(specifier+"?", "?#")]
		if pkg, ok := lockfile.PackageOf(target.Name); ok {
			w.ask(lockfile.PackageName(pkg), false)
		}
		// "./lib/" and ".." name the folder, even with a lib.js beside it.
		if last := specifier[strings.LastIndexByte(specifier, '/')+1:]; strings.Trim(last, ".") == "" && w.folder(target) {
			return
		}
		if !w.path(target) && !w.path(w.tree.Locate(dir, bare, bare)) && req.static && !w.OwnOnly && !w.tree.Tracked(target) {
			w.Missing = append(w.Missing, target.Name)
		}
	case isBuiltin(specifier) || strings.HasPrefix(specifier, "data:") && !mayImport(specifier):
	case strings.Contains(specifier, ":"):
		w.Unknowns = append(w.Unknowns, Unknown{"an import by URL", w.from.file, w.from.line})
	case !w.alias(dir, specifier) && !w.ownPackage(dir, specifier):
		w.dependency(dir, req)
	}
}

// mayImport holds for a data: URL whose code, which is locked with the file that has it, may lead to more.
func mayImport(dataURL string) bool {
	return slices.ContainsFunc([]string{"import", "require", "from", ";base64", "%"}, func(mark string) bool {
		return strings.Contains(dataURL, mark)
	})
}

// path adds a file, or the entry of a folder, and reports whether there was any.
func (w *Walk) path(place tree.Place) bool {
	w.work -= pathCost
	return w.files(w.Candidates(place)) || w.folder(place)
}

func (w *Walk) folder(place tree.Place) bool {
	if !w.tree.Is(place, tree.Dir) {
		return false
	}
	var found []tree.Place
	manifest := w.manifest(place.Child("package.json"))
	for _, key := range []string{"main", "module"} {
		if main := manifest.Get(key); main.Is(jsonc.String) {
			w.steer(manifest, key, main)
			found = append(found, w.FilesOrIndex(w.tree.Join(place, main.Text))...)
		}
	}
	return w.files(found) || w.files(w.Candidates(place.Child("index")))
}

func (w *Walk) files(found []tree.Place) bool {
	for _, file := range found {
		w.file(file, false)
	}
	return len(found) > 0
}

// alias tries the `paths` and `baseUrl` of the tsconfig.
func (w *Walk) alias(dir tree.Place, specifier string) (found bool) {
	chain := w.tsconfigs(dir)
	for _, config := range chain {
		w.manifest(config.Place)
	}
	paths, pathsIn := option(chain, "paths")
	baseURL, baseIn := option(chain, "baseUrl")
	var base tree.Place
	if baseIn != nil {
		base = w.tree.Join(w.tree.Parent(baseIn.Place), baseURL.Str())
	} else if pathsIn != nil {
		base = w.tree.Parent(pathsIn.Place)
	}
	targets, entry := mapTargets(paths, specifier)
	for _, target := range targets {
		from := base
		if rest, ok := strings.CutPrefix(target, "${configDir}"); ok {
			from, target = w.tree.Parent(chain[0].Place), "."+rest
		}
		if found = w.path(w.tree.Locate(from, target, target)); found {
			w.steer(pathsIn, "paths for "+specifier, entry)
			break
		}
	}
	if found = found || baseIn != nil && w.path(w.tree.Join(base, specifier)); found && baseIn != nil {
		w.steer(baseIn, "baseUrl", baseURL)
	}
	return found
}

// ownPackage tries the `imports` of the nearest manifest, and its own name.
func (w *Walk) ownPackage(dir tree.Place, specifier string) bool {
	manifest := w.manifest(dir.Child("package.json"))
	for manifest == nil {
		parent := w.tree.Parent(dir)
		if parent.Path == dir.Path {
			return false
		}
		dir, manifest = parent, w.manifest(parent.Child("package.json"))
	}
	if name, subpath := splitPackage(specifier); manifest.Get("name").Str() == name {
		return w.exports(dir, manifest, subpath)
	}
	if !strings.HasPrefix(specifier, "#") {
		return false
	}
	targets, entry := mapTargets(manifest.Get("imports"), specifier)
	w.steer(manifest, "imports for "+specifier, entry)
	for _, target := range targets {
		if !strings.HasPrefix(target, "#") {
			w.follow(dir, request{specifier: target})
		}
	}
	return true
}

func (w *Walk) exports(pkg tree.Place, manifest *Manifest, subpath string) bool {
	targets, entry := ExportTargets(manifest.Get("exports"), subpath)
	w.steer(manifest, "exports for "+subpath, entry)
	for _, target := range targets {
		w.path(w.tree.Join(pkg, target))
	}
	return len(targets) > 0
}
