package reach

import (
	"bytes"
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/reach/ini"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// underPackageManager locks what in the project steers npm and the like, and has that apply until the location is put back.
func (f *follower) underPackageManager(name string, dir tree.Place) {
	f.at.packageDir = dir
	f.trackedProgram(dir, "node", nil) // any program's first line may ask for it
	for folder := range f.UpToTop(dir) {
		f.npmrc(dir, folder.Child(".npmrc"))
		for _, file := range map[string][]string{
			"yarn": {".yarnrc", ".yarnrc.yml"}, "pnpm": {"pnpm-workspace.yaml"}, "pnpx": {"pnpm-workspace.yaml"},
		}[name] {
			f.managerSettings(folder, folder.Child(file))
		}
		if hooks := folder.Child(".pnpmfile.cjs"); strings.HasPrefix(name, "pnp") && f.Is(hooks, tree.File) && f.Tracked(hooks) {
			f.lock(hooks)
		}
	}
}

func (f *follower) npmrc(dir, file tree.Place) {
	settings := slices.DeleteFunc(f.settings(file), func(s ini.Setting) bool { return !s.SteersNPM() })
	f.steerBy(file, "settings", settings)
	for _, setting := range settings {
		f.managerSetting(dir, file, setting)
	}
}

// managerSettings locks the lines of Yarn's or pnpm's own settings that name code or a registry.
func (f *follower) managerSettings(dir, file tree.Place) {
	var steering []ini.Setting
	for _, line := range f.settings(file) {
		key, value, _ := strings.Cut(strings.TrimLeft(strings.TrimSuffix(line.Key+"="+line.Value, "="), "- "), " ")
		setting := ini.Setting{Key: strings.Trim(key, `:"`), Value: strings.TrimSpace(value), Line: line.Line}
		if f.managerSetting(dir, file, setting) || strings.Contains(strings.ToLower(key), "registry") {
			steering = append(steering, setting)
		}
	}
	f.steerBy(file, "settings", steering)
}

// managerSetting follows a setting that names code, and reports whether it is one.
func (f *follower) managerSetting(dir, file tree.Place, setting ini.Setting) bool {
	defer f.keep()()
	f.at.file, f.at.line, f.at.packageDir = file, setting.Line, tree.Place{}
	switch strings.ToLower(strings.ReplaceAll(setting.Key, "-", "")) {
	case "nodeoptions":
		f.nodeOptions(dir, setting.Value)
	case "scriptshell", "shell":
		f.program(dir, shell.Literals([]string{setting.Unquoted()}))
	case "yarnpath", "path", "pnpmfile": // "path" is that of one of Yarn's plugins
		if code := f.locate(f.Parent(file), setting.Unquoted()); f.Is(code, tree.File) {
			f.lock(code)
		}
	case "userconfig", "globalconfig", "workspace", "prefix":
		f.unknown("what npm takes from another folder or file")
	default:
		return false
	}
	return true
}

// trackedProgram locks a program that git brings into node_modules, where a package manager looks before PATH.
func (f *follower) trackedProgram(dir tree.Place, name string, arguments []shell.Word) {
	if f.at.packageDir == (tree.Place{}) {
		return
	}
	for folder := range f.UpToTop(f.at.packageDir) {
		modules := folder.Child("node_modules")
		if !f.Is(modules, tree.Dir) {
			continue
		}
		if bin := f.Join(modules, ".bin/"+name); f.TrackedLink(bin) && f.Is(bin, tree.File) {
			f.runs(byName, dir, bin, arguments)
		}
		f.windowsProgram(dir, f.Join(modules, ".bin/"+name))
		if pkg := f.Join(modules, name); f.Is(pkg, tree.Dir) && f.Tracked(pkg.Child("package.json")) {
			f.binaries(pkg)
		}
	}
}

// dependencyProgram locks the package, or the Python project, from which a program comes that is no known runner.
func (f *follower) dependencyProgram(c invocation) {
	name := c.words[0].Text
	switch dir := f.at.packageDir; {
	case f.at.ownOnly || isComputed(name):
	case dir == (tree.Place{}) || strings.Contains(name, "/"):
		if !f.at.inFile && bytes.Contains(f.readScript(c.dir.Child("pyproject.toml")), []byte(c.name)) {
			f.pythonEntryPoint(c.dir, c.name)
		}
	case !f.installedProgram(dir, name) && f.dependsOn(dir, name):
		f.unknown("a dependency that is not installed")
	}
}

// packageProgram follows a program that a package manager runs from node_modules, as in pnpm exec.
func (f *follower) packageProgram(c invocation) {
	switch name, _ := store.SplitSpec(c.target()); {
	case len(c.Operands) == 0:
	case isLocalPath(c.target()):
		f.script(c.dir, c.target(), c.Operands[1:]...)
		f.binaries(f.locate(c.dir, c.target()))
	default:
		if !slices.Contains(javaScriptRunners, name) && !f.installedProgram(c.dir, name) {
			f.unknownTool("what " + c.name + " fetches")
		}
		f.command(c.dir, append(shell.Literals([]string{name}), c.Operands[1:]...))
	}
}

// packageRunner reads an npx that names no package.
func (f *follower) packageRunner(c invocation) {
	defer f.keep()()
	f.underPackageManager(c.name, c.dir)
	for _, script := range values(c.Arguments, "-c --call") {
		f.shellText(c.dir, script)
	}
	if !f.quotedCommand(c.dir, c.target()) {
		f.packageProgram(c)
	}
}

func (f *follower) binaries(pkg tree.Place) {
	type followed struct{ pkg, mode string }
	manifest := f.resolver.Manifest(pkg.Child("package.json"))
	bin := manifest.Get("bin")
	if bin == nil || !f.first(followed{pkg.Path, f.mode()}) {
		return
	}
	f.steer(imports.NewSteer(manifest, "bin", bin))
	for _, target := range append([]jsonc.Member{{Value: bin}}, bin.Entries()...) {
		if target.Value.Is(jsonc.String) {
			f.script(pkg, target.Value.Text)
		}
	}
}

// installedProgram locks the program of that name in the project's node_modules, and reports whether there is one.
// Where it is left to the package lock, it is enough that a manifest depends on it.
func (f *follower) installedProgram(dir tree.Place, name string) bool {
	if name == "" || f.at.ownOnly {
		return f.dependsOn(dir, name)
	}
	for dir := range f.UpToTop(dir) {
		modules := dir.Child("node_modules")
		if pkg := f.Join(modules, name); f.resolver.Manifest(pkg.Child("package.json")).Get("bin") != nil {
			f.binaries(pkg)
			return true
		}
		// Only a link: the launchers that Windows and pnpm write hold paths of the machine.
		if bin := f.Join(modules, ".bin/"+name); f.Real(bin) != bin && f.Is(bin, tree.File) {
			f.enter(f.Real(bin))
			return true
		}
	}
	return false
}

// packageManager reads `npm run x` and the like, and bun, which is a plain runner too.
func (f *follower) packageManager(c invocation) {
	defer f.keep()()
	dir, valued := c.dir, "-C -F --workspace "+commonValued
	if c.name == "npm" {
		valued += " -w"
	}
	options := shell.Split(runnerOf(c.name).forGetopt(c.words[1:]), valued)
	c.dir = f.within(dir, options, "--prefix --cwd --dir -C")
	workspaces := slices.DeleteFunc(values(options, "-w --workspace -F --filter"), func(name string) bool { return name == "" })
	if c.target() == "workspace" && len(c.Operands) > 2 {
		workspaces, c = []string{c.Operands[1].Text}, runnerOf(c.name).read(c, c.Operands[2:])
	} else if c.target() == "workspaces" || c.name != "bun" && len(values(options, "-r --recursive --workspaces")) > 0 {
		f.unknown("the scripts of each workspace")
	}
	if len(workspaces) > 0 && c.target() == workspaces[0] {
		c = runnerOf(c.name).read(c, c.Operands[1:])
	}
	for _, name := range workspaces {
		inWorkspace := c
		inWorkspace.dir = f.workspace(c.dir, name)
		f.packageCommand(inWorkspace, dir)
	}
	if len(workspaces) == 0 {
		f.packageCommand(c, dir)
	}
}

// packageCommand follows a package manager that was started in dir and has settled on its package.
func (f *follower) packageCommand(c invocation, dir tree.Place) {
	switch subcommand := c.target(); {
	case isComputed(subcommand) && c.name != "bun":
		f.cannotFollow("a computed command")
	case len(c.subcommands) == 0 && (subcommand == "x" || subcommand == "exec" || subcommand == "dlx"):
		f.packageRunner(runnerOf("npx").read(c, c.Operands[1:]))
	case f.packageScript(c):
	case c.name == "bun":
		f.run(javaScriptRunner(), c.name, dir, c.words)
	case c.name == "npm" && subcommand == "start":
		f.underPackageManager(c.name, c.dir)
		f.command(f.packageFolder(c.dir), shell.Literals([]string{"node", "server.js"}))
	default:
		c.dir = f.packageFolder(c.dir)
		f.underPackageManager(c.name, c.dir)
		f.packageProgram(c)
	}
}

// workspace finds a package of a monorepo by its folder or its name.
func (f *follower) workspace(dir tree.Place, name string) tree.Place {
	if folder := f.locate(dir, name); f.resolver.Manifest(folder.Child("package.json")) != nil {
		return folder
	}
	root := f.packageFolder(dir)
	listed := f.resolver.Manifest(root.Child("package.json")).Get("workspaces")
	patterns := append(listed.Strings(), listed.Get("packages").Strings()...)
	for _, line := range f.settings(root.Child("pnpm-workspace.yaml")) {
		if pattern, ok := strings.CutPrefix(line.Key, "- "); ok {
			patterns = append(patterns, strings.Trim(pattern, `"' `))
		}
	}
	for _, pattern := range patterns {
		for _, file := range f.Glob(root, strings.ReplaceAll(pattern, "**", "*")+"/package.json") {
			if f.spend(commandCost) && f.resolver.Manifest(file).Get("name").Str() == name {
				return f.Parent(file)
			}
		}
	}
	f.unknown("a workspace that is not found by its name")
	return dir
}

// packageFolder is the nearest folder with a package.json, or else the top.
func (f *follower) packageFolder(dir tree.Place) tree.Place {
	for f.resolver.Manifest(dir.Child("package.json")) == nil && f.Top().Contains(f.Parent(dir)) && f.Parent(dir).Path != dir.Path {
		dir = f.Parent(dir)
	}
	return dir
}

// packageScript follows the script of the nearest package.json that an invocation names, and reports whether there is one.
func (f *follower) packageScript(c invocation) bool {
	defer f.keep()()
	dir, name := f.packageFolder(c.dir), c.target()
	manifest := f.resolver.Manifest(dir.Child("package.json"))
	if manifest != nil && manifest.Doc == nil {
		f.cannotFollowAt("the scripts of a manifest that does not parse", manifest.Place, 1)
	}
	if name == "" || manifest.Get("scripts", name) == nil {
		return false
	}
	f.dependsOnFolder()
	f.at.lost = false
	f.underPackageManager(c.name, dir)
	arguments := slices.DeleteFunc(shell.Texts(c.Operands[1:]), func(word string) bool { return word == "--" })
	f.task(dir, manifest, "scripts", "pre"+name)
	f.task(dir, manifest, "scripts", name, arguments...)
	f.task(dir, manifest, "scripts", "post"+name)
	return true
}

// task follows a command line that a manifest has under a name, if it has one.
func (f *follower) task(dir tree.Place, manifest *imports.Manifest, table, name string, arguments ...string) {
	defer f.keep()()
	script := manifest.Get(table, name)
	if script == nil {
		return
	}
	f.steer(imports.NewSteer(manifest, table+"."+name, script))
	f.at.file, f.at.line = manifest.Place, manifest.Doc.Line(script.Start)
	text := script.Str() + script.Get("command").Str()
	if len(arguments) > 0 {
		text += ` "$@"`
	}
	f.shellText(dir, text, append([]string{"sh"}, arguments...)...)
	for _, earlier := range script.Get("dependencies").Strings() {
		type followed struct{ file, name, mode string }
		if f.first(followed{manifest.Path, earlier, f.mode()}) && f.descend() {
			f.task(dir, manifest, table, earlier)
		}
	}
}

// scriptRunner reads npm-run-all and the like, which take the names of scripts.
func (f *follower) scriptRunner(c invocation) {
	for _, name := range shell.Split(c.words[1:], "").Operands {
		if c.Operands = []shell.Word{name}; !f.packageScript(c) {
			f.unknown("the scripts that " + c.name + " picks")
		}
	}
}
