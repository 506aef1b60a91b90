package imports

import (
	"bytes"

	"integrity/scan/capability"
)

// mostTokens is the largest file that is parsed whole. The parser takes some 200 bytes of memory for each token.
const mostTokens = 750_000

// distill cuts a file of more than mostTokens down to its import and export statements and its calls of import and require.
// Each stays on its line.
func distill(source []byte, hasJSX bool) []byte {
	if len(source) <= mostTokens {
		return source
	}
	tokens := capability.JavaScriptTokens(source, hasJSX)
	if tokens.Len() <= mostTokens {
		return source
	}
	var kept bytes.Buffer
	line, seen := 1, map[string]bool{}
	for i := range tokens.Len() {
		if statement := importAt(tokens, i); statement != "" && !seen[statement] {
			seen[statement] = true
			for ; line < tokens.Line(i); line++ {
				kept.WriteByte('\n')
			}
			kept.WriteString(statement + ";")
		}
	}
	return kept.Bytes()
}

// importAt gives a statement that imports what the tokens from i on do, or "".
func importAt(tokens capability.Tokens, i int) string {
	if !tokens.IsName(i) || tokens.Text(i-1) == "." {
		return ""
	}
	switch word := tokens.Meaning(i); {
	case (word == "import" || word == "from") && tokens.IsString(i+1) && tokens.Text(i + 1)[0] != '`':
		return "import " + tokens.Text(i+1)
	case word != "import" && word != "require" || tokens.Text(i+1) != "(" || tokens.Text(i-1) == "function":
		return ""
	case tokens.IsString(i+2) && (tokens.Text(i+3) == ")" || tokens.Text(i+3) == ","):
		return word + "(" + tokens.Text(i+2) + ")"
	default:
		return word + "(computed)"
	}
}
