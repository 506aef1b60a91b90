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

func (f *follower) preloads(dir tree.Place, args shell.Arguments) {
	for _, module := range values(args, preloadOptions) {
		if isLocalPath(module) || strings.HasPrefix(module, "file:") {
			f.module(dir, module)
		}
	}
}

func (f *follower) javaScript(c invocation) {
	f.preloads(c.dir, c.Arguments)
	if c.name == "bun" {
		f.bunPreloads(c.dir)
	}
	switch {
	case len(c.Operands) == 0:
	case c.has("--run"):
		if !f.packageScript(c.dir, c.target()) && c.name != "bun" {
			c.dir, c.Operands = f.packageFolder(c.dir), c.Operands[:1]
			f.packageProgram(c)
		}
	case c.name == "deno" && c.target() == "task":
		task := runner{}.read(invocation{}, c.Operands[1:]).target()
		for _, name := range []string{"deno.json", "deno.jsonc", "package.json"} {
			for _, table := range []string{"tasks", "scripts"} {
				f.task(c.dir, f.resolver.Manifest(c.dir.Child(name)), table, task)
			}
		}
	case c.has("-e --eval"):
		// Inline code is in the digest already. The files that it names are found by their quotes.
		for word := range strings.FieldsFuncSeq(c.target(), func(r rune) bool { return strings.ContainsRune("\"'`", r) }) {
			if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
				f.module(c.dir, word)
			}
		}
	default:
		f.module(c.dir, c.target())
	}
}

// module is script for a runner that also takes a path with no extension, or a folder.
func (f *follower) module(dir tree.Place, word string) {
	f.script(dir, word)
	word, _ = imports.FileURL(word)
	if place := f.locate(dir, word); f.Is(place, tree.Dir) || len(f.resolver.Candidates(place)) > 0 {
		asset.AddNew(&f.found.Entries, place)
	}
}

// packageProgram follows a program that a package manager runs from node_modules, as in pnpm exec.
func (f *follower) packageProgram(c invocation) {
	switch name, _ := store.SplitSpec(c.target()); {
	case len(c.Operands) == 0:
	case slices.Contains(javaScriptRunners, name):
		f.run(javaScriptRunner(), name, c.dir, c.Operands)
	case isLocalPath(c.target()):
		f.script(c.dir, c.target())
		f.binaries(f.locate(c.dir, c.target()))
	case !f.installedProgram(c.dir, name):
		f.unknown("what " + c.name + " fetches")
		f.run(otherProgram(), name, c.dir, c.Operands)
	}
}

// packageRunner reads an npx that names no package.
func (f *follower) packageRunner(c invocation) {
	for _, script := range values(c.Arguments, "-c --call") {
		f.shellText(c.dir, script)
	}
	if !f.quotedCommand(c.dir, c.target()) {
		f.packageProgram(c)
	}
}

func (f *follower) binaries(pkg tree.Place) {
	manifest := f.resolver.Manifest(pkg.Child("package.json"))
	bin := manifest.Get("bin")
	if bin == nil {
		return
	}
	f.found.Steering = append(f.found.Steering, imports.NewSteer(manifest, "bin", bin))
	for _, target := range append([]jsonc.Member{{Value: bin}}, bin.Entries()...) {
		if target.Value.Is(jsonc.String) {
			f.script(pkg, target.Value.Text)
		}
	}
}

// installedProgram locks the program of that name in the project's node_modules, if there is one.
func (f *follower) installedProgram(dir tree.Place, name string) bool {
	if name == "" {
		return false
	}
	for dir := range f.upToTop(dir) {
		modules := dir.Child("node_modules")
		if pkg := f.Join(modules, name); f.resolver.Manifest(pkg.Child("package.json")).Get("bin") != nil {
			f.binaries(pkg)
			return true
		}
		// Only a link: the launchers that Windows and pnpm write hold paths of the machine.
		if bin := f.Join(modules, ".bin/"+name); f.Real(bin) != bin && f.Is(bin, tree.File) {
			asset.AddNew(&f.found.Entries, f.Real(bin))
			return true
		}
	}
	return false
}

// packageManager reads `npm run x` and its kin, and bun, which is a plain runner too.
func (f *follower) packageManager(c invocation) {
	dir := c.dir
	c.dir = f.within(dir, shell.Split(runnerOf(c.name).forGetopt(c.words[1:]), "-C "+commonValued), "--prefix --cwd --dir -C")
	switch subcommand := c.target(); {
	case subcommand == "x" || subcommand == "exec" || subcommand == "dlx":
		f.packageRunner(runnerOf("npx").read(c, c.Operands[1:]))
	case f.packageScript(c.dir, subcommand):
	case c.name == "bun":
		f.run(javaScriptRunner(), c.name, dir, c.words)
	default:
		c.dir = f.packageFolder(c.dir)
		f.packageProgram(c)
	}
}

// packageFolder is the nearest folder with a package.json, or else the top.
func (f *follower) packageFolder(dir tree.Place) tree.Place {
	for f.resolver.Manifest(dir.Child("package.json")) == nil && f.Top().Contains(f.Parent(dir)) && f.Parent(dir).Path != dir.Path {
		dir = f.Parent(dir)
	}
	return dir
}

// packageScript follows a script of the nearest package.json, and reports whether there is one of that name.
func (f *follower) packageScript(dir tree.Place, name string) bool {
	if name == "" {
		return false
	}
	dir = f.packageFolder(dir)
	manifest := f.resolver.Manifest(dir.Child("package.json"))
	if manifest.Get("scripts", name) == nil {
		return false
	}
	for _, prefix := range []string{"pre", "", "post"} {
		f.task(dir, manifest, "scripts", prefix+name)
	}
	return true
}

// task follows a command line that a manifest has under a name, if it has one.
func (f *follower) task(dir tree.Place, manifest *imports.Manifest, table, name string) {
	if script := manifest.Get(table, name); script != nil {
		f.found.Steering = append(f.found.Steering, imports.NewSteer(manifest, table+"."+name, script))
		outer := f.at
		f.at.file, f.at.line = manifest.Place, manifest.Doc.Line(script.Start)
		f.shellText(dir, script.Str()+script.Get("command").Str())
		f.at = outer
	}
}

// bunPreloads locks the modules that bunfig.toml has Bun run before any script.
func (f *follower) bunPreloads(dir tree.Place) {
	preload := f.readTOML(dir.Child("bunfig.toml"))["preload"]
	list, _ := preload.([]any)
	for _, entry := range append(list, preload) {
		if module, _ := entry.(string); module != "" {
			f.module(dir, module)
		}
	}
}
