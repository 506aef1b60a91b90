package literal

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/capability"
)

// Python reads a Python file.
func Python(file, top tree.Place, source []byte) (names Names) {
	if !mentions(source, "subprocess", "system", "popen", "sys.path", "addsitedir", "import_module", "__import__", "runpy", "spec_from_file",
		"execv", "execl", "execfile", "exec(", "exec (", "eval(", "eval (", "spawn", "FileLoader", "load_source", "ctypes",
		"from sys ", "uvicorn") {
		return names
	}
	r := newReader(capability.PythonTokens(source), PathOf(file), PathOf(top), true)
	r.each(&names, func(i int) {
		receiver, name := r.qualified(i)
		switch {
		case name == "import":
			r.noteImports(i)
		case name == "path" && receiver == "sys":
			names.SearchPath = append(names.SearchPath, r.searchPath(i+1)...)
		case r.Text(i+1) == "(" && r.Text(i-1) != "def" && r.Text(i-1) != "class":
			r.pythonCall(&names, receiver, name, i)
		}
	})
	return names
}

// noteImports records what the names that an import statement binds stand for.
func (r *reader) noteImports(i int) {
	module := ""
	if r.Text(i-2) == "from" {
		module = r.Text(i-1) + "."
	}
	for i++; i < r.Len() && (r.Text(i) != "\n" || r.enclosing(i) >= 0) && r.Text(i) != ";" && r.spend(1); i++ {
		if original := module + r.Text(i); r.Text(i+1) == "as" {
			i += 2
			r.aliases[r.Text(i)] = original
		} else if r.IsName(i) && module != "" {
			r.aliases[r.Text(i)] = original
		}
	}
}

// qualified gives a name and what stands before its dot, whatever the file has imported them as.
func (r *reader) qualified(i int) (receiver, name string) {
	if r.Text(i-1) == "." {
		return cmp.Or(r.aliases[r.Text(i-2)], r.Text(i-2)), r.Text(i)
	} else if module, member, ok := strings.Cut(r.aliases[r.Text(i)], "."); ok {
		return module, member
	}
	return "", r.Text(i)
}

// searchPath reads what follows sys.path.
func (r *reader) searchPath(i int) (found []Name) {
	var values []string
	if r.Text(i) == "[" {
		i = r.end(i) + 1
	}
	switch method := r.Text(i + 1); {
	case r.Text(i) == "." && (method == "insert" || method == "append" || method == "extend"):
		values = r.values(i + 2)
		values = values[max(0, len(values)-1):]
	case r.Text(i) == "+" && method == "=":
		values = []string{r.value(i + 2)}
	case r.Text(i) == "=" && method == "[":
		values = r.values(i + 1)
	case r.Text(i) == "=" && method != "=":
		values = []string{r.value(i + 1)}
	}
	for _, path := range flatten(values...) {
		found = append(found, Name{path, r.Line(i)})
	}
	return found
}

func (r *reader) pythonCall(names *Names, receiver, name string, i int) {
	argument := func(n int) Name { return Name{append(r.values(i+1), unknown, unknown)[n], r.Line(i)} }
	start := func(command Command) {
		command.Folder, command.Assigns, command.Line = r.option(i+1, "cwd"), r.environment(i+1, "env"), r.Line(i)
		names.Starts = append(names.Starts, command)
	}
	switch {
	case name == "import_module" || name == "__import__" || name == "run_module":
		names.Modules = append(names.Modules, argument(0))
	case receiver == "uvicorn" && (name == "run" || name == "Config"):
		if module, _, named := strings.Cut(cmp.Or(r.option(i+1, "app"), argument(0).Value), ":"); named {
			names.Modules = append(names.Modules, Name{module, r.Line(i)})
		}
	case name == "addsitedir":
		names.SearchPath = append(names.SearchPath, argument(0))
	case name == "run_path" || name == "execfile":
		start(Command{Words: []string{"python", argument(0).Value}})
	case name == "spec_from_file_location" || name == "SourceFileLoader" || name == "load_source":
		start(Command{Words: []string{"python", argument(1).Value}})
	case (name == "exec" || name == "eval") && (receiver == "" || receiver == "builtins"):
		r.evaluates(names, i+2, r.Line(i))
	case name == "CDLL" || name == "PyDLL" || name == "LoadLibrary":
		if r.Text(i+2) != "None" { // the process itself
			names.Scripts = append(names.Scripts, argument(0))
		}
	case receiver == "pty" && name == "spawn":
		start(Command{Words: flatten(argument(0).Value)})
	case receiver == "os" && strings.HasPrefix(name, "spawn"): // a mode, the program, and its name for itself
		words := append(flatten(r.values(i+1)...), unknown, unknown, unknown)
		start(Command{Words: append([]string{words[1]}, words[3:max(3, len(words)-3)]...)})
	case receiver == "os" && (strings.HasPrefix(name, "execv") || strings.HasPrefix(name, "posix_spawn")):
		words := flatten(argument(1).Value)
		start(Command{Words: append([]string{argument(0).Value}, words[min(1, len(words)):]...)})
	case receiver == "os" && strings.HasPrefix(name, "execl"):
		words := flatten(r.values(i + 1)...)
		start(Command{Words: append([]string{argument(0).Value}, words[min(2, len(words)):]...)})
	case name == "create_subprocess_exec":
		start(Command{Words: flatten(r.values(i + 1)...)})
	case receiver == "subprocess" && slices.Contains([]string{"run", "call", "getoutput", "getstatusoutput"}, name),
		receiver == "os" && (name == "system" || name == "popen"),
		slices.Contains([]string{"Popen", "check_call", "check_output", "create_subprocess_shell"}, name),
		name == "run" && receiver == "" && r.Text(i+2) == "[":
		if first := cmp.Or(r.option(i+1, "args"), argument(0).Value); strings.HasPrefix(first, listBreak) {
			start(Command{Words: flatten(first)})
		} else {
			start(Command{Text: first})
		}
	}
}
