// Package imports finds every file that a JavaScript or TypeScript entry point can load, without running it.
// It resolves by the union of Bun's and Node's rules, through a tree.Tree, so git's index serves as well as the disk.
package imports

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Resolver remembers what it has parsed, so that assets share the work. It is safe for concurrent use.
type Resolver struct {
	tree                                       *tree.Tree
	manifests, tables, configs, modules, names sync.Map
}

// NewResolver returns a resolver for one look at a tree.
func NewResolver(t *tree.Tree) *Resolver { return &Resolver{tree: t} }

// Options says how far a closure goes.
type Options struct {
	// IntoPackages follows imports inside packages too. Without it a package is
	// taken whole, with all that its manifest depends on, and none of it is parsed.
	IntoPackages bool
	// OwnOnly leaves the packages that git does not track to their package lock, and has no Problems but only Unknowns.
	OwnOnly bool
	// Supplied reports whether the program that loads the code brings the named package itself.
	// The place is where the package was found, or the zero Place if it is nowhere.
	Supplied func(name string, at tree.Place) bool
}

// Closure is all that some entry points reach.
type Closure struct {
	// Files are the local files, by their real places. Code is those among them that were parsed.
	Files, Code []tree.Place
	Packages    []tree.Place
	// Links are those in node_modules that lead to local code, as in a workspace.
	Links []tree.Place
	// PackageLinks are those that lead to an installed package, as under pnpm.
	PackageLinks []tree.Place
	Steering     []asset.Steer
	// Missing names what is imported and is not installed.
	Missing  []string
	Unknowns []Unknown
	Problems []Problem
	// Asked says of each package that was looked for whether it was found every time.
	Asked map[string]bool
}

// NewSteer records a value of a manifest.
func NewSteer(manifest *Manifest, name string, value *jsonc.Value) asset.Steer {
	return asset.Steer{Source: manifest.Place, Name: name, Digest: jsonc.Digest(inOrder(value)), Line: manifest.Doc.Line(value.Start)}
}

// SteerAgain reads the entry of a manifest that an earlier Steer of that name recorded. It reports false if it is gone.
func (r *Resolver) SteerAgain(source tree.Place, name string) (asset.Steer, bool) {
	manifest := r.Manifest(source)
	var value *jsonc.Value
	switch table, specifier, isEntry := strings.Cut(name, " for "); {
	case table == "exports":
		_, value = ExportTargets(manifest.Get(table), specifier)
	case table == "imports" && isEntry:
		_, value = mapTargets(manifest.Get(table), specifier)
	case table == "paths":
		_, value = mapTargets(manifest.Get("compilerOptions", table), specifier)
	default:
		value = cmp.Or(manifest.Get("compilerOptions", name), manifest.Get(strings.SplitN(name, ".", 2)...))
	}
	if value == nil {
		return asset.Steer{}, false
	}
	return NewSteer(manifest, name, value), true
}

// Unknown is something that runs and that no lock can hold.
type Unknown struct {
	// What describes it to the user.
	What string
	// File and Line say where it is named. Line is 0 if only the file, or the folder, is known.
	File tree.Place
	Line int
}

// Problem is a file whose imports are unknown.
type Problem struct {
	File     tree.Place
	Line     int
	TooLarge bool
}

// Walk is a closure that grows: add entries, then Parse.
type Walk struct {
	*Resolver
	Options
	Closure
	seen       map[string]bool
	queue      []tree.Place
	importMaps []*Manifest
	// from is where the import that is being followed is written.
	from source
	// work is what is left.
	work    int
	isSpent bool
}

type source struct {
	file tree.Place
	line int
}

// NewWalk starts a closure with no entries.
func (r *Resolver) NewWalk(options Options) *Walk {
	return &Walk{Resolver: r, Options: options, Closure: Closure{Asked: map[string]bool{}}, seen: map[string]bool{}, work: initialWork}
}

