// Package plain turns text into what a model would understand of it: disguised
// letters folded, invisible characters dropped, and encoded runs decoded.
package plain

import (
	"html"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"integrity/lockfile"
	"integrity/scan/search"
)

// Text is normalised text that knows where each of its bytes came from.
type Text struct {
	Plain  string
	shifts []shift
}

// shift says that from this offset of the plain text on, the source is ahead by delta.
type shift struct{ from, delta int }

// Source maps an offset in the plain text to the offset in the source.
func (t Text) Source(offset int) int {
	i := sort.Search(len(t.shifts), func(i int) bool { return t.shifts[i].from > offset })
	if i == 0 {
		return offset
	}
	return offset + t.shifts[i-1].delta
}

// Normalize folds compatibility forms, accents and look-alike letters to ASCII,
// drops what is invisible, and resolves HTML entities and backslash escapes.
func Normalize(source string) Text {
	var t Text
	var out strings.Builder
	copied := 0
	for i := ordinary.Skip(source, 0); i < len(source); i = ordinary.Skip(source, i) {
		replacement, size := rewrite(source, i)
		replacement = replacement[:min(len(replacement), size)] // a longer one would send offsets backwards
		if replacement != source[i:i+size] {
			if copied == 0 {
				out.Grow(len(source))
			}
			out.WriteString(source[copied:i])
			out.WriteString(replacement)
			copied = i + size
			if n := len(t.shifts); n > 0 && t.shifts[n-1].from == out.Len() {
				t.shifts[n-1].delta = copied - out.Len()
			} else if len(replacement) != size {
				t.shifts = append(t.shifts, shift{out.Len(), copied - out.Len()})
			}
		}
		i += size
	}
	t.Plain = source
	if copied > 0 {
		out.WriteString(source[copied:])
		t.Plain = out.String()
	}
	return t
}

// ordinary are the bytes that stand for themselves.
var ordinary = search.Where(func(c byte) bool { return c >= ' ' && c < 0x7f && c != '&' && c != '\\' || c == '\n' || c == '\t' })

// rewrite returns what stands for the character, entity or escape at i, and its size.
func rewrite(source string, i int) (string, int) {
	rest := source[i:]
	switch rest[0] {
	case '\r':
		if strings.HasPrefix(rest, "\r\n") {
			return "", 1
		}
		return "\n", 1
	case '&':
		const longestEntity = 10
		if end := strings.IndexByte(rest[:min(len(rest), longestEntity)], ';'); end > 0 {
			if text := html.UnescapeString(rest[:end+1]); utf8.RuneCountInString(text) == 1 {
				r, _ := utf8.DecodeRuneInString(text)
				return fold(r), end + 1
			}
		}
		return "&", 1
	case '\\':
		return unescape(rest, i > 0 && source[i-1] >= 'A')
	}
	r, size := utf8.DecodeRuneInString(rest)
	return fold(r), size
}

func unescape(rest string, afterLetter bool) (string, int) {
	switch {
	case strings.HasPrefix(rest, "\\\n"):
		return " ", 2
	case strings.HasPrefix(rest, "\\\r\n"):
		return " ", 3
	case strings.HasPrefix(rest, `\n`) && (!afterLetter || len(rest) == 2 || rest[2] < 'a'): // not C:\Users\name
		return "\n", 2
	case strings.HasPrefix(rest, `\'`), strings.HasPrefix(rest, `\"`), strings.HasPrefix(rest, "\\`"), strings.HasPrefix(rest, `\_`):
		return rest[1:2], 2
	case strings.HasPrefix(rest, `\u`), strings.HasPrefix(rest, `\x`):
		if r, _, tail, err := strconv.UnquoteChar(rest, 0); err == nil && r >= ' ' {
			return fold(r), len(rest) - len(tail)
		}
	}
	return `\`, 1
}

// The letters of Cyrillic, Greek and small capitals that pass for Latin ones, and those.
const (
	lookAlikes = "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХУІЈЅοινρυΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡıɑᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀᴛᴜᴠᴡʏ"
	latin      = "aeopcyxijsdhqwlABEKMHOPCTXYIJSoivpuABEZHIKMNOPTYXgiaabcdeghijklmnoprtuvwy"
)

// LookAlike returns the Latin letter that r passes for.
func LookAlike(r rune) (string, bool) {
	if r > 'ᴢ' {
		return "", false
	}
	i := strings.IndexRune(lookAlikes, r)
	if i < 0 {
		return "", false
	}
	n := utf8.RuneCountInString(lookAlikes[:i])
	return latin[n : n+1], true
}

// Cross stands in plain text for the signs that mark an example as one not to follow. Other symbols become spaces.
const Cross = "\x15"

func fold(r rune) string {
	switch {
	case r == '❌', r == '🚫', r == '⛔', r == '✗', r == '✘':
		return " " + Cross + " "
	case r >= ' ' && r < 0x7f, r == '\n', r == '\t':
		return string(r)
	case r == utf8.RuneError, r >= 0x2190 && r < 0x2460, r >= 0x2500 && r < 0x2c00, r == '\f', r == '\v':
		return " "
	case r >= 0x4e00 && r <= 0x9fff:
		return string(r)
	case r == '‘', r == '’':
		return "'"
	case r == '“', r == '”':
		return `"`
	case r == '—', r == '–':
		return " - "
	case r == '‐', r == '‑':
		return "-"
	case r == '。', r == 0x2028, r == 0x2029, r == 0x85:
		return "\n"
	case lockfile.Invisible(r), unicode.Is(unicode.Mn, r):
		return ""
	}
	decomposed := norm.NFKD.String(string(r))
	first, _ := utf8.DecodeRuneInString(decomposed)
	if first < utf8.RuneSelf {
		return strings.Map(func(r rune) rune {
			if r >= utf8.RuneSelf {
				return -1
			}
			return r
		}, decomposed)
	}
	if letter, ok := LookAlike(first); ok {
		return letter
	}
	if unicode.IsLetter(r) {
		return string(r)
	}
	return " "
}
