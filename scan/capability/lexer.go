package capability

import (
	"slices"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	none     tokenKind = iota
	name               // an identifier or a keyword
	literal            // a string, or a template with nothing computed, with its quotes
	template           // the start of a template that computes
	value              // a number, a regular expression, the end of a template
	mark               // punctuation
)

type token struct {
	start, end int32
	kind       tokenKind
}

func (c *collector) kind(i int) tokenKind {
	if i < 0 || i >= len(c.tokens) {
		return none
	}
	return c.tokens[i].kind
}

// text is the token as written, or empty outside the file.
func (c *collector) text(i int) string {
	if c.kind(i) == none {
		return ""
	}
	return c.source[c.tokens[i].start:c.tokens[i].end]
}

// meaning is a name or a string with its escapes resolved.
func (c *collector) meaning(i int) string {
	text := c.text(i)
	if c.kind(i) == literal {
		text = strings.TrimSuffix(text[1:], text[:1])
	}
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, _, tail, err := strconv.UnquoteChar(text, 0)
		if digits, ok := strings.CutPrefix(text, `\u{`); ok {
			digits, tail, _ = strings.Cut(digits, "}")
			var code int64
			code, err = strconv.ParseInt(digits, 16, 32)
			r = rune(code)
		}
		if err != nil {
			text = text[1:] // an unknown escape stands for its letter
			continue
		}
		out.WriteRune(r)
		text = tail
	}
	return out.String()
}

func (c *collector) emit(kind tokenKind, start, end int) int {
	end = min(end, len(c.source))
	if count := len(c.tokens); count == cap(c.tokens) {
		// Room for the rest at the density so far: growing by quarters would leave several times the memory behind.
		c.tokens = slices.Grow(c.tokens, int(int64(count)*int64(len(c.source)-end)/int64(max(end, 1)))+count/16+1)
	}
	c.tokens = append(c.tokens, token{int32(start), int32(end), kind})
	return end
}

func isNameByte(b byte) bool {
	return b|0x20-'a' < 26 || b-'0' < 10 || b == '_' || b == '$' || b == '\\'
}

// lexJavaScript splits JavaScript or TypeScript into tokens. It never fails: a
// string that JSX text seems to open ends with its line.
func (c *collector) lexJavaScript() {
	s := c.source
	c.tokens = make([]token, 0, len(s)/6)
	var open []byte // the brackets that are open; '$' for a template's, 'h' for an if's or a loop's
	closedHead, noRegexpUntil := false, 0
	for i := 0; i < len(s); {
		b := s[i]
		switch {
		case b <= ' ' || b >= 0x80:
			i++
		case b-'0' < 10:
			i = c.emit(value, i, nameEnd(s, i))
		case isNameByte(b):
			i = c.emit(name, i, nameEnd(s, i))
		case c.hasJSX && c.isJSXText(i):
			i = c.emit(value, i, i+2)
		case b == '"' || b == '\'':
			i = c.emit(literal, i, stringEnd(s, i+1, s[i:i+1]))
		case b == '`', b == '}' && len(open) > 0 && open[len(open)-1] == '$':
			i, open = c.lexTemplate(i, open)
		case strings.HasPrefix(s[i:], "//"), i == 0 && strings.HasPrefix(s, "#!"):
			i = lineEnd(s, i)
		case strings.HasPrefix(s[i:], "/*"):
			_, rest, _ := strings.Cut(s[i+2:], "*/")
			i = len(s) - len(rest)
		case b == '/' && i >= noRegexpUntil && c.expectsValue(closedHead):
			if end, ok := regexpEnd(s, i+1); ok {
				i = c.emit(value, i, end)
			} else {
				noRegexpUntil = end
			}
		case strings.HasPrefix(s[i:], "..."):
			i = c.emit(mark, i, i+3)
		case strings.HasPrefix(s[i:], "?."), strings.HasPrefix(s[i:], "++"), strings.HasPrefix(s[i:], "--"):
			i = c.emit(mark, i, i+2)
		default:
			switch last := c.text(len(c.tokens) - 1); {
			case b == '(' && (last == "if" || last == "while" || last == "for" || last == "with"):
				open = append(open, 'h')
			case b == '(' || b == '{':
				open = append(open, b)
			case (b == ')' || b == '}') && len(open) > 0 && open[len(open)-1] != '$':
				closedHead, open = open[len(open)-1] == 'h', open[:len(open)-1]
			}
			i = c.emit(mark, i, i+1)
		}
	}
}