// Closure follows imports from the entries.
func (r *Resolver) Closure(entries []tree.Place, options Options) Closure {
	w := r.NewWalk(options)
	for _, entry := range entries {
		w.Add(entry)
	}
	w.Parse()
	return w.Closure
}

// Add takes an entry: a file, or a folder that names one as Node would find it.
func (w *Walk) Add(entry tree.Place) {
	if w.from = (source{entry, 0}); w.tree.Is(entry, tree.File) {
		w.file(entry, true)
	} else {
		w.path(entry)
	}
}

// AddCode has a file that was added read as JavaScript, whatever its name.
func (w *Walk) AddCode(file tree.Place) {
	if real := w.tree.Real(file); w.first("code\x00" + real.Path) {
		w.queue = append(w.queue, real)
	}
}

// Import takes a specifier that a line of some file has a runner import from a folder.
func (w *Walk) Import(dir tree.Place, specifier string, file tree.Place, line int) {
	w.from = source{file, line}
	w.follow(dir, request{specifier: specifier, static: true})
}

// Parse follows the imports of all that was added, and returns the files that it parsed.
func (w *Walk) Parse() []tree.Place {
	before := len(w.Code)
	for len(w.queue) > 0 && w.tree.Err() == nil {
		level := w.queue
		w.queue = nil
		modules := make([]*module, len(level))
		var parsers errgroup.Group
		parsers.SetLimit(runtime.GOMAXPROCS(0))
		for i, file := range level {
			parsers.Go(func() error { modules[i] = w.module(file); return nil })
		}
		_ = parsers.Wait() // errors are kept by the tree
		for i, file := range level {
			w.expand(file, modules[i])
		}
	}
	return w.Code[before:]
}

// Names reads, once, the programs and paths that a file of code names outside its imports.
func (r *Resolver) Names(file tree.Place) literal.Names {
	once, _ := r.names.LoadOrStore(file, sync.OnceValue(func() (names literal.Names) {
		r.tree.View(file, MaxSize, func(text []byte) { names = literal.JavaScript(file, r.tree.Top(), text) }) // a larger file is a Problem
		return names
	}))
	return once.(func() literal.Names)()
}

// problem records a file whose imports are not all known.
func (w *Walk) problem(p Problem) {
	what := "the imports of a file that does not parse"
	if p.TooLarge {
		what = "the imports of a file that is too large to parse"
	}
	if w.Unknowns = append(w.Unknowns, Unknown{what, p.File, p.Line}); !w.OwnOnly {
		w.Problems = append(w.Problems, p)
	}
}

// module returns nil for a file too large to parse.
func (r *Resolver) module(file tree.Place) *module {
	once, _ := r.modules.LoadOrStore(file.Path, sync.OnceValue(func() *module {
		m := &module{}
		whole := r.tree.View(file, MaxSize, func(source []byte) { *m = r.parseAsConfigured(file, source) })
		if !whole {
			return nil
		}
		return m
	}))
	return once.(func() *module)()
}

// parseAsConfigured parses a file as the tsconfig around it says.
func (r *Resolver) parseAsConfigured(file tree.Place, source []byte) module {
	chain := r.tsconfigs(r.tree.Parent(file))
	jsxSource, _ := option(chain, "jsxImportSource")
	plain := func() module { return parse(file.Name, source, dialect{jsxSource: jsxSource.Str()}) }
	for _, name := range []string{"verbatimModuleSyntax", "preserveValueImports"} {
		if value, config := option(chain, name); value.Plain() == true {
			m := parse(file.Name, source, dialect{true, jsxSource.Str()})
			// A clone without that config finds fewer imports, and must know why.
			if !r.tree.Tracked(config.Place) && len(plain().requests) != len(m.requests) {
				m.steering = []asset.Steer{NewSteer(config, name, value)}
			}
			return m
		}
	}
	return plain()
}

