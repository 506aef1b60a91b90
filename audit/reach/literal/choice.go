package literal

import "slices"

// mostReadings bounds how often one place in the code is read, each time with other choices.
const mostReadings = 256

// choice is a point at which a value depends on the run: a condition, the round of a loop, or the caller of a function.
type choice struct{ at, taken, count int }

// choose gives one of count alternatives at a token, the same throughout one reading. It is -1 if there are too many readings.
func (r *reader) choose(at, count int) int {
	switch i := slices.IndexFunc(r.choices, func(c choice) bool { return c.at == at && c.count == count }); {
	case count == 1:
		return 0
	case r.readings > mostReadings || count == 0 || !r.spend(len(r.choices)):
		return -1
	case i >= 0:
		return r.choices[i].taken
	}
	r.choices = append(r.choices, choice{at: at, count: count})
	return 0
}

// eachChoice calls read once for every combination of the choices that it comes to. Past the bound, they are unknown.
func (r *reader) eachChoice(read func()) {
	for r.readings = 1; ; r.readings++ {
		if read(); len(r.choices) == 0 {
			return
		}
		r.known = map[int]string{}
		last := len(r.choices) - 1
		for last >= 0 && r.choices[last].taken+1 == r.choices[last].count {
			last--
		}
		if last < 0 || r.work <= 0 || r.readings > mostReadings {
			r.choices = nil
			return
		}
		r.choices = r.choices[:last+1]
		r.choices[last].taken++
	}
}

// branch gives the start of one result of a conditional expression that starts at a token, or -1 for none of them.
// Anything else is its own result.
func (r *reader) branch(start int) int {
	var results []int
	depth := 0
	r.expression(start, func(i int) {
		switch text := r.Text(i); {
		case len(results) == 2:
		case r.python && text == "else":
			results = []int{start, i + 1}
		case !r.python && r.isCondition(i):
			if depth++; depth == 1 {
				results = []int{i + 1}
			}
		case text == ":":
			if depth--; depth == 0 {
				results = append(results, i+1)
			}
		}
	})
	if len(results) < 2 {
		return start
	}
	if taken := r.choose(results[1]-1, 2); taken >= 0 {
		return results[taken]
	}
	return -1
}

func (r *reader) isCondition(i int) bool {
	return r.Text(i) == "?" && r.Text(i-1) != "?" && r.Text(i+1) != "?"
}

// expression visits the tokens of the expression at start that are in no bracket, and gives the token after it.
func (r *reader) expression(start int, visit func(i int)) int {
	i, conditions, afterOperand := start, 0, false
	for ; i < r.Len() && r.spend(1); i = r.after(i) {
		text := r.Text(i)
		isWord := r.IsName(i) || r.IsString(i)
		if r.isCondition(i) {
			conditions++
		} else if text == ":" {
			conditions--
		}
		if conditions < 0 || text == "\n" && i > start && r.inBracket[i] == 0 || slices.Contains([]byte(",;)]}"), text[0]) ||
			!r.python && afterOperand && isWord && r.Line(i) > r.Line(i-1) { // a statement with no semicolon ends here
			break
		}
		visit(i)
		afterOperand = isWord || r.end(i) > i
	}
	return i
}
