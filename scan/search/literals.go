package search

import (
	"slices"
	"strings"
)

// Literals finds any of some strings in one pass.
//
// It is the shift-or algorithm over the first bytes of each. The state has a lane for each of those bytes, and a lane has a
// bit for each group of literals, which is clear as long as the text so far could be one of the group.
type Literals struct {
	list []string
	// mismatches has, for each byte, the groups that do not have it in each lane.
	mismatches [256]uint64
}

const lanes, groups = 4, 16

// NewLiterals takes strings that are not empty.
func NewLiterals(list ...string) *Literals {
	l := &Literals{list: slices.SortedStableFunc(slices.Values(list), func(a, b string) int { return len(a) - len(b) })}
	var anyByte uint64 // where a short literal has ended
	for n, literal := range l.list {
		// Only the longest share a group. With a short one, the group would match wherever its first byte does.
		group := min(n, groups/2+n%(groups/2))
		for lane := range lanes {
			if bit := uint64(1) << (lane*groups + group); lane < len(literal) {
				l.mismatches[literal[lane]] |= bit
			} else {
				anyByte |= bit
			}
		}
	}
	for c, matches := range l.mismatches {
		l.mismatches[c] = ^(matches | anyByte)
	}
	return l
}

// Index returns the offset of the first literal in a text, or -1.
func (l *Literals) Index(text string) int {
	const noneInLastLane = (1<<groups - 1) << ((lanes - 1) * groups)
	state := ^uint64(0)
	for i := range len(text) {
		if state = state<<groups | l.mismatches[text[i]]; state < noneInLastLane && l.opens(text[i+1-lanes:]) {
			return i + 1 - lanes
		}
	}
	for i := max(0, len(text)+1-lanes); i < len(text); i++ {
		if l.opens(text[i:]) {
			return i
		}
	}
	return -1
}

// In reports whether a text holds one of the literals.
func (l *Literals) In(text string) bool { return l.Index(text) >= 0 }

func (l *Literals) opens(text string) bool {
	for _, literal := range l.list {
		if text[0] == literal[0] && strings.HasPrefix(text, literal) {
			return true
		}
	}
	return false
}
