package reach

import (
	"bytes"
	"slices"
	"strings"

	"integrity/audit/store"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/shell"
)

// launch records what a launcher would fetch, and follows the program that it starts. It reports whether words are a launcher's.
func (f *follower) launch(dir tree.Place, words []shell.Word) bool {
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = word.Text
	}
	command, ok := launcher.Parse(argv)
	if !ok {
		return false
	} else if !f.spend(64*commandCost + 64*len(f.at.assignments)) { // a download costs each later stage too
		return true
	}
	words = words[len(words)-len(command.Words):]
	if command.ViaRun {
		f.program(dir, words)
	}
	if slices.ContainsFunc(words[1:len(words)-len(command.Args)], func(word shell.Word) bool {
		return word.Computed && slices.ContainsFunc(command.Specs, func(spec string) bool { return strings.Contains(word.Text, spec) })
	}) {
		command.Unpinnable = launcher.Computed
	}
	for _, variable := range f.declared.Environment.Entries() {
		command.SetVariable(variable.Key)
	}
	for _, assignment := range f.at.assignments {
		variable, _, _ := strings.Cut(assignment, "=")
		command.SetVariable(variable)
	}
	c := invocation{name: launcher.ProgramName(words[0].Text), dir: dir, words: words}
	c.Arguments = shell.Split(runnerOf("npm").forGetopt(words[1:len(words)-len(command.Args)]), "-C "+commonValued)
	switch command.Ecosystem {
	case launcher.NPM:
		c.dir = f.within(dir, c.Arguments, "--prefix --cwd --dir -C")
		f.underPackageManager(c.name, c.dir)
		f.launchNPM(c, command)
	case launcher.Python:
		c.dir = f.within(dir, c.Arguments, "--directory")
		f.launchPython(c, command)
	case launcher.Image:
		f.fetches(command, "what "+c.name+" fetches or builds")
	}
	return true
}

// fetches records a download. what describes it among the things that the lock does not cover.
func (f *follower) fetches(command launcher.Command, what string) {
	if f.at.ownOnly && !command.ViaRun { // it is not pinned, and if the project depends on it, it is left to the package lock
		if command.Ecosystem == launcher.NPM && f.isDependency(command) {
			return
		} else if f.item.Kind != lockfile.Other { // whose report gives the step that pins it
			f.unknown(what)
			return
		}
	}
	f.unknown(what)
	fetch := Fetch{Command: command, Unlockable: what, InFile: f.at.inFile}
	if !f.at.inScript {
		fetch.Declared = f.declared.Words
	}
	if f.inOwnFolder && !slices.ContainsFunc(f.found.Fetches, func(other Fetch) bool {
		return slices.Equal(other.Words, fetch.Words) && slices.Equal(other.Declared, fetch.Declared) && other.InFile == fetch.InFile &&
			other.Unpinnable == fetch.Unpinnable
	}) {
		f.found.Fetches = append(f.found.Fetches, fetch)
	}
}

// isDependency reports whether a launcher names the program of a package that the project depends on.
func (f *follower) isDependency(command launcher.Command) bool {
	name, version := store.SplitSpec(command.Specs[0])
	packages := map[string]string{"tsc": "typescript", "biome": "@biomejs/biome", "playwright": "@playwright/test", "ng": "@angular/cli"}
	return command.LooksInProject() && version == "" && (f.dependsOn(f.at.packageDir, name) || f.dependsOn(f.at.packageDir, packages[name]))
}

