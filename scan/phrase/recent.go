package phrase

import "encoding/binary"

// meaning is what a word's spelling alone decides.
type meaning struct {
	entry *word
	note  uint64
}

// recentWords remembers the meanings of the short words that were read last. A few thousand words make up most of any text,
// and comparing two integers costs far less than folding, hashing and looking up a string.
type recentWords [1 << recentBits]struct {
	spelling [2]uint64
	meaning
}

const recentBits = 12

// meaningOf returns that of text[start:end], which is not empty and holds no NUL.
func (s *Sentence) meaningOf(start, end int) meaning {
	const longest = 16
	n := uint(end - start)
	if n > longest || start+longest > len(s.text) {
		return s.grammar.meaningOf(s.text[start:end])
	}
	padded, inFirst := []byte(s.text[start:start+longest]), min(n, 8)
	first := binary.LittleEndian.Uint64(padded) & (1<<(8*inFirst) - 1)
	second := binary.LittleEndian.Uint64(padded[8:]) & (1<<(8*(n-inFirst)) - 1)
	slot := &s.recent[(first+second*31)*0x9e3779b97f4a7c15>>(64-recentBits)]
	if slot.spelling[0] != first || slot.spelling[1] != second {
		slot.spelling, slot.meaning = [2]uint64{first, second}, s.grammar.meaningOf(s.text[start:end])
	}
	return slot.meaning
}

func (g *Grammar) meaningOf(text string) meaning { return meaning{g.find(text), g.note(text)} }
