package secret

import (
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Whoever writes a file also chooses its labels, so a label is no proof. These tests keep code from passing as a secret.

// beforeCommand returns how much of v comes before the first thing that a shell could take for another command or argument.
// A few plain words are a passphrase.
func beforeCommand(v string) int {
	const mostWords = 8
	if blank := strings.IndexAny(v, " \t"); blank >= 0 &&
		(strings.Count(v, " ") >= mostWords || strings.ContainsAny(v, "/|;&<>$`=\t") || strings.Contains(v, " -")) {
		v = strings.TrimRight(v[:blank], ";|&<>")
	}
	for i := range len(v) {
		if strings.IndexByte(";|&<>", v[i]) < 0 {
			continue
		}
		rest := strings.TrimLeft(v[i:min(len(v), i+64)], ";|&<>")
		word := skip(rest, 0, isLower)
		if rest == "" && i+1 < len(v) || isPath(rest) || word > 1 && (word == len(rest) || strings.IndexByte(";|&<>(./=", rest[word]) >= 0) {
			return i
		}
	}
	return len(v)
}

// isCall reports whether v calls a function.
func isCall(v string) bool {
	open := strings.IndexByte(v, '(')
	if open < 1 || !isLetter(v[open-1]) {
		return false
	}
	return strings.HasSuffix(strings.TrimRight(v, ";"), ")") || strings.Contains(v, ").") || strings.Contains(v, ");") ||
		isQuote(at(v, open+1))
}

// needsReview reports whether v, which stands where a secret would, is code, a script's name, a sentence or invisible text.
func needsReview(v string) bool {
	const mostWords, mostForeign = 6, 8
	words, foreign := 0, 0
	for _, r := range v {
		if !unicode.IsPrint(r) || unicode.Is(unicode.Variation_Selector, r) {
			return true
		} else if r >= utf8.RuneSelf {
			foreign++
		}
	}
	for word := range strings.FieldsFuncSeq(v, func(r rune) bool { return strings.ContainsRune(" -_.+", r) }) {
		if len(word) > 1 && skip(word, 1, isLower) == len(word) {
			words++
		}
	}
	isOperator := len(v) <= len("===") && strings.Trim(v, "+*/%^!~=?:") == ""
	return isOperator || words > mostWords || foreign > mostForeign ||
		isCall(v) || isPath(v) && !generated(v) || isProgram(v) || encodesCode(v)
}

func isProgram(name string) bool {
	return slices.Contains([]string{
		".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py", ".sh", ".bash", ".zsh", ".rb", ".pl", ".php", ".ps1", ".cmd", ".bat",
	}, strings.ToLower(path.Ext(name)))
}

// encodesCode reports whether v is Base64 or hex for a command or a sentence. A key decodes to noise, a login to
// "user:password" and a web token to JSON.
func encodesCode(v string) bool {
	const shortest = 8
	decoded, err := hex.DecodeString(v)
	if err != nil {
		decoded, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(v, "=")) // what came before an error is enough
	}
	text := string(decoded)
	if len(text) < shortest || text[0] == '{' || skip(text, 0, func(c byte) bool { return isSpace(c) || ' ' < c && c <= '~' }) < len(text) {
		return false
	}
	isLogin := at(text, skip(text, 0, func(c byte) bool { return isNameByte(c) || c == '@' })) == ':'
	return !isLogin && (strings.Contains(text, " ") || isCall(text))
}
