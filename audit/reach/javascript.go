package reach

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (l *launcher) preloads(dir tree.Place, args shell.Arguments) {
	for _, module := range values(args, preloadOptions) {
		if isLocalPath(module) || strings.HasPrefix(module, "file:") {
			l.module(dir, module)
		}
	}
}

func (l *launcher) javaScript(c invocation) {
	l.preloads(c.dir, c.Arguments)
	if c.name == "bun" {
		l.bunPreloads(c.dir)
	}
	switch {
	case len(c.Operands) == 0:
	case c.has("--run"):
		if !l.packageScript(c.dir, c.target()) && c.name != "bun" {
			c.dir, c.Operands = l.packageFolder(c.dir), c.Operands[:1]
			l.packageProgram(c)
		}
	case c.name == "deno" && c.target() == "task":
		task := runner{}.read(invocation{}, c.Operands[1:]).target()
		for _, name := range []string{"deno.json", "deno.jsonc", "package.json"} {
			for _, table := range []string{"tasks", "scripts"} {
				l.task(c.dir, l.resolver.Manifest(c.dir.Child(name)), table, task)
			}
		}
	case c.has("-e --eval"):
		// Inline code is in the digest already. The files that it names are found by their quotes.
		for word := range strings.FieldsFuncSeq(c.target(), func(r rune) bool { return strings.ContainsRune("\"'`", r) }) {
			if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
				l.module(c.dir, word)
			}
		}
	default:
		l.module(c.dir, c.target())
	}
}

// module is script for a runner that also takes a path with no extension, or a folder.
func (l *launcher) module(dir tree.Place, word string) {
	l.script(dir, word)
	word, _ = imports.FileURL(word)
	if place := l.locate(dir, word); l.Is(place, tree.Dir) || len(l.resolver.Candidates(place)) > 0 {
		asset.AddNew(&l.found.Entries, place)
	}
}

// packageRunner reads npx and its kin, which prefer what the project has installed to a download.
func (l *launcher) packageRunner(c invocation) {
	if l.packageProgram(c) {
		l.fetches(c, "-p --package", store.Floats)
	}
}

// packageProgram follows a package's program, and reports whether the project lacks it.
func (l *launcher) packageProgram(c invocation) (lacking bool) {
	switch name, version := store.SplitSpec(c.target()); {
	case len(c.Operands) == 0:
	case slices.Contains(javaScriptRunners, name):
		l.run(javaScriptRunner(), name, c.dir, c.Operands)
	case isLocalPath(c.target()):
		l.script(c.dir, c.target())
		l.binaries(l.locate(c.dir, c.target()))
	case version == "latest" || !l.installedProgram(c.dir, name):
		l.unknown("what " + c.name + " fetches")
		l.run(otherProgram(), name, c.dir, c.Operands)
		return true
	}
	return false
}

func (l *launcher) binaries(pkg tree.Place) {
	manifest := l.resolver.Manifest(pkg.Child("package.json"))
	bin := manifest.Get("bin")
	if bin == nil {
		return
	}
	l.found.Steering = append(l.found.Steering, imports.NewSteer(manifest, "bin", bin))
	for _, target := range append([]jsonc.Member{{Value: bin}}, bin.Entries()...) {
		if target.Value.Is(jsonc.String) {
			l.script(pkg, target.Value.Text)
		}
	}
}

// installedProgram locks the program of that name in the project's node_modules, if there is one.
func (l *launcher) installedProgram(dir tree.Place, name string) bool {
	for ; name != "" && l.Top().Contains(dir); dir = l.Parent(dir) {
		modules := dir.Child("node_modules")
		if pkg := l.Join(modules, name); l.resolver.Manifest(pkg.Child("package.json")).Get("bin") != nil {
			l.binaries(pkg)
			return true
		}
		// Only a link: the launchers that Windows and pnpm write hold paths of the machine.
		if bin := l.Join(modules, ".bin/"+name); l.Real(bin) != bin && l.Is(bin, tree.File) {
			asset.AddNew(&l.found.Entries, l.Real(bin))
			return true
		}
		if dir.Path == l.Parent(dir).Path {
			break
		}
	}
	return false
}

// packageManager reads `npm run x` and its kin, and bun, which is a plain runner too.
func (l *launcher) packageManager(c invocation) {
	dir := c.dir
	c.dir = l.within(dir, shell.Split(runnerOf(c.name).forGetopt(c.words[1:]), "-C "+commonValued), "--prefix --cwd --dir -C")
	switch subcommand := c.target(); {
	case subcommand == "x" || subcommand == "exec" || subcommand == "dlx":
		c = runnerOf("npx").read(c, c.Operands[1:])
		if l.packageProgram(c) && (subcommand != "exec" || c.name == "npm") { // the others' exec downloads nothing
			l.fetches(c, "-p --package", store.Floats)
		}
	case l.packageScript(c.dir, subcommand):
	case c.name == "bun":
		l.run(javaScriptRunner(), c.name, dir, c.words)
	default:
		c.dir = l.packageFolder(c.dir)
		l.packageProgram(c)
	}
}

// packageFolder is the nearest folder with a package.json, or else the top.
func (l *launcher) packageFolder(dir tree.Place) tree.Place {
	for l.resolver.Manifest(dir.Child("package.json")) == nil && l.Top().Contains(l.Parent(dir)) && l.Parent(dir).Path != dir.Path {
		dir = l.Parent(dir)
	}
	return dir
}

// packageScript follows a script of the nearest package.json, and reports whether there is one of that name.
func (l *launcher) packageScript(dir tree.Place, name string) bool {
	if name == "" {
		return false
	}
	dir = l.packageFolder(dir)
	manifest := l.resolver.Manifest(dir.Child("package.json"))
	if manifest.Get("scripts", name) == nil {
		return false
	}
	for _, prefix := range []string{"pre", "", "post"} {
		l.task(dir, manifest, "scripts", prefix+name)
	}
	return true
}

// task follows a command line that a manifest has under a name, if it has one.
func (l *launcher) task(dir tree.Place, manifest *imports.Manifest, table, name string) {
	if script := manifest.Get(table, name); script != nil {
		l.found.Steering = append(l.found.Steering, imports.NewSteer(manifest, table+"."+name, script))
		outer := l.at
		l.at.file, l.at.line = manifest.Place, manifest.Doc.Line(script.Start)
		l.shellText(dir, script.Str()+script.Get("command").Str())
		l.at = outer
	}
}

// bunPreloads locks the modules that bunfig.toml has Bun run before any script.
func (l *launcher) bunPreloads(dir tree.Place) {
	preload := l.readTOML(dir.Child("bunfig.toml"))["preload"]
	list, _ := preload.([]any)
	for _, entry := range append(list, preload) {
		if module, _ := entry.(string); module != "" {
			l.module(dir, module)
		}
	}
}
