// Package phrase matches patterns of words against English text, one sentence at
// a time, in time linear in the text.
//
// A pattern is one or more sequences joined by " & " (must also match, anywhere
// in the sentence) or " &! " (must not). A sequence is steps separated by spaces:
//
//	a|b|c     one of these
//	delete+   the word with its regular endings: deletes, deleted, deleting
//	api_key   up to four words in a row, or one word with "_" or "-"
//	@class    one of a named list of words
//	$tag      a word that the caller tagged
//	>step     only as an order: an imperative, or after "must", "should" and the like
//	=step     only where no negation governs it
//	^step     only at the start of a clause
//	!step     the next word is not this
//	a*b       a word that is both; "a*!b" is one and not the other
//	~5        up to five other words; "~5!a|b" lets neither a nor b be among them
package phrase

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// longestPhrase is the most words that one alternative may have.
const longestPhrase = 4

// Term is a set of words and phrases, or a tag.
type Term int32

// Grammar is a set of patterns with the dictionary that they need. Once built,
// it is safe for concurrent use.
type Grammar struct {
	classes  map[string]string
	terms    map[string]Term
	words    map[string]*word
	patterns []pattern
	byTerm   [][]int32 // the patterns that can start with each term
	note     func(word string) uint64
	// spare holds sentences between texts: making one costs more than reading a short text.
	spare sync.Pool
}

// word is a dictionary entry, and the root of the phrases that start with it.
type word struct {
	node
	role role
	// continues says that it is a later word of some phrase.
	continues bool
}

type node struct {
	terms []Term
	next  map[*word]*node
}

type pattern struct{ must, mustNot []sequence }

type sequence []step

type step struct {
	terms        []Term
	mode         byte // one of ">=^!", or zero
	gap          int
	barrier      []Term
	also, except []Term
}

// New starts a grammar. Classes are lists of alternatives separated by white space.
// note works out each word's [Word.Note].
func New(classes map[string]string, note func(word string) uint64) *Grammar {
	g := &Grammar{classes: classes, note: note, terms: map[string]Term{}, words: map[string]*word{}}
	for role, list := range roleWords() {
		for text := range strings.FieldsSeq(list) {
			g.word(text).role |= role
		}
	}
	return g
}

// Tag returns the term that patterns write as "$name".
func (g *Grammar) Tag(name string) Term { return g.term("$"+name, nil) }

// Add compiles a pattern and returns its number, counting from zero. Patterns
// are part of the program, so a wrong one panics.
func (g *Grammar) Add(source string) int {
	var p pattern
	for part := range strings.SplitSeq(source, " &") {
		if rest, not := strings.CutPrefix(part, "! "); not {
			p.mustNot = append(p.mustNot, g.sequence(rest))
		} else {
			p.must = append(p.must, g.sequence(part))
		}
	}
	for _, term := range p.must[0][0].terms {
		g.byTerm[term] = append(g.byTerm[term], int32(len(g.patterns)))
	}
	g.patterns = append(g.patterns, p)
	return len(g.patterns) - 1
}

func (g *Grammar) sequence(source string) sequence {
	var steps sequence
	var next step
	for field := range strings.FieldsSeq(source) {
		if gap, ok := strings.CutPrefix(field, "~"); ok {
			gap, barrier, _ := strings.Cut(gap, "!")
			size, err := strconv.Atoi(gap)
			if err != nil {
				panic(fmt.Sprintf("phrase: bad gap in %q", source))
			}
			next.gap, next.barrier = size, g.alternatives(barrier)
			continue
		}
		if strings.IndexByte(">=^!", field[0]) >= 0 {
			next.mode, field = field[0], field[1:]
		}
		field, except, _ := strings.Cut(field, "*!")
		field, also, _ := strings.Cut(field, "*")
		next.terms, next.also, next.except = g.alternatives(field), g.alternatives(also), g.alternatives(except)
		steps, next = append(steps, next), step{}
	}
	return steps
}

func (g *Grammar) alternatives(source string) (terms []Term) {
	var literal []string
	for _, item := range strings.FieldsFunc(source, func(r rune) bool { return r == '|' }) {
		if item[0] != '@' && item[0] != '$' {
			literal = append(literal, item)
			continue
		}
		list, isClass := g.classes[item[1:]]
		if _, known := g.terms[item]; !known && (!isClass || item[0] == '$') {
			panic("phrase: unknown " + item)
		}
		terms = append(terms, g.term(item, strings.Fields(list)))
	}
	if literal != nil {
		terms = append(terms, g.term(strings.Join(literal, "|"), literal))
	}
	return terms
}

func (g *Grammar) term(key string, items []string) Term {
	term, known := g.terms[key]
	if known {
		return term
	}
	term = Term(len(g.byTerm))
	g.terms[key], g.byTerm = term, append(g.byTerm, nil)
	for _, item := range items {
		parts := strings.Split(item, "_")
		if len(parts) > longestPhrase {
			panic("phrase: too many words in " + item)
		}
		g.insert(term, nil, "", parts)
	}
	return term
}

// insert enters every form of a phrase, both as words in a row and as one joined word.
func (g *Grammar) insert(term Term, from *node, joined string, parts []string) {
	for _, form := range forms(parts[0]) {
		w := g.word(form)
		to := &w.node
		if from != nil {
			if w.continues = true; from.next == nil {
				from.next = map[*word]*node{}
			}
			if to = from.next[w]; to == nil {
				to = &node{}
				from.next[w] = to
			}
		}
		if len(parts) > 1 {
			g.insert(term, to, joined+form+"_", parts[1:])
			continue
		}
		to.terms = append(to.terms, term)
		if from != nil {
			whole := g.word(joined + form)
			whole.terms = append(whole.terms, term)
		}
	}
}

func (g *Grammar) word(text string) *word {
	w := g.words[text]
	if w == nil {
		w = &word{}
		g.words[text] = w
	}
	return w
}

// forms lists the regular inflections of "word+". One that English lacks matches nothing.
func forms(item string) []string {
	base, inflect := strings.CutSuffix(item, "+")
	if !inflect {
		return []string{item}
	}
	stem, last := base[:len(base)-1], base[len(base)-1:]
	vowel := func(fromEnd int) bool {
		return len(base) >= fromEnd && strings.IndexByte("aeiou", base[len(base)-fromEnd]) >= 0
	}
	switch {
	case last == "e":
		return []string{base, base + "s", base + "d", stem + "ing"}
	case last == "y" && !vowel(2):
		return []string{base, stem + "ies", stem + "ied", base + "ing"}
	case last == "s" || last == "h" || last == "x":
		return []string{base, base + "es", base + "ed", base + "ing"}
	case vowel(2) && !vowel(3):
		return []string{base, base + "s", base + "ed", base + "ing", base + last + "ed", base + last + "ing"}
	}
	return []string{base, base + "s", base + "ed", base + "ing"}
}