func (w *Walk) expand(file tree.Place, m *module) {
	if m == nil {
		w.problem(Problem{File: file, Line: 1, TooLarge: true})
		return
	}
	w.Code, w.Steering = append(w.Code, file), append(w.Steering, m.steering...)
	if m.broken > 0 {
		w.problem(Problem{File: file, Line: m.broken})
	}
	if m.computed > 0 {
		w.Unknowns = append(w.Unknowns, Unknown{"a computed import", file, m.computed})
	}
	dir := w.tree.Parent(file)
	for _, req := range m.requests {
		if w.first(fmt.Sprint(dir.Path, "\x00", req.specifier, req.static)) {
			w.from, w.work = source{file, req.line}, w.work+workPerImport
			w.follow(dir, req)
		}
	}
	for _, template := range m.templates {
		if w.from = (source{file, template.line}); w.first("template\x00"+dir.Path+"\x00"+template.specifier) && w.canGoOn() {
			w.template(dir, template.specifier)
		}
	}
}

// template adds the files that a template import can name. At the project's top that is all its source, so there it is listed.
func (w *Walk) template(dir tree.Place, pattern string) {
	if start, _, _ := strings.Cut(pattern, "**"); start != pattern && w.tree.Join(dir, start).Contains(w.tree.Project()) {
		w.Unknowns = append(w.Unknowns, Unknown{"a computed import", w.from.file, w.from.line})
		return
	}
	w.work -= globCost
	for _, match := range w.tree.Glob(dir, pattern) {
		if slices.Contains(extensions, path.Ext(match.Name)) || w.tree.Tracked(match) { // a log or a database is no module
			w.file(match, false)
		}
	}
}

func (w *Walk) first(key string) bool {
	if w.seen[key] {
		return false
	}
	w.seen[key] = true
	return true
}

// file adds a file that is loaded. An entry is local code wherever it lies.
func (w *Walk) file(place tree.Place, isEntry bool) {
	real := w.tree.Real(place)
	if !w.first(place.Path) || w.OwnOnly && strings.Contains(real.Name, "node_modules/") && !w.tree.Tracked(real) {
		return
	}
	if real != place {
		w.Files = append(w.Files, place) // so that turning the link to another file of the closure shows
		if !w.first(real.Path) {
			return
		}
	}
	if name, inPackage := lockfile.PackageOf(real.Name); inPackage && !w.IntoPackages {
		w.pkg(w.tree.Join(real, strings.Repeat("../", strings.Count(real.Name[len(name):], "/"))))
		if !isEntry {
			return
		}
	}
	w.Files = append(w.Files, real)
	if IsCode(real.Name) || path.Ext(real.Name) == "" && w.isScript(real, isEntry) {
		w.AddCode(real)
	}
}

// isScript tells JavaScript with no extension from other programs.
func (w *Walk) isScript(file tree.Place, isEntry bool) bool {
	head, _ := w.tree.Read(file, 256)
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if bytes.HasPrefix(line, []byte("#!")) {
		return slices.ContainsFunc([]string{"node", "bun", "deno", "tsx"}, func(name string) bool {
			return bytes.Contains(line, []byte(name))
		})
	}
	return !isEntry && !bytes.Contains(head, []byte{0})
}

// manifest reads a manifest that an import depends on. One that does not parse is locked whole,
// since Bun reads more than JSON and may find a meaning in it.
func (w *Walk) manifest(place tree.Place) *Manifest {
	m := w.Manifest(place)
	if w.search(m); m != nil && m.Doc == nil && w.first(place.Path) {
		w.Files = append(w.Files, place)
		w.problem(Problem{File: place, Line: 1})
	}
	return m
}

func (w *Walk) steer(manifest *Manifest, name string, value *jsonc.Value) {
	if value != nil {
		w.work -= value.End - value.Start
		w.Steering = append(w.Steering, NewSteer(manifest, name, value))
	}
}
