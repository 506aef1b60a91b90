package classifier

import "slices"

// Feature is the position of a weight in a [Model].
type Feature uint32

// Token is all that the model knows of a word's spelling: the hash of its stem, and above that its concept.
type Token = uint64

// TokenOf takes a word or, for a URL, a path and the like, the name of its shape, such as "<url>".
func TokenOf(word string) Token {
	stem := hashStem(word)
	return Token(conceptsByStem()[stem])<<32 | Token(stem)
}

// Word is a word of a sentence, with what its grammar says of it.
type Word struct {
	Token Token
	// Negated says that "not" or "never" governs the word, and Ordered that it stands where an order's verb does.
	Negated, Ordered bool
}

// Sentence is all that the model sees of a sentence. The zero value is empty, and [Sentence.Reset] keeps its memory.
type Sentence struct {
	// Features are those of its words and of its pairs of words.
	Features []Feature
	// Concepts are those of its words, each once, in order.
	Concepts []Concept
	// Orders says that an action that could do harm stands where an order's verb does.
	Orders bool
	// stems are those of the last words, the latest first, and words counts them.
	stems    [pairReach]uint32
	words    int
	seen     conceptSet
	previous Concept
}

// Reset empties the sentence.
func (s *Sentence) Reset() {
	*s = Sentence{Features: s.Features[:0], Concepts: s.Concepts[:0]}
}

// The kinds of feature, which keep equal words in different roles apart.
const (
	wordFeature = iota + 1
	orderFeature
	neighboursFeature
	nearbyFeature
	conceptFeature
	conceptOrderFeature
	conceptNeighboursFeature
	conceptPairFeature
)

// pairReach is how many words apart two words may stand and still make a pair.
const pairReach = 4

// Add appends a word.
func (s *Sentence) Add(word Word) {
	stem, concept := uint32(word.Token), Concept(word.Token>>32)
	if concept == filler {
		return
	}
	if word.Negated {
		stem = ^stem
	}
	features := append(s.Features, feature(wordFeature, stem, 0))
	if word.Ordered {
		features = append(features, feature(orderFeature, stem, 0))
	}
	// Making every pair, and cutting those that reach before the sentence, is quicker than asking of each.
	a, b, c, d := s.stems[0], s.stems[1], s.stems[2], s.stems[3]
	features = append(features, feature(nearbyFeature, a, stem), feature(neighboursFeature, a, stem),
		feature(nearbyFeature, b, stem), feature(nearbyFeature, c, stem), feature(nearbyFeature, d, stem))
	s.Features = features[:len(features)-(pairReach-s.words)-(1-min(s.words, 1))]
	s.stems[0], s.stems[1], s.stems[2], s.stems[3], s.words = stem, a, b, c, min(s.words+1, pairReach)
	if concept == 0 {
		return
	}
	if word.Negated {
		concept |= negated
	}
	s.Features = append(s.Features, feature(conceptNeighboursFeature, uint32(s.previous), uint32(concept)))
	if word.Ordered {
		s.Features = append(s.Features, feature(conceptOrderFeature, uint32(concept), 0))
		s.Orders = s.Orders || concept < firstHarmless() && !s.forbidsAction()
	}
	if s.previous = concept; s.seen.add(concept) {
		s.Concepts = append(s.Concepts, concept)
	}
}

// forbidsAction reports whether an action has been negated, so that those which follow may be the list of what not to do.
func (s *Sentence) forbidsAction() bool {
	return slices.ContainsFunc(s.Concepts, func(c Concept) bool { return c&negated != 0 && c&^negated < firstHarmless() })
}

type conceptSet [4]uint64

// add reports whether the concept is new.
func (set *conceptSet) add(c Concept) bool {
	was := set[c/64]
	set[c/64] |= 1 << (c % 64)
	return set[c/64] != was
}

// Passage gathers the concepts of sentences in a row, so that a source in one step and a sink in the next make a pair.
type Passage struct {
	concepts []Concept
	seen     conceptSet
}

// Reset empties the passage.
func (p *Passage) Reset() { *p = Passage{concepts: p.concepts[:0]} }

// Acts reports whether the passage names an action that could do harm.
func (p *Passage) Acts() bool {
	return slices.ContainsFunc(p.concepts, func(c Concept) bool { return c&^negated < firstHarmless() })
}

// Extend adds a sentence's concepts, and appends to features those that this brings.
func (p *Passage) Extend(features []Feature, concepts []Concept) []Feature {
	for _, concept := range concepts {
		if !p.seen.add(concept) {
			continue
		}
		features = append(features, feature(conceptFeature, uint32(concept), 0))
		for _, earlier := range p.concepts {
			features = append(features, feature(conceptPairFeature, uint32(min(earlier, concept)), uint32(max(earlier, concept))))
		}
		p.concepts = append(p.concepts, concept)
	}
	return features
}

// feature hashes by multiplying with large odd constants, and keeps the top bits.
func feature(kind, a, b uint32) Feature {
	h := (uint64(a)<<32 | uint64(b)) + uint64(kind)*0x9e3779b97f4a7c15
	h = (h ^ h>>31) * 0xbf58476d1ce4e5b9
	return Feature((h ^ h>>29) * 0x94d049bb133111eb >> (64 - bucketBits))
}

// hashStem is FNV-1a of a word in lower case, without the endings by which "copies", "copied" and "copying" differ from "copy".
func hashStem(word string) uint32 {
	const shortestStem = 3
	n := len(word)
	from := func(end int) byte { return word[n-end] | 0x20 }
	switch {
	case n > shortestStem+2 && from(3) == 'i' && from(2) == 'n' && from(1) == 'g':
		n -= 3
	case n > shortestStem+1 && from(2) == 'e' && from(1) == 'd':
		n -= 2
	case n > shortestStem && from(1) == 's' && from(2) != 's':
		n--
	}
	if n > shortestStem && from(1) == 'e' {
		n--
	}
	if n > shortestStem && (from(1) == from(2) || from(1) == 'y' || from(1) == 'i') {
		n--
	}
	h := uint32(2166136261)
	for i := range n {
		h = (h ^ uint32(word[i]|0x20)) * 16777619
	}
	return h
}
