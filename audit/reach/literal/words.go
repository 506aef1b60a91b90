package literal

import (
	"bytes"
	"math/bits"
)

// Words finds any of up to 32 words in one pass over a text, to tell cheaply that code need not be read.
type Words struct {
	list []string
	// at has, for each of a word's first three places and each byte, a bit for the words that may have that byte there.
	at [3][256]uint32
}

// NewWords takes names, which count only as whole names, and other marks.
func NewWords(list ...string) *Words {
	w := &Words{list: list}
	for n, word := range list {
		for place := range w.at {
			for c := range w.at[place] {
				if place >= len(word) || int(word[place]) == c {
					w.at[place][c] |= 1 << n
				}
			}
		}
	}
	return w
}

// In reports whether a text has one of the words.
func (w *Words) In(text []byte) bool {
	// Of the words that may start at the last two bytes, these still match.
	var afterOne, afterTwo uint32
	for i, c := range text {
		if candidates := afterTwo & w.at[2][c]; candidates != 0 && w.startAt(text, i-2, candidates) {
			return true
		}
		afterOne, afterTwo = w.at[0][c], afterOne&w.at[1][c]
	}
	return w.startAt(text, len(text)-2, afterTwo) || w.startAt(text, len(text)-1, afterOne)
}

func (w *Words) startAt(text []byte, start int, candidates uint32) bool {
	joins := func(i int) bool { return i > 0 && i < len(text) && isNameByte(text[i-1]) && isNameByte(text[i]) }
	for ; candidates != 0; candidates &= candidates - 1 {
		word := w.list[bits.TrailingZeros32(candidates)]
		if bytes.HasPrefix(text[start:], []byte(word)) && !joins(start) && !joins(start+len(word)) {
			return true
		}
	}
	return false
}

func isNameByte(c byte) bool { return c == '_' || c == '$' || c-'0' < 10 || c|0x20-'a' < 26 }
