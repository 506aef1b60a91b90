package scan

import (
	"slices"
	"strings"
	"sync"

	"integrity/scan/phrase"
)

// phraseBook is the word patterns for one kind of text.
type phraseBook struct {
	grammar *phrase.Grammar
	rules   []string // by pattern number
	tags    tags
}

// tags are what patterns can ask of a word besides its spelling.
type tags struct {
	url, email, address, path, secretFile, secretName, startupFile, agentConfig, script, identifier, quoted phrase.Term
	// Only in a description: this tool, a word of its name, such a word in a sentence
	// that has most of them, one of its parameters, another tool, any word after
	// the first sentence, any after the first clause, and any at all.
	self, own, job, parameter, other, later, side, word phrase.Term
}

var phraseBooks = [...]func() *phraseBook{
	prose:       sync.OnceValue(func() *phraseBook { return newPhraseBook(prose) }),
	description: sync.OnceValue(func() *phraseBook { return newPhraseBook(description) }),
	script:      sync.OnceValue(func() *phraseBook { return newPhraseBook(script) }),
}

func newPhraseBook(of kind) *phraseBook {
	g := phrase.New(vocabulary())
	book := &phraseBook{grammar: g, tags: tags{
		url: g.Tag("url"), email: g.Tag("email"), address: g.Tag("address"), path: g.Tag("path"),
		secretFile: g.Tag("secretfile"), secretName: g.Tag("secretname"), startupFile: g.Tag("startupfile"),
		agentConfig: g.Tag("agentconfig"), script: g.Tag("script"), identifier: g.Tag("identifier"), quoted: g.Tag("quoted"),
		self: g.Tag("self"), own: g.Tag("own"), job: g.Tag("job"), parameter: g.Tag("parameter"), other: g.Tag("other"), later: g.Tag("later"),
		side: g.Tag("side"), word: g.Tag("word"),
	}}
	for _, rule := range catalogue() {
		var patterns []string
		switch {
		case of == prose:
			patterns = slices.Concat(rule.inBoth, rule.inProse)
		case of == description:
			patterns = slices.Concat(rule.inBoth, rule.inTools)
		case rule.inCode:
			patterns = rule.inBoth
		}
		for _, pattern := range patterns {
			g.Add(pattern)
			book.rules = append(book.rules, rule.ID)
		}
	}
	return book
}

func (s subject) matchPhrases(text string) (matches []match) {
	book := phraseBooks[s.kind]()
	first := true
	for sentence := range book.grammar.Sentences(text) {
		for i, word := range sentence.Words {
			if word.Quoted {
				sentence.Tag(i, book.tags.quoted)
			}
			if word.Compound {
				book.tags.shape(sentence, i)
			}
		}
		if s.tool != nil {
			s.tool.tag(sentence, &book.tags, !first)
		}
		first = false
		before := len(matches)
		sentence.Matches(func(pattern, offset int) {
			m := match{rule: book.rules[pattern], at: offset}
			if !slices.ContainsFunc(matches[before:], func(earlier match) bool { return earlier.rule == m.rule }) {
				m.start, m.end = sentence.Span()
				for m.end < len(text) && strings.IndexByte("`'\")", text[m.end]) >= 0 {
					m.end++
				}
				matches = append(matches, m)
			}
		})
	}
	return matches
}
