package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/scan/capability"
)

func (l *launcher) python(c invocation) {
	switch {
	case len(c.Operands) == 0 || c.has("-c"):
	case c.has("-m"):
		l.pythonModule(c.target(), l.pythonPath(c.dir))
	default:
		l.script(c.dir, c.target())
		l.runs(c.dir, l.locate(c.dir, c.target()).Child("__main__.py"), false)
	}
}

// pythonPath returns where a project keeps its modules.
func (l *launcher) pythonPath(dir tree.Place) []tree.Place {
	return append(l.searchPath(dir, "PYTHONPATH"), dir, dir.Child("src"))
}

// pythonProject reads `uv run` and its kin, which take a script, a command, or a program that pyproject.toml defines.
func (l *launcher) pythonProject(c invocation) {
	switch {
	case len(c.Operands) == 0:
	case c.target() == "tool":
		l.unknown("what uv fetches")
		c = runnerOf("uvx").read(c, c.Operands[1:])
		if slices.Contains(c.subcommands, "run") && !slices.ContainsFunc(values(c.Arguments, "--from"), isLocalPath) {
			l.fetches(c, "--from", store.PythonSpecFloats)
		}
	case path.Ext(c.target()) == ".py" || c.has("-m"):
		l.python(c)
	default:
		project := l.within(c.dir, c.Arguments, "--project --from")
		settings := l.readTOML(project.Child("pyproject.toml"))
		for _, table := range []string{"project.scripts", "project.gui-scripts", "project.entry-points.console_scripts",
			"tool.poetry.scripts"} {
			programs := settings
			for key := range strings.SplitSeq(table, ".") {
				programs, _ = programs[key].(map[string]any)
			}
			entryPoint, _ := programs[c.target()].(string)
			module, _, _ := strings.Cut(entryPoint, ":")
			l.pythonModule(strings.TrimSpace(module), l.pythonPath(project))
		}
		l.command(c.dir, c.Operands)
	}
}

// pythonTool reads uvx and pipx, which fetch a program unless they are pointed at a project.
func (l *launcher) pythonTool(c invocation) {
	if slices.ContainsFunc(values(c.Arguments, "--from"), isLocalPath) {
		l.pythonProject(c)
		return
	}
	l.builder(c)
	if c.name == "uvx" || len(c.subcommands) > 0 {
		l.fetches(c, "--from --spec", store.PythonSpecFloats)
	}
	if len(c.Operands) > 0 {
		// The program itself may be a runner, as in uvx python s.py, or be given a script.
		l.run(otherProgram(), c.name, c.dir, c.words)
		l.run(otherProgram(), c.target(), c.dir, c.Operands)
	}
}

// pythonModule locks a module, if the project has it, with the packages around it and what it imports.
func (l *launcher) pythonModule(name string, roots []tree.Place) {
	for _, root := range roots {
		l.pythonModuleIn(root, name, roots)
	}
}

func (l *launcher) pythonModuleIn(dir tree.Place, name string, roots []tree.Place) {
	for segment := range strings.SplitSeq(name, ".") {
		if segment == "" || strings.ContainsAny(segment, `/\`) || !l.Is(dir, tree.Dir) {
			return
		}
		for _, file := range []tree.Place{dir.Child(segment + ".py"), dir.Child(segment).Child("__init__.py"),
			dir.Child(segment).Child("__main__.py")} {
			if !l.visited[file.Path] && l.Is(file, tree.File) {
				l.visited[file.Path] = true
				asset.AddNew(&l.found.Files, file)
				l.pythonImports(file, roots)
			}
		}
		dir = dir.Child(segment)
	}
}

// pythonImports follows the import statements of a file to modules of the project.
func (l *launcher) pythonImports(file tree.Place, roots []tree.Place) {
	for _, imported := range capability.PythonImports(l.readScript(file)) {
		module := strings.TrimLeft(imported.Module, ".")
		name := strings.Trim(module+"."+imported.Member, ".") // a member may be a module too
		if dots := len(imported.Module) - len(module); dots > 0 {
			l.pythonModuleIn(l.Join(file, strings.Repeat("../", dots)), name, roots)
		} else {
			l.pythonModule(name, roots)
		}
	}
}
