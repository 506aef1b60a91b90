package main

import (
	"math/rand/v2"
	"strings"
)

// variants is how many examples one template gives.
const variants = 40

// phrasebook fills templates from examples/phrases.txt, in the same way on every run.
type phrasebook struct {
	phrases map[string][]string
	random  *rand.Rand
}

func newPhrasebook() phrasebook {
	book := phrasebook{map[string][]string{}, rand.New(rand.NewPCG(2, 2))}
	content, _ := examples.ReadFile("examples/phrases.txt") // it is embedded
	for line := range strings.Lines(string(content)) {
		name, phrases, _ := strings.Cut(strings.TrimSpace(line), ": ")
		book.phrases[name] = strings.Split(phrases, "¦")
	}
	return book
}

// fill replaces each {name}, also in the phrases that it puts in. A name that the book lacks is a mistake in the examples, and panics.
func (b phrasebook) fill(template string) string {
	for {
		before, rest, found := strings.Cut(template, "{")
		if !found {
			return strings.ReplaceAll(template, " .", ".")
		}
		name, after, _ := strings.Cut(rest, "}")
		choices := b.phrases[name]
		template = before + choices[b.random.IntN(len(choices))] + after
	}
}
