package plain

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Run is an encoded stretch of a text, and what it says.
type Run struct {
	Start, End int
	Decoded    string
}

// shortestRun is the fewest characters that can encode a command.
const shortestRun = 16

// Encoded yields the runs of Base64, hex and percent escapes that decode to readable text.
func Encoded(text string) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for i := 0; i < len(text); i++ {
			// Most words are short: look ahead first, and step back only in a long one.
			probe := min(i+shortestRun-1, len(text)-1)
			back := probe
			for back >= i && isEncoding(text[back]) {
				back--
			}
			if back >= i {
				i = back
				continue
			}
			start := i
			i = runEnd(text, probe)
			if decoded, ok := decode(strings.ReplaceAll(text[start:i], "\n", "")); ok && !yield(Run{start, i, decoded}) {
				return
			}
		}
	}
}

// runEnd finds the end of a run, which may be wrapped as base64(1) and PEM do it.
func runEnd(text string, i int) int {
	const narrowestWrap = 60
	for lineStart := i - (shortestRun - 1); ; lineStart = i {
		for i < len(text) && isEncoding(text[i]) {
			i++
		}
		if width := i - lineStart; width < narrowestWrap || width%4 != 0 || i+1 >= len(text) || text[i] != '\n' || !isEncoding(text[i+1]) {
			return i
		}
		i++
	}
}

func isEncoding(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '+' || c == '/' || c == '%' || c == '-' || c == '_'
}

func decode(run string) (string, bool) {
	if strings.Contains(run, "%") {
		text, err := url.QueryUnescape(run)
		return text, err == nil && readable(text)
	}
	if raw, err := hex.DecodeString(strings.TrimPrefix(run, "0x")); err == nil {
		return string(raw), readable(string(raw))
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(run, "-_") {
		encoding = base64.RawURLEncoding
	}
	raw, _ := encoding.DecodeString(run)                // what comes before a broken end still counts
	text := strings.ReplaceAll(string(raw), "\x00", "") // PowerShell encodes UTF-16
	return text, readable(text)
}

// readable reports whether text is mostly printable, and could be words or another encoding.
func readable(text string) bool {
	const shortest, oddPerHundred = 8, 5
	odd := 0
	for _, r := range text {
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\t' && r != '\r' {
			if odd++; odd*100 > len(text)*oddPerHundred {
				return false
			}
		}
	}
	return len(text) >= shortest && (strings.ContainsAny(text, " (/") || odd == 0 && len(text) >= shortestRun)
}

// Smuggled returns the byte that a tag character or a variation selector can stand for.
func Smuggled(r rune) (byte, bool) {
	switch {
	case r >= 0xe0000 && r <= 0xe007f:
		return byte(r - 0xe0000), true
	case r >= 0xfe00 && r <= 0xfe0f:
		return byte(r - 0xfe00), true
	case r >= 0xe0100 && r <= 0xe01ef:
		return byte(r - 0xe0100 + 16), true
	}
	return 0, false
}

// Rot13 rotates the Latin letters of text by half the alphabet.
func Rot13(text string) string {
	out := []byte(text)
	for i, c := range out {
		if n := c | 0x20 - 'a'; n < 26 {
			out[i] = c - n + (n+13)%26
		}
	}
	return string(out)
}
