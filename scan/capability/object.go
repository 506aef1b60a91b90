package capability

import (
	"slices"
	"strings"
)

// object follows what is done with a known object, whose expression is the tokens from first to last.
func (c *collector) object(object string, first, last int, aliases map[string]string) {
	next := last + 1
	if c.text(next) == "as" && c.text(next+2) == ")" { // (Bun as any).spawn
		first, next = first-1, next+3
	}
	if c.text(next) == "?." && c.text(next+1) == "[" {
		next++
	}
	switch local := c.assignedTo(first); {
	case object == "$" && c.runsShell(last):
		c.useAt(Process, last)
	case c.isDot(next):
		c.member(object, first, next+1, next+1, aliases)
	case c.text(next) == "[" && c.kind(next+1) == literal && c.text(next+2) == "]":
		c.member(object, first, next+1, next+2, aliases)
	case c.text(next) == "[":
		if slices.Contains([]string{"Bun", "process"}, object) ||
			slices.Contains([]string{"globalThis", "global"}, object) && c.kind(next+1) == literal {
			c.useAt(DynamicCode, last) // a member whose name is computed could be any of them
		}
	case c.text(first-1) == "=" && c.text(first-2) == "}":
		c.bindings(object, first-2, aliases)
	case c.text(first-1) == "default", c.text(first-1) == "=" && c.text(first-2) == "exports", local >= 0 && c.text(local-2) == "export":
		c.handOn(object, last)
	case object == "Bun" && slices.Contains([]string{"(", ","}, c.text(first-1)) && slices.Contains([]string{")", ","}, c.text(next)) &&
		c.innermost(first) == "(" && c.text(first-2) != "if":
		c.handOn(object, last)
	case local >= 0 && c.text(next) != "(" && (object != "$" || c.text(local-1) == "const"):
		aliases[c.text(local)] = object
	}
}

// member follows the member that the token at i names, in an expression from first to last.
func (c *collector) member(object string, first, i, last int, aliases map[string]string) {
	c.useAt(members(object).find(c.meaning(i)), i)
	if inner := innerObject(object, c.meaning(i)); inner != "" && last-first < longestList {
		c.object(inner, first, last, aliases)
	}
}

// innerObject returns the known object that a member of another is, or "".
func innerObject(object, member string) string {
	switch {
	case slices.Contains(globalObjects, object) && slices.Contains([]string{"Bun", "process", "Deno"}, member):
		return member
	case member == "default" && slices.Contains([]string{"Bun", "process"}, object):
		return object
	}
	return ""
}

// handOn notes an object that leaves the file or the function whole, and so cannot be followed to its use.
func (c *collector) handOn(object string, i int) {
	switch object {
	case "Bun":
		for _, capability := range []string{Environment, Filesystem, Network, Process} {
			c.useAt(capability, i)
		}
	case "process":
		c.useAt(Environment, i)
	}
}

// runsShell reports whether the shell whose expression ends at i is given a command or set up for one.
func (c *collector) runsShell(i int) bool {
	return strings.HasPrefix(c.text(i+1), "`") ||
		c.isDot(i+1) && slices.Contains([]string{"cwd", "env", "nothrow", "throws"}, c.text(i+2)) && c.text(i+3) == "("
}

// assignedTo returns the token of the variable that takes the expression which starts at first, or -1.
func (c *collector) assignedTo(first int) int {
	local := first - 2
	if c.text(first-1) != "=" || c.kind(local) != name {
		return -1
	}
	if c.text(local-1) == "typeof" {
		local--
	}
	if c.text(local-1) == ":" && slices.Contains([]string{"const", "let", "var"}, c.text(local-3)) { // const b: any =
		local -= 2
	}
	if c.isDot(local - 1) {
		return -1
	}
	return local
}

// isRenamed reports whether the name at i is itself given to a variable.
func (c *collector) isRenamed(i int) bool {
	return c.assignedTo(i) >= 0 && c.text(c.assignedTo(i)-1) != "type" && !c.isDot(i+1) && !slices.Contains([]string{"(", "["}, c.text(i+1))
}

// followsCreateRequire reports whether the specifier at i is in createRequire(...)("specifier").
func (c *collector) followsCreateRequire(i int) bool {
	const longestArgument = 10
	for j := i - 3; j > i-longestArgument; j-- {
		if c.text(j) == "createRequire" {
			return true
		}
	}
	return false
}

// bindings reads the pattern or the import list that closes at end, and returns where it opens.
func (c *collector) bindings(object string, end int, aliases map[string]string) int {
	depth, innerEnd := 0, 0
	for i := end - 1; i > max(0, end-longestList); i-- {
		switch text := c.text(i); {
		case text == "}":
			if depth++; depth == 1 {
				innerEnd = i
			}
		case text == "{":
			if depth--; depth < 0 {
				return i
			}
		case depth > 0:
		case c.text(i-1) == "..." || c.text(i-1) == "." && c.text(i-2) == ".":
			aliases[text] = object
		case c.text(i-1) == "{" || c.text(i-1) == ",":
			c.useAt(members(object).find(c.meaning(i)), i)
			switch inner := innerObject(object, c.meaning(i)); {
			case inner == "" || !slices.Contains([]string{":", "as"}, c.text(i+1)):
			case c.text(i+2) != "{":
				aliases[c.text(i+2)] = inner
			case inner != object && innerEnd > i:
				c.bindings(inner, innerEnd, aliases)
			}
		}
	}
	return 0
}
