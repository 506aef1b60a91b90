package capability

// Tokens is a file of code, split as Of splits it. An index outside the file gives no token.
type Tokens struct{ c *collector }

// JavaScriptTokens splits JavaScript or TypeScript. A template that computes is several tokens: "`a${", x, "}b`".
func JavaScriptTokens(source []byte, hasJSX bool) Tokens {
	c := &collector{source: string(source), hasJSX: hasJSX}
	c.lexJavaScript()
	return Tokens{c}
}

// PythonTokens splits Python. The end of a line is a token, and the fields of an f-string follow the string.
func PythonTokens(source []byte) Tokens {
	c := &collector{source: string(source)}
	c.lexPython(0, len(c.source))
	return Tokens{c}
}

// Len is the number of tokens.
func (t Tokens) Len() int { return len(t.c.tokens) }

// Text is a token as written.
func (t Tokens) Text(i int) string { return t.c.text(i) }

// Meaning is a name, or a string without its quotes, with escapes resolved.
func (t Tokens) Meaning(i int) string { return t.c.meaning(i) }

// IsName holds for an identifier or a keyword.
func (t Tokens) IsName(i int) bool { return t.c.kind(i) == name }

// IsString holds for a string, and for a template with nothing computed.
func (t Tokens) IsString(i int) bool { return t.c.kind(i) == literal }

// OpensField holds for the part of a template that ends in "${".
func (t Tokens) OpensField(i int) bool { return t.c.kind(i) == template }

// Line is where a token of the file starts.
func (t Tokens) Line(i int) int { return t.c.line(int(t.c.tokens[i].start)) }

// Next is the token after one, past the fields of an f-string.
func (t Tokens) Next(i int) int {
	next := i + 1
	for next < t.Len() && t.c.tokens[next].start < t.c.tokens[i].end {
		next++
	}
	return next
}

// Gap is the number of bytes between a token and the one before it: at the start of a line of Python, its indentation.
func (t Tokens) Gap(i int) int {
	if i == 0 {
		return 0
	}
	return int(t.c.tokens[i].start - t.c.tokens[i-1].end)
}
