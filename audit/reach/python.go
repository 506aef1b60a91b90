package reach

import (
	"path"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/scan/capability"
	"integrity/scan/shell"
)

func (f *follower) python(c invocation) {
	switch {
	case len(c.Operands) == 0 || c.has("-c"):
	case c.has("-m"):
		f.pythonModule(c.target(), f.pythonPath(c.dir))
	default:
		f.script(c.dir, c.target())
		f.runs(c.dir, f.locate(c.dir, c.target()).Child("__main__.py"), false)
	}
}

// pythonPath returns where a project keeps its modules.
func (f *follower) pythonPath(dir tree.Place) []tree.Place {
	return append(f.searchPath(dir, "PYTHONPATH"), dir, dir.Child("src"))
}

// pythonProject reads `uv run` and its kin, which take a script, a command, or a program that pyproject.toml defines.
func (f *follower) pythonProject(c invocation) {
	switch {
	case len(c.Operands) == 0:
	case c.target() == "tool":
		f.unknown("what uv fetches")
	case path.Ext(c.target()) == ".py" || c.has("-m"):
		f.python(c)
	default:
		f.pythonProgram(c.dir, f.within(c.dir, c.Arguments, "--project"), c.Operands)
	}
}

// pythonProgram follows a command whose program a project's pyproject.toml may define.
func (f *follower) pythonProgram(dir, project tree.Place, words []shell.Word) {
	settings := f.readTOML(project.Child("pyproject.toml"))
	for _, table := range []string{"project.scripts", "project.gui-scripts", "project.entry-points.console_scripts", "tool.poetry.scripts"} {
		programs := settings
		for key := range strings.SplitSeq(table, ".") {
			programs, _ = programs[key].(map[string]any)
		}
		entryPoint, _ := programs[words[0].Text].(string)
		module, _, _ := strings.Cut(entryPoint, ":")
		f.pythonModule(strings.TrimSpace(module), f.pythonPath(project))
	}
	f.command(dir, words)
}

// pythonTool reads a uvx or a pipx that names no package to run, as in uvx python s.py.
func (f *follower) pythonTool(c invocation) {
	f.builder(c)
	f.run(otherProgram(), c.name, c.dir, c.words)
}

// pythonModule locks a module, if the project has it, with the packages around it and what it imports.
func (f *follower) pythonModule(name string, roots []tree.Place) {
	for _, root := range roots {
		f.pythonModuleIn(root, name, roots)
	}
}

func (f *follower) pythonModuleIn(dir tree.Place, name string, roots []tree.Place) {
	for segment := range strings.SplitSeq(name, ".") {
		if segment == "" || strings.ContainsAny(segment, `/\`) || !f.Is(dir, tree.Dir) {
			return
		}
		for _, file := range []tree.Place{dir.Child(segment + ".py"), dir.Child(segment).Child("__init__.py"),
			dir.Child(segment).Child("__main__.py")} {
			if !f.visited[file.Path] && f.Is(file, tree.File) {
				f.visited[file.Path] = true
				asset.AddNew(&f.found.Files, file)
				f.pythonImports(file, roots)
			}
		}
		dir = dir.Child(segment)
	}
}

// pythonImports follows the import statements of a file to modules of the project.
func (f *follower) pythonImports(file tree.Place, roots []tree.Place) {
	for _, imported := range capability.PythonImports(f.readScript(file)) {
		module := strings.TrimLeft(imported.Module, ".")
		name := strings.Trim(module+"."+imported.Member, ".") // a member may be a module too
		if dots := len(imported.Module) - len(module); dots > 0 {
			f.pythonModuleIn(f.Join(file, strings.Repeat("../", dots)), name, roots)
		} else {
			f.pythonModule(name, roots)
		}
	}
}
