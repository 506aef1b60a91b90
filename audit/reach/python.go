package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/tree"
)

func (l *launcher) python(dir tree.Place, args []string) {
	rest := scriptOperands(args)
	switch options := args[:len(args)-len(rest)]; {
	case len(rest) == 0 || slices.Contains(options, "-c"):
	case slices.Contains(options, "-m"):
		l.pythonModule(rest[0], l.pythonPath(dir))
	default:
		l.script(dir, rest[0])
		l.runs(dir, l.locate(dir, rest[0]).Child("__main__.py"), false)
	}
}

// pythonPath returns where a project keeps its modules.
func (l *launcher) pythonPath(dir tree.Place) []tree.Place {
	return append(l.searchPath(dir, "PYTHONPATH"), dir, dir.Child("src"))
}

// pythonRunner reads `uv run` and its kin, which take a script, a command, or a program that pyproject.toml defines.
func (l *launcher) pythonRunner(dir tree.Place, args []string) {
	rest := operands(args, "run")
	options := args[:len(args)-len(rest)]
	dir = l.within(dir, options, "--directory", "-C")
	switch {
	case len(rest) == 0:
	case rest[0] == "tool":
		l.unlockable("what uv fetches")
	case path.Ext(rest[0]) == ".py" || slices.Contains(options, "-m"):
		l.python(dir, args[slices.Index(args, "run")+1:])
	default:
		project := l.within(dir, options, "--project", "--from")
		text := l.readScript(project.Child("pyproject.toml"))
		for line := range strings.Lines(string(text)) {
			name, target, _ := strings.Cut(line, "=")
			if module, _, ok := strings.Cut(target, ":"); ok && strings.Trim(name, "\"' \t") == rest[0] {
				l.pythonModule(strings.Trim(module, "\"' \t"), l.pythonPath(project))
			}
		}
		l.command(dir, rest)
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
		for _, file := range []tree.Place{dir.Child(segment + ".py"), dir.Child(segment).Child("__init__.py"), dir.Child(segment).Child("__main__.py")} {
			if !l.visited[file.Path] && l.Is(file, tree.File) {
				l.visited[file.Path] = true
				asset.AddNew(&l.found.Files, file)
				l.pythonImports(file, roots)
			}
		}
		dir = dir.Child(segment)
	}
}

// pythonImports follows the import statements of a file, read line by line, to modules of the project.
func (l *launcher) pythonImports(file tree.Place, roots []tree.Place) {
	text := l.readScript(file)
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "import ") && !strings.HasPrefix(line, "from ") {
			continue
		}
		for rest := lines[i+1:]; strings.Contains(line, "(") && !strings.Contains(line, ")") && len(rest) > 0 && len(line) < 4096; rest = rest[1:] {
			line += " " + rest[0]
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r,();", r) })
		if len(words) < 2 {
			continue
		}
		if words[0] == "import" {
			for _, name := range words[1:] {
				l.pythonModule(name, roots)
			}
			continue
		}
		module := strings.TrimLeft(words[1], ".")
		for _, member := range words[min(3, len(words)):] {
			name := strings.TrimPrefix(module+"."+member, ".")
			if dots := len(words[1]) - len(module); dots > 0 {
				l.pythonModuleIn(l.Join(file, strings.Repeat("../", dots)), name, roots)
			} else {
				l.pythonModule(name, roots)
			}
		}
	}
}
