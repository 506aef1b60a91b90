package phrase

import "math/bits"

// places is a set of word positions in a sentence. One machine word holds it, so
// a step of a pattern costs a few shifts however many ways it can match.
type places = uint64

// occurrences holds where a term starts, by how many words it covers less one.
type occurrences struct {
	any      places
	byLength [longestPhrase]places
}

// Tag marks the word at position i with a term from [Grammar.Tag].
func (s *Sentence) Tag(i int, term Term) { s.mark(term, i, 0) }

func (s *Sentence) mark(term Term, i, extra int) {
	o := &s.found[term]
	if o.any == 0 {
		s.present = append(s.present, term)
	}
	o.any |= 1 << i
	o.byLength[extra] |= 1 << i
}

// Matches calls visit with each pattern that matches and the offset where it starts.
func (s *Sentence) Matches(visit func(pattern, offset int)) {
	s.lookUp()
	s.readMood()
	for _, term := range s.present {
		for _, number := range s.grammar.byTerm[term] {
			if first, ok := s.match(&s.grammar.patterns[number]); ok {
				visit(int(number), s.Words[first].Start)
			}
		}
	}
}

func (s *Sentence) lookUp() {
	words := s.Words
	for i := range words {
		if words[i].entry == nil {
			continue
		}
		n := &words[i].entry.node
		for last := i; n != nil; n = n.next[words[last].entry] {
			for _, term := range n.terms {
				s.mark(term, i, last-i)
			}
			if last++; n.next == nil || last == len(words) || words[last].entry == nil || !words[last].entry.continues {
				break
			}
		}
	}
}

func (s *Sentence) match(p *pattern) (first int, ok bool) {
	const anywhere = ^places(0)
	for _, seq := range p.must {
		if !s.follows(seq, anywhere) {
			return 0, false
		}
	}
	for _, seq := range p.mustNot {
		if s.follows(seq, anywhere) {
			return 0, false
		}
	}
	starts := s.starts(p.must[0][0].terms)
	for !s.follows(p.must[0], starts&-starts) {
		starts &= starts - 1
	}
	return bits.TrailingZeros64(starts), true
}

// follows reports whether the sequence matches from one of the given places.
func (s *Sentence) follows(seq sequence, next places) bool {
	for i := range seq {
		step := &seq[i]
		starts := s.starts(step.terms)
		if starts == 0 && step.mode != '!' {
			return false
		}
		starts &^= s.starts(step.except)
		if step.also != nil {
			starts &= s.starts(step.also)
		}
		if step.gap > 0 {
			open := ^s.starts(step.barrier)
			for range step.gap {
				next |= (next & open) << 1
			}
		}
		switch step.mode {
		case '>':
			next &= s.ordered
		case '=':
			next &^= s.negated
		case '^':
			next &= s.opening
		}
		if step.mode == '!' {
			next &^= starts
		} else {
			next = s.after(step.terms, next&starts)
		}
		if next == 0 {
			return false
		}
	}
	return true
}

func (s *Sentence) starts(terms []Term) (all places) {
	for _, term := range terms {
		all |= s.found[term].any
	}
	return all
}

// after returns the places that follow the terms which start at from.
func (s *Sentence) after(terms []Term, from places) (next places) {
	if from == 0 {
		return 0
	}
	for _, term := range terms {
		for extra, at := range &s.found[term].byLength {
			next |= (at & from) << (extra + 1)
		}
	}
	return next
}

// Has reports whether the word at position i was tagged with a term.
func (s *Sentence) Has(i int, term Term) bool { return s.found[term].any>>i&1 != 0 }
