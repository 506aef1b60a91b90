package scan

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Text reads bytes as UTF-8, or as the UTF-16 or UTF-32 that their byte order mark announces.
func Text(data []byte) string {
	if len(data) == 0 || data[0] > 0 && data[0] < utf8.RuneSelf { // no mark starts so
		return string(data)
	}
	decoder := unicode.BOMOverride(transform.Nop)
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		decoder = utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM).NewDecoder()
	}
	text, _, _ := transform.Bytes(decoder, data) // bad input becomes U+FFFD, not an error
	return string(text)
}

// eachReading scans a file as an editor shows it, and as OpenCode and a shell read it: they take no
// byte order mark for UTF-16, so two bytes at the start must not hide the plain text after them.
func (f File) eachReading(scan func(*normalized) []Hit) []Hit {
	name, data, shown := f.name, f.data, f.shown.source
	found := opaque(name, data)
	if found == nil && isUndecoded(name, data, shown) {
		found = []Hit{NewHit(undecodedText, "not UTF-8, nor UTF-16 or UTF-32 with a byte order mark")}
		found[0].Fingerprint = fingerprint(undecodedText, string(data)) // other bytes say something else
	}
	found = append(found, scan(f.shown)...)
	if raw := bytes.TrimPrefix(data, []byte("\ufeff")); string(raw) != shown {
		for _, hit := range scan(normalize(string(raw))) {
			if !slices.ContainsFunc(found, func(earlier Hit) bool { return earlier.Rule == hit.Rule && earlier.Line == hit.Line }) {
				found = append(found, hit)
			}
		}
	}
	return found
}

// isUndecoded reports whether a file is text that [Text] could not read. A few stray bytes, as Latin-1 has for its accents,
// leave the words readable, and do not count.
func isUndecoded(name string, data []byte, shown string) bool {
	if hasWideLetters(shown) {
		return true
	}
	if !isScript(name, data) && !hasProseExtension(name) &&
		!slices.Contains([]string{".json", ".toml", ".xml", ".ini", ".cfg", ".yaml", ".yml", ".html"}, strings.ToLower(path.Ext(name))) {
		return false
	}
	isUTF7 := strings.HasPrefix(shown, "+/v")
	hasShiftSequence := containsAny(shown, "\x1b$B|\x1b$)C") // ISO 2022
	return isUTF7 || hasShiftSequence || isBinary([]byte(shown[:min(len(shown), sample)])) || hasInvalidRun(shown)
}

// hasWideLetters reports whether a text starts as UTF-16 or UTF-32 without a byte order mark does: ASCII with NULs in between.
func hasWideLetters(text string) bool {
	const fewest = 8
	head := text[:min(len(text), sample)]
	nuls, letters := strings.Count(head, "\x00"), 0
	if nuls*3 <= len(head) {
		return false
	}
	for i := range len(head) {
		if c := head[i]; c >= ' ' && c < 0x7f || c == '\n' || c == '\r' || c == '\t' {
			letters++
		}
	}
	return letters >= fewest && letters*5 > len(head) && (nuls+letters)*20 >= len(head)*19 &&
		!strings.Contains(head, "\x00\x00\x00\x00")
}

// hasInvalidRun reports whether some short stretch of a text is mostly not UTF-8, as a word in Shift JIS, KOI8 or EBCDIC is.
func hasInvalidRun(text string) bool {
	const alarming = 8
	if utf8.ValidString(text) {
		return false
	}
	level := 0
	for _, r := range text {
		if level = max(0, level-1); r == utf8.RuneError {
			if level += 3; level > alarming {
				return true
			}
		}
	}
	return false
}
