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
			names.Evaluated = append(names.Evaluated, Name{file, line})
		}
	}
	// Code that is written out is locked with its file, unless it loads more.
	if slices.Contains(files, unknown) || mentions([]byte(code), unknown, "import", "require", "eval", "exec", "Function") {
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

// evaluatingWords has one word of each way in which JavaScript runs text as code.
var evaluatingWords = sync.OnceValue(func() *Words {
	return NewWords("eval", "Function(", "Function (", "AsyncFunction", "vm", "_compile")
})

// javaScriptEvaluation reads eval, Function, the vm module, and a worker that is given code.
func (r *reader) javaScriptEvaluation(names *Names, i int) {
	name, open := r.Text(i), i+1
	isGlobal := r.Text(i-1) != "." && r.Text(i-1) != "?." || slices.Contains([]string{"globalThis", "global", "window", "self"}, r.Text(i-2))
	switch {
	case name == "eval" && isGlobal && r.Text(open) == ")" && r.Text(i-1) == ",": // (0, eval)(code)
		open++
	case name == "eval" && isGlobal && (r.Text(i-1) == "=" || r.Text(i-1) == "(") && r.Text(open) != "(" && r.Text(open) != ".":
		names.Evaluated = append(names.Evaluated, Name{unknown, r.Line(i)}) // it is handed on
		return
	case name == "eval" || name == "Function" || name == "AsyncFunction":
		if !isGlobal {
			return
		}
	case name == "Worker" && r.Text(open) == "(" && r.optionAt(open, "eval") >= 0:
	case name == "Script" && r.Text(i-1) != "new" && r.Text(i-3) != "new", strings.HasPrefix(name, "runIn") && r.isScriptObject(i-2):
		return
	case !slices.Contains([]string{
		"runInThisContext", "runInNewContext", "runInContext", "compileFunction", "Script", "SourceTextModule", "_compile",
	}, name):
		return
	}
	if r.Text(open) != "(" || r.Text(i-1) == "function" || r.Text(r.end(open)+1) == "{" || r.IsName(open+1) && r.Text(open+2) == ":" {
		return // a definition
	}
	if arguments := r.items(open); len(arguments) > 0 && strings.HasSuffix(name, "Function") && name != "compileFunction" {
		r.evaluates(names, arguments[len(arguments)-1], r.Line(i))
	} else if len(arguments) > 0 {
		r.evaluates(names, arguments[0], r.Line(i))
	}
}

// isScriptObject holds for a vm.Script, whose methods take a context and no code.
func (r *reader) isScriptObject(i int) bool {
	if r.Text(i+1) != "." {
		return false
	} else if r.Text(i) == ")" {
		return r.Text(r.enclosing(i-1)-1) == "Script"
	}
	return slices.ContainsFunc(r.assigned[r.Text(i)], func(at int) bool { return r.spend(1) && r.Text(at) == "new" })
}