// isJSXText reports whether what is at i is an apostrophe in a word or the slashes of an address, as no code has them.
func (c *collector) isJSXText(i int) bool {
	last := len(c.tokens) - 1
	if last < 0 || int(c.tokens[last].end) != i {
		return false
	}
	if strings.HasPrefix(c.source[i:], "//") {
		return c.text(last) == ":" && slices.Contains([]string{"http", "https"}, c.text(last-1))
	}
	return c.source[i] == '\'' && c.kind(last) == name && i+1 < len(c.source) && isNameByte(c.source[i+1]) &&
		!slices.Contains(operatorWords, c.text(last)) &&
		!slices.Contains([]string{"from", "import", "default", "as", "extends"}, c.text(last))
}

// operatorWords are the keywords that a value follows.
var operatorWords = []string{
	"return", "typeof", "case", "in", "of", "void", "delete", "throw", "new", "else", "do", "yield", "await", "instanceof",
}

// lexTemplate reads from a backtick, or from the brace that ends a substitution, to the next of either.
func (c *collector) lexTemplate(start int, open []byte) (int, []byte) {
	s, kind := c.source, literal
	if s[start] == '}' {
		open, kind = open[:len(open)-1], value
	}
	i := start + 1
	for ; i < len(s) && s[i] != '`'; i++ {
		if s[i] == '\\' {
			i++
		} else if s[i] == '$' && strings.HasPrefix(s[i:], "${") {
			return c.emit(template, start, i+2), append(open, '$')
		}
	}
	return c.emit(kind, start, i+1), open
}

// expectsValue reports whether a slash here starts a regular expression and not a division.
func (c *collector) expectsValue(closedHead bool) bool {
	last := len(c.tokens) - 1
	switch text := c.text(last); c.kind(last) {
	case name:
		return c.text(last-1) != "." && slices.Contains(operatorWords, text)
	case mark:
		if text == "!" && c.tokens[last].start > 0 && isNameByte(c.source[c.tokens[last].start-1]) {
			return c.text(last-1) == "return" // else TypeScript's non-null mark
		}
		return text == ")" && closedHead || !slices.Contains([]string{")", "]", "++", "--", "<"}, text)
	case literal, value:
		return false
	default:
		return true
	}
}

func nameEnd(s string, i int) int {
	for ; i < len(s) && isNameByte(s[i]); i++ {
		if s[i] == '\\' && strings.HasPrefix(s[i:], `\u{`) {
			const longestEscape = 12
			i += max(0, strings.IndexByte(s[i:min(len(s), i+longestEscape)], '}'))
		}
	}
	return i
}

// stringEnd returns the offset after the closing quote. A one-character quote does not cross a line.
func stringEnd(s string, i int, quote string) int {
	for ; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			if i++; strings.HasPrefix(s[i:], "\r\n") {
				i++
			}
		case s[i] == quote[0] && strings.HasPrefix(s[i:], quote):
			return i + len(quote)
		case s[i] == '\n' && len(quote) == 1:
			return i
		}
	}
	return len(s)
}

// lineEnd knows every line end of JavaScript, since code can hide behind the odd ones.
func lineEnd(s string, i int) int {
	for ; i < len(s); i++ {
		if b := s[i]; b == '\n' || b == '\r' || b == 0xe2 && (strings.HasPrefix(s[i:], "\u2028") || strings.HasPrefix(s[i:], "\u2029")) {
			break
		}
	}
	return i
}

func regexpEnd(s string, i int) (end int, ok bool) {
	for inClass := false; i < len(s) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = s[i] == '['
		case '/':
			if !inClass {
				return nameEnd(s, i+1), true
			}
		}
	}
	return i, false
}
