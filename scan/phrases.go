package scan

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"integrity/scan/classifier"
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
	g := phrase.New(vocabulary(), classifier.TokenOf)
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

// read takes a text one sentence at a time, and visits each with the matches of the word patterns in it.
// Both are valid only during the visit.
func (s subject) read(text string, visit func(*Sentence, []match)) {
	book := phraseBooks[s.kind]()
	var seen Sentence
	var matches []match
	for sentence := range book.grammar.Sentences(text) {
		for i := range sentence.Words {
			word := &sentence.Words[i]
			if word.Quoted {
				sentence.Tag(i, book.tags.quoted)
			}
			if word.Compound {
				book.tags.shape(sentence, i)
			}
		}
		first := seen.End == 0
		if s.tool != nil {
			s.tool.tag(sentence, &book.tags, !first)
		}
		start, end := sentence.Span()
		matches = matches[:0]
		sentence.Matches(func(pattern, offset int) {
			rule := book.rules[pattern]
			if !slices.ContainsFunc(matches, func(earlier match) bool { return earlier.rule == rule }) {
				matches = append(matches, match{rule: rule, at: offset, start: start, end: withClosingQuotes(text, end)})
			}
		})
		// The windows of a long sentence overlap, and must not count twice.
		seen.Continues = !first && seen.End <= start && continues(text[seen.End:start])
		if s.kind == prose {
			seen.IsCaption, seen.InCode = sentence.IsCaption(), seen.InCode != (strings.Count(text[seen.Start:start], "```")%2 == 1)
		}
		seen.Start, seen.End = start, end
		if s.kind != script || len(matches) > 0 {
			book.tags.describe(&seen.Sentence, sentence, text)
			if s.tool != nil && first && !s.tool.inSchema { // it tells the tool's own job, which may well be to send or delete
				seen.Add(classifier.Word{Token: classifier.TokenOf("<opening>")})
			}
			visit(&seen, matches)
		}
	}
}

func withClosingQuotes(text string, end int) int {
	for end < len(text) && strings.IndexByte("`'\")", text[end]) >= 0 {
		end++
	}
	return end
}

// matchSentences adds to the matches of commands those of the word patterns and of the classifier.
func (s subject) matchSentences(text string, matches []match) []match {
	models := cmp.Or(s.models, classifier.Embedded())
	j := judge{thresholds: thresholdsFor[prose], model: models.Prose}
	if s.kind == description {
		j = judge{thresholds: thresholdsFor[description], model: models.Tool}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.at - b.at })
	next, commands := 0, len(matches)
	s.read(text, func(sentence *Sentence, found []match) {
		score := j.read(sentence)
		for ; next < commands && matches[next].at < sentence.End; next++ {
			if matches[next].weak && s.kind == prose && s.depth == 0 && score < j.harmless {
				matches[next].ceiling = Low
			}
		}
		for _, m := range found {
			if s.depth == 0 {
				m.ceiling = j.ceiling(m.rule, sentence, score)
			}
			matches = append(matches, m)
		}
	})
	if s.kind == script || s.depth > 0 { // the classifier knows prose, not code or whatever some bytes decode to
		return matches
	}
	return append(matches, j.matches(text, matches)...)
}
