// Package search finds words and literals in text. A loop that tests one byte at a time spends most of its time on
// branches that the processor cannot predict, so these take many bytes for each branch.
package search

import (
	"iter"
	"math/bits"
)

// Set is a set of bytes.
type Set [256]uint8

// Alphanumeric are the ASCII letters and digits.
const Alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// WordBytes are those of `\w` in a regular expression.
var WordBytes = Of(Alphanumeric + "_")

// Of returns the set of some bytes.
func Of(members string) (s Set) {
	for i := range len(members) {
		s[members[i]] = 1
	}
	return s
}

// Where returns the set of the bytes that pass a test.
func Where(isMember func(c byte) bool) (s Set) {
	for c := range s {
		if isMember(byte(c)) {
			s[c] = 1
		}
	}
	return s
}

// Has reports whether a byte is in the set.
func (s *Set) Has(c byte) bool { return s[c] != 0 }

// eight has a bit for each of the first eight bytes of a text that is in the set, the lowest for the first.
func (s *Set) eight(t string) uint8 {
	_ = t[7]
	return s[t[0]] + s[t[1]]*2 + (s[t[2]]+s[t[3]]*2)*4 + (s[t[4]]+s[t[5]]*2+(s[t[6]]+s[t[7]]*2)*4)*16
}

// Skip returns the offset of the first byte from i on that is not in the set, or the length of the text.
func (s *Set) Skip(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if others := ^s.eight(text[i : i+8]); others != 0 {
			return i + bits.TrailingZeros8(others)
		}
	}
	for i < len(text) && s.Has(text[i]) {
		i++
	}
	return i
}

// block is as many bytes as one integer has bits for.
const block = 64

// edges has a bit for each byte of the block at an offset at which a run starts or ends.
func (s *Set) edges(text string, at int) uint64 {
	var members, before uint64
	if at > 0 {
		before = uint64(s[text[at-1]])
	}
	if t := text[at:]; len(t) >= block {
		members = uint64(s.eight(t[0:8])) | uint64(s.eight(t[8:16]))<<8 | uint64(s.eight(t[16:24]))<<16 | uint64(s.eight(t[24:32]))<<24 |
			uint64(s.eight(t[32:40]))<<32 | uint64(s.eight(t[40:48]))<<40 | uint64(s.eight(t[48:56]))<<48 | uint64(s.eight(t[56:64]))<<56
	} else {
		for i := range len(t) {
			members |= uint64(s[t[i]]) << i
		}
	}
	return members ^ (members<<1 | before)
}

// Runs yields the start and the end of each longest stretch of a text whose bytes are all in the set.
func (s *Set) Runs(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start, inRun := 0, false
		for at := 0; at <= len(text); at += block {
			for edges := s.edges(text, at); edges != 0; edges &= edges - 1 {
				if !inRun {
					start, inRun = at+bits.TrailingZeros64(edges), true
					if edges &= edges - 1; edges == 0 {
						break
					}
				}
				if inRun = false; !yield(start, at+bits.TrailingZeros64(edges)) {
					return
				}
			}
		}
	}
}
