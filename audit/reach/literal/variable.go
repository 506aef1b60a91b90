package literal

import (
	"slices"
	"strings"

	"integrity/scan/shell"
)

// noteAssignment records what the token at i, which is in the bracket at open, does to a variable.
func (r *reader) noteAssignment(i, open int) {
	name, into, value := i-1, r.assigned, i+1
	switch text, next := r.Text(i), r.Text(i+1); {
	case text == "=" && next != "=" && next != ">" && !(r.python && r.Text(open) == "("): // not a keyword argument
		if r.Text(name-1) == ":" && r.IsName(name-2) && r.Text(name-3) != "case" && (!r.python || name == 2 || r.Text(name-3) == "\n") {
			name -= 2 // it has a type
		}
	case text == "of" && r.Text(i-4) == "for", text == "in" && r.Text(i-2) == "for":
	case text == "as" && r.python && r.Text(i-1) == ")" && i > 1 && r.Text(r.enclosing(i-2)-2) == "with": // with open(path) as file
		name, value = i+1, r.enclosing(i-2)-1
	case text == "+" && next == "=":
		into, value = r.appended, i+2
	case text == "." && r.Text(i+2) == "(" && (next == "push" || next == "append" || next == "extend"):
		into, value = r.appended, i+2
	default:
		return
	}
	if r.IsName(name) && r.Text(name-1) != "." {
		into[r.Text(name)] = append(into[r.Text(name)], value)
	}
}

// variable takes the last assignment before a use, or else the first after it, with what is appended since.
func (r *reader) variable(name string, use int) string {
	switch name {
	case "__file__", "__filename":
		return r.file
	case "__dirname":
		return shell.Dir(r.file)
	case "__name__", "__package__":
		return "."
	}
	assignments := r.assigned[name]
	before, _ := slices.BinarySearch(assignments, use)
	for fn := r.functionAround(use); fn != nil && (before == 0 || assignments[before-1] < fn.body) && r.spend(1); fn = fn.outer {
		if n := slices.IndexFunc(fn.parameters, func(i int) bool { return r.Text(r.pastSpread(i)) == name }); n >= 0 {
			return r.withAppended(r.argument(fn, n), name, fn.body, use)
		}
	}
	if len(assignments) == 0 {
		return unknown
	}
	last := max(0, before-1)
	value := r.assignedValue(assignments[last])
	if earlier := r.otherBranches(assignments[:last+1], value); len(earlier) > 0 {
		taken := r.choose(-assignments[last], len(earlier)+1)
		if taken < 0 {
			return unknown
		}
		value = append(earlier, value)[taken]
	}
	return r.withAppended(value, name, assignments[last], use)
}

// otherBranches gives the values that a variable may have kept, if its last assignment stands under a condition.
func (r *reader) otherBranches(assignments []int, value string) (earlier []string) {
	const most = 8
	for i := len(assignments) - 1; i > max(0, len(assignments)-1-most) && r.isConditional(assignments[i]-2); i-- {
		if r.functionAround(assignments[i-1]) != r.functionAround(assignments[i]) {
			break
		}
		// None, or what the user's own environment gives, is not the project's.
		if other := r.assignedValue(assignments[i-1]); other != unknown && !strings.Contains(value, other) {
			earlier = append(earlier, other)
		}
	}
	return earlier
}

// isConditional holds for a statement that comes first in a block or after a condition.
func (r *reader) isConditional(i int) bool {
	return slices.Contains([]string{")", "{", ":", "else"}, r.Text(i-1)) || r.Text(i-1) == "\n" && r.Text(i-2) == ":"
}

func (r *reader) assignedValue(at int) string {
	if _, done := r.known[at]; !done {
		r.known[at] = unknown // it may depend on itself
		if r.Text(at-1) == "=" || r.Text(at-1) == "with" {
			r.known[at] = r.value(at)
		} else {
			r.known[at] = r.loopItem(at)
		}
	}
	return r.known[at]
}

// loopItem gives one item of the list that a loop goes over, which is written there or has a name.
func (r *reader) loopItem(at int) string {
	list := at
	if assignments := r.assigned[r.Text(at)]; len(assignments) == 1 && len(r.appended[r.Text(at)]) == 0 && r.Text(at+1) != "." {
		list = assignments[0]
	}
	if r.Text(list) != "[" && r.Text(list) != "(" || !strings.HasPrefix(r.value(list), listBreak) {
		return unknown
	}
	items := r.items(list)
	if taken := r.choose(at-1, len(items)); taken >= 0 {
		return r.value(items[taken])
	}
	return unknown
}

// withAppended adds to a variable's value what is appended to it between two tokens.
func (r *reader) withAppended(value, name string, from, to int) string {
	first, _ := slices.BinarySearch(r.appended[name], from)
	for _, at := range r.appended[name][first:] {
		if value == unknown || len(value) > longest || at >= to || r.expression(at, func(int) {}) > to {
			break
		} else if r.Text(at-1) != "=" {
			value += listBreak + strings.Join(r.values(at), listBreak)
		} else if strings.HasPrefix(value, listBreak) {
			value += listBreak + r.value(at)
		} else {
			value += r.value(at)
		}
	}
	return value
}