// launchNPM reads npx and the like, some of which prefer what the project has installed to a download.
func (f *follower) launchNPM(c invocation, command launcher.Command) {
	program, fetched := command.Program, false
	for _, spec := range command.Specs {
		name, wanted := store.SplitSpec(spec)
		if command.Program == "" {
			program = name
		}
		switch {
		case isLocalPath(spec):
			f.script(c.dir, spec)
			f.binaries(f.locate(c.dir, spec))
		case !command.LooksInProject() || command.ViaRun || wanted == "latest":
			fetched = true
		case slices.Contains(javaScriptRunners, name):
			// Like node itself, the project's own runner is not locked. What package.json lists counts, so that a fresh clone agrees.
			version, installed := f.installedVersion(c.dir, name)
			fetched = fetched || !(installed || f.dependsOn(c.dir, name)) || !command.TakesInstalled(spec, version)
		default:
			version, _ := f.installedVersion(c.dir, name)
			taken := command.TakesInstalled(spec, version)
			mayBeTaken := taken || store.Floats(spec) && command.Launcher != "bunx" // a range
			fetched = !(mayBeTaken && f.installedProgram(c.dir, name) && taken) || fetched
		}
	}
	if fetched {
		f.fetches(command, "what "+c.name+" fetches")
	}
	words := shell.Literals(append([]string{program}, command.Args...))
	switch {
	case command.Script != "":
		f.shellText(c.dir, command.Script)
	case slices.Contains(javaScriptRunners, program):
		f.run(javaScriptRunner(), program, c.dir, words)
	case command.Program != "":
		if command.LooksInProject() {
			f.installedProgram(c.dir, program)
		}
		f.command(c.dir, words)
	case !isLocalPath(program):
		f.trackedProgram(c.dir, program, words[1:])
		f.run(runnerOf(program), program, c.dir, words) // with its scope, since @playwright/mcp is not the tool mcp
	}
}

// installedVersion is that of a package in the nearest node_modules of the project that has it.
func (f *follower) installedVersion(dir tree.Place, name string) (version string, installed bool) {
	for dir := range f.UpToTop(dir) {
		if manifest := f.resolver.Manifest(f.Join(dir, "node_modules/"+name+"/package.json")); manifest != nil {
			return manifest.Get("version").Str(), true
		}
	}
	return "", false
}

func (f *follower) dependsOn(dir tree.Place, name string) bool {
	for dir := range f.UpToTop(dir) {
		manifest := f.resolver.Manifest(dir.Child("package.json"))
		if manifest.Get("dependencies", name) != nil || manifest.Get("devDependencies", name) != nil {
			return true
		}
	}
	return false
}

// launchPython reads uvx and the like, which fetch a program unless they are pointed at a project.
func (f *follower) launchPython(c invocation, command launcher.Command) {
	words := shell.Literals(append([]string{command.Program}, command.Args...))
	isProject := isLocalPath(command.Specs[0]) && command.Launcher != "uv run" && command.Specs[0] != command.Program
	if command.Launcher == "uv run" {
		f.refuseOtherDependencies(c.dir, &command)
		f.projectEnvironment(c)
	}
	switch {
	case isProject && len(command.Specs) == 1:
	case c.name == "uv":
		f.fetches(command, "what uv fetches")
	default:
		f.fetches(command, "what "+c.name+" fetches or builds")
	}
	switch {
	case isProject:
		f.pythonProgram(c.dir, f.locate(c.dir, command.Specs[0]), words)
	case command.Launcher == "uv run":
		f.pythonProgram(c.dir, f.within(c.dir, c.Arguments, "--project"), words)
	default:
		// The program itself may be a runner or a script, as in uvx --with a python s.py, or be given a script.
		if IsScript(command.Program) {
			f.script(c.dir, command.Program)
		} else {
			f.run(runnerOf(command.Program), command.Program, c.dir, words)
		}
	}
}

// refuseOtherDependencies is for `uv run --with`, which adds its packages to those of the project or of the script.
func (f *follower) refuseOtherDependencies(dir tree.Place, command *launcher.Command) {
	for dir := range f.UpToTop(dir) {
		if command.UsesProject && f.readTOML(dir.Child("pyproject.toml"))["project"] != nil {
			command.Refuse("uv also installs the dependencies in pyproject.toml")
		}
	}
	if command.Program == "python" && len(command.Args) > 0 {
		if script := f.locate(dir, command.Args[0]); f.Is(script, tree.File) && bytes.Contains(f.readScript(script), []byte("# /// script")) {
			command.Refuse("uv also installs the dependencies that the script lists")
		}
	}
}
