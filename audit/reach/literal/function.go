package literal

import (
	"slices"
	"sort"
	"strings"
)

// function is one with a name, by which its callers in the same file are found. Its numbers are tokens.
type function struct {
	name, body, end int
	parameters      []int
	outer           *function
	isMethod        bool
	// isOpen says that it may also be called from elsewhere, with anything.
	isOpen bool
}

// findFunctions lists them in the order in which their bodies start.
func (r *reader) findFunctions() {
	var around *function
	var indents []int
	indent, isScript := 0, false
	for i := 0; i < r.Len(); i = r.Next(i) {
		if r.python && r.Text(i-1) == "\n" && r.Text(i) != "\n" && r.inBracket[i] == 0 {
			for indent = r.Gap(i); around != nil && indents[len(indents)-1] >= indent; around = around.outer {
				around.end, indents = i, indents[:len(indents)-1]
			}
		}
		for around != nil && around.end <= i {
			around = around.outer
		}
		isScript = isScript || r.IsString(i) && r.Meaning(i) == "__main__"
		if !r.IsName(i) {
			continue
		}
		r.uses[r.Text(i)] = append(r.uses[r.Text(i)], i)
		if fn := r.functionAt(i); fn != nil {
			fn.outer, around, r.functions = around, fn, append(r.functions, fn)
			indents = append(indents, indent)
		}
	}
	for _, fn := range r.functions {
		fn.isOpen = fn.isOpen && !isScript // any module may import a function, but hardly from a script
	}
	slices.SortStableFunc(r.functions, func(a, b *function) int { return a.body - b.body })
}

// functionAt reads the function that a token names, if this is where it is defined.
func (r *reader) functionAt(name int) *function {
	if r.python {
		if r.Text(name-1) != "def" || r.Text(name+1) != "(" {
			return nil
		}
		fn := &function{name: name, body: r.end(name + 1), end: r.Len(), parameters: r.items(name + 1), isOpen: r.Text(name)[0] != '_'}
		if first := r.Text(name + 2); first == "self" || first == "cls" {
			fn.isMethod, fn.parameters = true, fn.parameters[1:]
		}
		return fn
	}
	open, isAssigned := name+1, r.Text(name+1) == "="
	if isAssigned {
		for open++; r.Text(open) == "async" || r.Text(open) == "function"; {
			open++
		}
	}
	fn := &function{name: name, body: r.end(open) + 1, isOpen: slices.Contains([]string{r.Text(name - 2), r.Text(name - 3)}, "export")}
	if r.Text(open) != "(" && !(isAssigned && r.IsName(open)) ||
		slices.Contains([]string{"if", "for", "while", "switch", "catch", "function", "async", "await"}, r.Text(name)) {
		return nil
	}
	isArrow := func(i int) bool { return r.Text(i) == "=" && r.Text(i+1) == ">" }
	if r.Text(fn.body) == ":" { // the type of its result
		for fn.body++; r.IsName(fn.body) || slices.Contains([]string{"<", ">", "|", "[", "."}, r.Text(fn.body)) && r.spend(1); {
			fn.body = r.after(fn.body)
		}
	}
	switch {
	case isAssigned && isArrow(fn.body):
		fn.end = r.expression(fn.body+2, func(int) {})
	case r.Text(fn.body) == "{" && r.Text(open) == "(":
		fn.end, fn.isMethod = r.end(fn.body), !isAssigned && r.Text(name-1) != "function"
	default:
		return nil
	}
	if fn.parameters = []int{open}; r.Text(open) == "(" {
		fn.parameters = r.items(open)
	}
	return fn
}

// functionAround is the innermost whose body holds a token, or nil.
func (r *reader) functionAround(i int) *function {
	next := sort.Search(len(r.functions), func(n int) bool { return r.functions[n].body > i })
	if next == 0 {
		return nil
	}
	fn := r.functions[next-1]
	for fn != nil && fn.end <= i && r.spend(1) {
		fn = fn.outer
	}
	return fn
}

// caller chooses one of a function's calls, and gives the bracket of its arguments. It is -1 for a call that is not seen here.
func (r *reader) caller(fn *function) int {
	var calls []int
	isOpen := fn.isOpen
	for _, i := range r.uses[r.Text(fn.name)] {
		isMember := r.Text(i-1) == "."
		switch {
		case !r.spend(1):
			return -1
		case i == fn.name || isMember != fn.isMethod || r.Text(i-2) == "subprocess":
		case r.Text(i+1) == "(" && (!isMember || slices.Contains([]string{"this", "self", "cls"}, r.Text(i-2))):
			calls = append(calls, i+1)
		default:
			isOpen = true
		}
	}
	if isOpen {
		calls = append(calls, -1)
	}
	if taken := r.choose(fn.name, len(calls)); taken >= 0 {
		return calls[taken]
	}
	return -1
}

// argument is the value of a function's nth parameter.
func (r *reader) argument(fn *function, n int) string {
	name, call := r.pastSpread(fn.parameters[n]), r.caller(fn)
	if call >= 0 {
		given := r.items(call)
		if r.python {
			if value := r.option(call, r.Text(name)); value != "" {
				return value
			}
			given = slices.DeleteFunc(given, func(i int) bool { return r.Text(i+1) == "=" && r.Text(i+2) != "=" })
		}
		switch given = given[min(n, len(given)):]; {
		case name > fn.parameters[n]:
			var rest strings.Builder
			for _, i := range given {
				rest.WriteString(listBreak + r.value(i))
			}
			return listBreak + rest.String()
		case len(given) > 0:
			return r.value(given[0])
		}
	}
	for _, sign := range []int{name + 1, name + 3} { // its default, which may follow a type
		if r.Text(sign) == "=" && r.Text(sign+1) != ">" && (sign == name+1 || r.Text(name+1) == ":") {
			return r.value(sign + 1)
		}
	}
	return unknown
}

func (r *reader) pastSpread(i int) int {
	if r.Text(i) == "..." || r.Text(i) == "*" {
		return i + 1
	}
	return i
}
