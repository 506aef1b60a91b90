package plain

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"net/url"
	"strings"
	"unicode/utf8"

	"integrity/scan/search"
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
		done := 0
		for start, end := range encodingBytes.Runs(text) {
			if end-start < shortestRun && end < len(text) || start < done {
				continue
			}
			done = wrappedEnd(text, start, end)
			if decoded, ok := decode(strings.ReplaceAll(text[start:done], "\n", "")); ok && !yield(Run{start, done, decoded}) {
				return
			}
		}
	}
}

// wrappedEnd takes the first line of a run to the end of the whole, which may be wrapped as base64(1) and PEM do it.
func wrappedEnd(text string, start, end int) int {
	const narrowestWrap = 60
	for end-start >= narrowestWrap && (end-start)%4 == 0 && end+1 < len(text) && text[end] == '\n' && encodingBytes.Has(text[end+1]) {
		start, end = end+1, encodingBytes.Skip(text, end+1)
	}
	return end
}

var encodingBytes = search.Of(search.Alphanumeric + "+/%-_")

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
