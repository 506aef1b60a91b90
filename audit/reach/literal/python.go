package literal

import (
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/capability"
)

// Python reads a Python file.
func Python(file, top tree.Place, source []byte) (names Names) {
	if !mentions(source, "subprocess", "system", "popen", "sys.path", "addsitedir", "import_module", "__import__", "runpy", "spec_from_file",
		"execv", "exec(") {
		return names
	}
	r := newReader(capability.PythonTokens(source), PathOf(file), PathOf(top), true)
	r.each(&names, func(i int) {
		name, receiver := r.Text(i), ""
		if r.Text(i-1) == "." {
			receiver = r.Text(i - 2)
		}
		if name == "path" && receiver == "sys" {
			names.SearchPath = append(names.SearchPath, r.searchPath(i+1)...)
		} else if r.Text(i+1) == "(" && r.Text(i-1) != "def" {
			r.pythonCall(&names, receiver, i)
		}
	})
	return names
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

func (r *reader) pythonCall(names *Names, receiver string, i int) {
	argument := func(n int) Name { return Name{append(r.values(i+1), unknown, unknown)[n], r.Line(i)} }
	start := func(command Command) {
		command.Folder, command.Line = r.option(i+1, "cwd"), r.Line(i)
		names.Starts = append(names.Starts, command)
	}
	switch name := r.Text(i); {
	case name == "import_module" || name == "__import__" || name == "run_module":
		names.Modules = append(names.Modules, argument(0))
	case name == "addsitedir":
		names.SearchPath = append(names.SearchPath, argument(0))
	case name == "run_path":
		start(Command{Words: []string{"python", argument(0).Value}})
	case name == "spec_from_file_location":
		start(Command{Words: []string{"python", argument(1).Value}})
	case name == "exec" && receiver == "":
		names.Modules = append(names.Modules, Name{unknown, r.Line(i)})
	case receiver == "os" && strings.HasPrefix(name, "execv"):
		words := flatten(argument(1).Value)
		start(Command{Words: append([]string{argument(0).Value}, words[min(1, len(words)):]...)})
	case name == "create_subprocess_exec":
		start(Command{Words: flatten(r.values(i + 1)...)})
	case receiver == "subprocess" || receiver == "os" && (name == "system" || name == "popen"),
		slices.Contains([]string{"Popen", "check_call", "check_output", "create_subprocess_shell"}, name),
		name == "run" && receiver == "" && r.Text(i+2) == "[":
		if first := argument(0).Value; strings.HasPrefix(first, listBreak) {
			start(Command{Words: flatten(first)})
		} else {
			start(Command{Text: first})
		}
	}
}
