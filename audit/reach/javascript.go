package reach

import (
	"path"
	"strings"

	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (f *follower) preloads(dir tree.Place, args shell.Arguments) {
	for _, module := range values(args, preloadOptions) {
		switch {
		case isLocalPath(module) || strings.HasPrefix(module, "file:") || isComputed(module):
			f.module(dir, module)
		case module != "" && !IsScript(module) || strings.Contains(module, "/"):
			f.walk().Import(dir, module, f.at.file, f.at.line)
		}
	}
}

func (f *follower) javaScript(c invocation) {
	defer f.keep()()
	f.envFiles(c.dir, c.Arguments, "--env-file --env-file-if-exists")
	f.preloads(c.dir, c.Arguments)
	f.trackedProgram(c.dir, c.name, nil)
	switch c.name {
	case "bun":
		for _, file := range append(values(c.Arguments, "--config"), "bunfig.toml") {
			f.bunPreloads(c.dir, f.place(c.dir, file))
		}
	case "deno":
		f.denoConfigs(c)
	default:
		for _, config := range values(c.Arguments, "--tsconfig --project -P") {
			if path.Base(config) != "tsconfig.json" {
				f.unknownTool("the imports that another tsconfig redirects")
			}
		}
	}
	switch {
	case c.has("-p --print") && c.name == "node" && !c.has("-e"):
		for _, text := range append(values(c.Arguments, "-p --print"), c.target()) {
			f.inline(inJavaScript, c.dir, text)
		}
	case len(c.Operands) == 0 || c.target() == "-":
		f.standardInput(inJavaScript, c.dir)
		for _, text := range values(c.Arguments, "--eval") {
			f.inline(inJavaScript, c.dir, text)
		}
	case c.has("--run"):
		if !f.packageScript(c) && c.name != "bun" {
			c.dir, c.Operands = f.packageFolder(c.dir), c.Operands[:1]
			f.packageProgram(c)
		}
	case c.name == "deno" && c.target() == "task":
		task := runner{}.read(invocation{}, c.Operands[1:]).target()
		for dir := range f.UpToTop(c.dir) {
			for _, name := range []string{"deno.json", "deno.jsonc", "package.json"} {
				f.task(dir, f.resolver.Manifest(dir.Child(name)), "tasks", task)
				f.task(dir, f.resolver.Manifest(dir.Child(name)), "scripts", task)
			}
		}
	case c.name == "nodemon" && c.has("-x --exec"):
		args := shell.Split(c.words[1:], "-x --exec -w --watch -e --ext -i --ignore -d --delay -s --signal --config")
		f.shellText(c.dir, strings.Join(append(values(args, "-x --exec"), shell.Texts(args.Operands)...), " "))
	case c.name == "deno" && c.target() == "eval":
		f.inline(inJavaScript, c.dir, runner{}.read(invocation{}, c.Operands[1:]).target())
	case c.has("-e --eval") && c.name != "nodemon":
		f.inline(inJavaScript, c.dir, c.target())
	case f.at.ownOnly && (c.has("--test --check") || c.name != "node" && tree.IsOneOf(c.target(), "test", "build", "lint", "fmt", "check")):
		// The runner is a tool here, and is given the project's source.
	default:
		f.module(c.dir, c.target())
	}
}

// module is script for a runner that also takes a path with no extension, or a folder.
func (f *follower) module(dir tree.Place, word string) {
	if IsScript(word) {
		f.script(dir, word)
	} else {
		f.scriptIn(inJavaScript, dir, word)
	}
	word, _ = imports.FileURL(word)
	if place := f.place(dir, word); !isComputed(word) && (f.Is(place, tree.Dir) || len(f.resolver.Candidates(place)) > 0) &&
		!f.leftAlone(place) {
		f.enter(place)
	}
}

// javaScriptText follows the imports of code that stands in a command.
func (f *follower) javaScriptText(dir tree.Place, text string) {
	if !f.spend(64*commandCost+len(text)) || text == "" {
		return
	}
	specifiers, whole := imports.Specifiers(strings.ReplaceAll(text, shell.Unknown, "$computed"))
	for _, specifier := range specifiers {
		if specifier = strings.ReplaceAll(specifier, "$computed", shell.Unknown); isComputed(specifier) || isLocalPath(specifier) {
			if !f.at.ownOnly || !strings.HasSuffix(specifier, ".json") { // as in node -p "require('./package.json').version"
				f.module(dir, specifier)
			}
		} else {
			f.walk().Import(dir, specifier, f.at.file, f.at.line)
		}
	}
	if !whole {
		f.cannotFollow("the imports of inline code")
	}
	f.startedBy(inJavaScript, dir, f.inlineNames(inJavaScript, dir, text), false)
}

// bunPreloads locks the modules that bunfig.toml has Bun run before any script.
func (f *follower) bunPreloads(dir, file tree.Place) {
	preload := f.readTOML(file)["preload"]
	list, _ := preload.([]any)
	for _, entry := range append(list, preload) {
		if module, _ := entry.(string); module != "" && len(f.resolver.Candidates(f.place(dir, module))) == 0 && !isLocalPath(module) {
			f.walk().Import(dir, module, file, 1)
		} else if module != "" {
			f.module(dir, module)
		}
	}
}

// denoConfigs has imports resolved through the import maps that Deno may use: those that it is given, and those that it finds.
func (f *follower) denoConfigs(c invocation) {
	var files []tree.Place
	for _, name := range values(c.Arguments, "-c --config --import-map --importmap") {
		files = append(files, f.locate(c.dir, name))
	}
	for _, start := range []tree.Place{c.dir, f.Parent(f.place(c.dir, c.target()))} {
		for dir := range f.UpToTop(start) {
			files = append(files, dir.Child("deno.json"), dir.Child("deno.jsonc"))
		}
	}
	for _, file := range files {
		f.walk().AddImportMap(file)
	}
}
