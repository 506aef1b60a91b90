package reach

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/store"
	"integrity/audit/tree"
)

func (l *launcher) nodeOptions(dir tree.Place, args []string) {
	for _, module := range optionValues(args, preloads...) {
		if isLocalPath(module) || strings.HasPrefix(module, "file:") {
			l.module(dir, module)
		}
	}
}

func (l *launcher) javascript(dir tree.Place, runner string, args []string) {
	rest := scriptOperands(args, "run", "watch", "serve")
	options := args[:len(args)-len(rest)]
	dir = l.within(dir, options, "--cwd")
	l.nodeOptions(dir, options)
	if runner == "bun" {
		l.bunPreloads(dir)
	}
	switch {
	case len(rest) == 0:
	case slices.Contains(options, "--run"):
		l.packageManager(dir, runner, rest[:1])
	case runner == "deno" && rest[0] == "task":
		for _, name := range []string{"deno.json", "deno.jsonc", "package.json"} {
			for _, table := range []string{"tasks", "scripts"} {
				l.task(dir, l.resolver.Manifest(dir.Child(name)), table, append(operands(rest[1:]), "")[0])
			}
		}
	case slices.Contains(options, "-e") || slices.Contains(options, "--eval"):
		// Inline code is in the digest already. The files that it names are found by their quotes.
		for _, word := range quotedParts(rest[0]) {
			if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
				l.module(dir, word)
			}
		}
	default:
		l.module(dir, rest[0])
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
func (l *launcher) packageRunner(dir tree.Place, runner string, args []string) {
	rest := operands(args)
	if len(rest) == 0 {
		return
	}
	name, version := store.SplitSpec(rest[0])
	switch {
	case slices.Contains(jsRunners, name):
		l.javascript(dir, name, rest[1:])
	case isLocalPath(rest[0]):
		l.script(dir, rest[0])
		l.binaries(l.locate(dir, rest[0]))
	case version != "latest" && l.installedProgram(dir, name):
	default:
		l.unlockable("what " + runner + " fetches")
		l.unknownProgram(dir, rest)
	}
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

// packageManager reads `npm run x` and its kin. It reports false for bun used as a plain runner.
func (l *launcher) packageManager(dir tree.Place, manager string, args []string) bool {
	dir = l.within(dir, args, "--prefix", "--cwd", "--dir", "-C")
	rest := operands(args, "run", "run-script")
	if len(rest) == 0 {
		return false
	}
	if slices.Contains([]string{"x", "exec", "dlx"}, rest[0]) {
		l.packageRunner(dir, manager, rest[1:])
		return true
	}
	manifest := l.resolver.Manifest(dir.Child("package.json"))
	for manifest == nil && l.Top().Contains(l.Parent(dir)) && l.Parent(dir).Path != dir.Path {
		dir = l.Parent(dir)
		manifest = l.resolver.Manifest(dir.Child("package.json"))
	}
	if manifest.Get("scripts", rest[0]) == nil {
		if manager != "bun" {
			l.packageRunner(dir, manager, rest)
		}
		return manager != "bun"
	}
	for _, name := range []string{"pre" + rest[0], rest[0], "post" + rest[0]} {
		l.task(dir, manifest, "scripts", name)
	}
	return true
}

// task follows a command line that a manifest has under a name, if it has one.
func (l *launcher) task(dir tree.Place, manifest *imports.Manifest, table, name string) {
	if script := manifest.Get(table, name); script != nil {
		l.found.Steering = append(l.found.Steering, imports.NewSteer(manifest, table+"."+name, script))
		l.shellText(dir, script.Str()+script.Get("command").Str())
	}
}

// bunPreloads locks the modules that bunfig.toml has Bun run before any script.
func (l *launcher) bunPreloads(dir tree.Place) {
	text := l.readScript(dir.Child("bunfig.toml"))
	inList := false
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
		if key, value, _ := strings.Cut(line, "="); strings.Trim(key, "\"' \t") == "preload" {
			line, inList = value, strings.Contains(value, "[")
		} else if !inList && strings.HasPrefix(line, "[") {
			return // a table such as [test] has its own
		} else if !inList {
			continue
		}
		inList = inList && !strings.Contains(line, "]")
		for _, word := range quotedParts(line) {
			if strings.Trim(word, "[], \t") != "" {
				l.module(dir, word)
			}
		}
	}
}

// quotedParts cuts a text at every quote.
func quotedParts(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("\"'`", r) })
}
