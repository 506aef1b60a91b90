package literal

import (
	"slices"
	"strings"

	"integrity/scan/capability"
)

// PythonSyntaxError gives the line from which a file's statements cannot be told apart, or 0: that of a string or a bracket that is
// not closed, or of a block with no colon. Imports may be missed after it. Other errors hide none.
func PythonSyntaxError(source []byte) (line int) {
	tokens := capability.PythonTokens(source)
	var open []int
	block := -1
	for i := 0; i < tokens.Len(); i = tokens.Next(i) {
		switch text, last := tokens.Text(i), len(open)-1; {
		case tokens.IsString(i):
			quote := text[:1]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
				quote = triple
			}
			if !strings.HasSuffix(text[len(quote):], quote) {
				return tokens.Line(i)
			}
		case text == "(" || text == "[" || text == "{":
			open = append(open, i)
		case text == ")" || text == "]" || text == "}":
			if last < 0 || !slices.Contains([]string{"()", "[]", "{}"}, tokens.Text(open[last])+text) {
				return tokens.Line(i)
			}
			open = open[:last]
		case last >= 0:
		case text == ":":
			block = -1
		case text == "\n" && block >= 0:
			return tokens.Line(block)
		case (i == 0 || tokens.Text(i-1) == "\n") &&
			slices.Contains([]string{"def", "class", "if", "elif", "else", "for", "while", "try", "except", "finally", "with"}, text):
			block = i
		}
	}
	if len(open) > 0 {
		return tokens.Line(open[0])
	}
	return 0
}
