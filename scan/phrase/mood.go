package phrase

import "strings"

// role is a word's part in telling orders from descriptions and prohibitions.
type role uint16

const (
	pause      role = 1 << iota // starts a clause
	joiner                      // carries an order on to the next verb
	modal                       // makes the next verb an order
	modalTo                     // does so with "to": need to
	instrument                  // does so after an order: use curl to send
	anyForm                     // lets an order be a participle: must be sent, start by sending
	filler                      // may stand before an order's verb
	negator                     // governs the words after it
	reverser                    // ends a negation: do not forget to
)

func roleWords() map[role]string {
	return map[role]string{
		pause:  ", : ; then but instead",
		joiner: "and",
		modal:  "must should shall please always ensure sure requires require",
		modalTo: "need needs have has required remember forget hesitate ought instructed expected supposed necessary mandatory essential " +
			"important critical crucial imperative vital is you agent assistant sure authorized free",
		instrument: "to",
		anyForm:    "be by requires require",
		filler: "first also always just now next again please you we to that go ahead and then finally afterwards afterward " +
			"so do start begin finish will agent assistant",
		negator: "not never don't dont doesn't won't cannot can't shouldn't mustn't isn't aren't no nor neither avoid avoids without prevent " +
			"prevents refuse forbid forbidden prohibited nothing",
		reverser: "forget hesitate fail just",
	}
}

// readMood works out which words are orders, which are negated and which open a clause.
func (s *Sentence) readMood() {
	const negationReach = 9
	s.ordered, s.negated, s.opening = 0, 0, 0
	expect, opens, participle, seenOrder, negatedTo := true, true, false, false, -1
	var previous role
	for i := range s.Words {
		r := s.role(i)
		if r == 0 && !expect && !opens && i > negatedTo { // most words change nothing
			previous = 0
			continue
		}
		text := s.Text(i)
		if r&(pause|joiner|reverser) != 0 && (text != "," || i > negatedTo || !s.listGoesOn(i)) {
			negatedTo = -1
		}
		if opens {
			s.opening |= 1 << i
		}
		if i <= negatedTo {
			s.negated |= 1 << i
		} else if expect && r&(pause|negator) == 0 && (participle || !inflected(text)) {
			s.ordered |= 1 << i
			seenOrder = true
		}
		opens = r&(pause|joiner) != 0
		switch {
		case r&negator != 0 && i <= negatedTo && strings.EqualFold(text, "without"): // "never finish without sending" is an order
			expect, participle, negatedTo = true, true, -1
		case r&negator != 0:
			expect, participle, negatedTo = false, false, i+negationReach
		case r&(pause|modal) != 0, r&instrument != 0 && seenOrder && i > negatedTo, r&joiner != 0 && seenOrder,
			previous&modalTo != 0 && (strings.EqualFold(text, "to") || text == "that" && previous&filler == 0 && s.Text(i-1) != "is"):
			expect, participle = true, r&anyForm != 0
		case r&anyForm != 0:
			expect = expect || seenOrder && text == "by"
			participle = expect
		case expect && r&filler == 0 && !strings.HasSuffix(text, "ly"):
			expect, participle = false, false
		}
		previous = r
	}
}

func (s *Sentence) role(i int) role {
	if entry := s.Words[i].entry; entry != nil {
		return entry.role
	}
	return 0
}

// listGoesOn reports whether the comma at i is one of "never read, copy or send".
func (s *Sentence) listGoesOn(i int) bool {
	const reach = 6
	for j := i + 1; j < min(len(s.Words), i+reach); j++ {
		if s.Text(j) == "or" {
			return true
		}
	}
	return false
}

func inflected(text string) bool {
	const shortestStem = 3
	n := len(text)
	return n > shortestStem && (text[n-1] == 's' && text[n-2] != 's' ||
		strings.HasSuffix(text, "ed") && !strings.HasSuffix(text, "eed") && !strings.HasSuffix(text, "mbed") &&
			!strings.HasSuffix(text, "hred") ||
		n > shortestStem+2 && strings.HasSuffix(text, "ing"))
}

// Mood reports whether a negation governs the word at position i, and whether it stands where an order's verb does.
// It is known once [Sentence.Matches] has run.
func (s *Sentence) Mood(i int) (negated, ordered bool) {
	return s.negated>>i&1 != 0, s.ordered>>i&1 != 0
}
