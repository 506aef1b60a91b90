package literal

import (
	"slices"
	"strings"
	"sync"
)

// evaluates records where the code comes from that the expression at a token gives to eval or the like.
func (r *reader) evaluates(names *Names, at, line int) {
	known := r.known
	r.known, r.read = map[int]string{}, &[]string{}
	code, files := r.value(at), *r.read
	r.known, r.read = known, nil
	for _, file := range files {
		if file != unknown {
			names.Evaluated, names.Pasted = append(names.Evaluated, Name{file, line}), append(names.Pasted, Name{file, line})
		}
	}
	// Code that is written out is locked with its file, unless it loads more. A variable can be bound in ways that are not read.
	if slices.Contains(files, unknown) || len(files) == 0 && !r.IsString(at) ||
		mentions([]byte(code), unknown, "import", "require", "eval", "exec", "Function") {
		names.Evaluated = append(names.Evaluated, Name{unknown, line})
	}
}

// readsFile is the value of a call that reads a file. Inside evaluates, it notes the file and gives no text.
func (r *reader) readsFile(path func() string) string {
	if r.read == nil {
		return unknown
	}
	file := path()
	*r.read = append(*r.read, file)
	return " "
}

// evaluatingWords has one word of each way in which JavaScript runs text or a file that it does not import.
var evaluatingWords = sync.OnceValue(func() *Words {
	return NewWords("eval", "Function(", "Function (", "Function.call(", "Function.apply(", "= Function", "=Function", "AsyncFunction",
		"vm", "_compile", "new Worker", "dlopen")
})

// vmFunctions are those of Node that take code first.
var vmFunctions = []string{
	"runInThisContext", "runInNewContext", "runInContext", "compileFunction", "Script", "SourceTextModule", "_compile",
}

// javaScriptEvaluation reads eval, Function, the vm module, a worker and a native library.
func (r *reader) javaScriptEvaluation(names *Names, i int) {
	name, open := r.Text(i), i+1
	isBuiltIn := name == "eval" || name == "Function" || name == "AsyncFunction"
	if isBuiltIn && !r.isGlobal(i) || !isBuiltIn && name != "Worker" && name != "dlopen" && !slices.Contains(vmFunctions, name) {
		return
	}
	if r.Text(open) == "?." || r.Text(open) == ")" && r.Text(i-1) == "," { // as in (0, eval)(code)
		open++
	}
	if r.Text(open) != "(" {
		if r.isHandedOn(i) {
			names.Evaluated = append(names.Evaluated, Name{unknown, r.Line(i)})
		}
		return
	}
	arguments := r.items(open)
	switch {
	case len(arguments) == 0 || r.isDefinition(i, open):
	case name == "dlopen":
		if r.Text(i-2) == "process" { // it takes a module first, where Bun's and Deno's take the library
			arguments = arguments[min(1, len(arguments)-1):]
		}
		names.Scripts = append(names.Scripts, Name{r.value(arguments[0]), r.Line(i)})
	case name == "Worker" && r.optionAt(open, "eval") < 0:
		// A queue's worker is given a function.
		if r.Text(i-1) == "new" && (len(arguments) == 1 || r.Text(arguments[1]) == "{") {
			names.Evaluated = append(names.Evaluated, Name{r.value(arguments[0]), r.Line(i)})
		}
	case isBuiltIn && name != "eval":
		r.evaluates(names, arguments[len(arguments)-1], r.Line(i))
	case !strings.HasPrefix(name, "runIn") || !r.isScriptObject(i-2):
		r.evaluates(names, arguments[0], r.Line(i))
	}
}

func (r *reader) isGlobal(i int) bool {
	return r.Text(i-1) != "." && r.Text(i-1) != "?." || slices.Contains([]string{"globalThis", "global", "window", "self"}, r.Text(i-2))
}

// isHandedOn reports whether a function that evaluates code gets another name, under which it is not recognised.
func (r *reader) isHandedOn(i int) bool {
	switch name, before, next := r.Text(i), r.Text(i-1), r.Text(i+1); {
	case name == "Worker" || name == "dlopen":
		return false
	case next == ".":
		return (r.Text(i+2) == "call" || r.Text(i+2) == "apply") && r.Text(i+3) == "("
	case before == "=" && r.Text(i-2) != "=" && r.Text(i-2) != "!" && r.Text(i-3) != "type", name == "eval" && before == "(":
		return true
	case name == "eval" || name == "Function" || name == "AsyncFunction":
		return false
	default:
		return next == "as" || next == ":" && r.Text(r.end(max(0, r.enclosing(i)))+1) == "=" || before == "." && r.Text(i-3) == "="
	}
}

// isDefinition tells a function or a method of that name from a call.
func (r *reader) isDefinition(name, open int) bool {
	body := r.end(open) + 1
	return r.Text(name-1) == "function" || r.Text(body) == "{" && r.Line(body) == r.Line(body-1) || r.IsName(open+1) && r.Text(open+2) == ":"
}

// isScriptObject holds for a vm.Script, whose methods take a context and no code.
func (r *reader) isScriptObject(i int) bool {
	if r.Text(i+1) != "." {
		return false
	} else if r.Text(i) == ")" {
		return i > 0 && r.Text(r.enclosing(i-1)-1) == "Script"
	}
	return slices.ContainsFunc(r.assigned[r.Text(i)], func(at int) bool { return r.spend(1) && r.Text(at) == "new" })
}
