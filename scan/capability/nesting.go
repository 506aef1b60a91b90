package capability

// Nesting bounds how deep the syntax tree of JavaScript or TypeScript can be, without recursing: it is the most
// tokens that are ever pending, in the statement or list element at hand and in those around it.
func Nesting(source string, hasJSX bool) (deepest int) {
	c := collector{source: source, hasJSX: hasJSX}
	c.lexJavaScript()
	var outer []int // what was pending when each open bracket was met
	pending, floor := 0, 0
	for i, t := range c.tokens {
		text := c.text(i)
		switch {
		case t.kind == literal, t.kind == value && text[0] != '}':
		case text == "+" && c.kind(i-1) != mark: // sums are parsed in a loop, and generated code has long ones
		case text[0] == ')' || text[0] == ']' || text[0] == '}':
			if last := len(outer) - 1; last >= 0 {
				pending, floor, outer = floor, outer[last], outer[:last]
			}
		case text == "," || text == ";" && c.text(i+1) != "else" || c.startsStatement(i):
			pending = floor
		default:
			pending++
		}
		if t.kind == template || text == "(" || text == "[" || text == "{" {
			outer, floor = append(outer, floor), pending
		}
		deepest = max(deepest, pending)
	}
	return deepest
}

// startsStatement finds most of the statements that follow another without a semicolon.
func (c *collector) startsStatement(i int) bool {
	if c.kind(i) != name {
		return false
	}
	switch c.text(i) {
	case "else", "in", "instanceof", "as", "satisfies", "extends", "catch", "finally":
		return false
	case "const", "export":
		return c.kind(i-1) != mark || c.text(i-1) == ")" || c.text(i-1) == "]" || c.text(i-1) == "}"
	}
	return c.text(i-1) == "}" || c.kind(i-1) == literal || c.kind(i-1) == value
}
