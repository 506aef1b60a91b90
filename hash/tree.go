package hash

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Tree digests named entries, which the caller adds in byte order of their names.
// Each is written as name, NUL, value, NUL; neither part can hold a NUL.
type Tree struct {
	text []byte
}

// NewTree returns an empty Tree.
func NewTree() *Tree { return &Tree{} }

// File adds an entry whose value is a digest in its text form.
func (t *Tree) File(name string, d Digest) { t.text = append(d.Append(t.start(name)), 0) }

// Link adds an entry whose value is "link:" and the link's target.
func (t *Tree) Link(name, target string) { t.text = append(t.start(name), "link:"+target+"\x00"...) }

func (t *Tree) start(name string) []byte { return append(append(t.text, name...), 0) }

// Reset empties the Tree, and keeps its memory for the next entries.
func (t *Tree) Reset() { t.text = t.text[:0] }

// Sum is the digest of the entries so far.
func (t *Tree) Sum() Digest { return Bytes(t.text) }

// Name spells a file name alike on every system: NFC, with each byte that is
// not UTF-8 written as U+FFFD and two hex digits, so that JSON can hold it.
func Name(name string) string {
	if isASCII(name) {
		return name
	}
	var b strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		b.WriteRune(r)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, "%02x", name[0])
		}
		name = name[size:]
	}
	return norm.NFC.String(b.String())
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
