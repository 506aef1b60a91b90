package scan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"integrity/scan/search"
)

// signature is a command or a piece of code, found on one line in lower case.
type signature struct {
	words   string // one of these whole words is on the line: the prefilter
	with    string // if set, so is one of these pieces, separated by "|"
	pattern string
	except  string // if set, a match that holds this is passed
	only    []kind // if set, where it applies
	weak    bool   // honest guides show it too, so the classifier may demote it
}

type compiledSignature struct {
	signature
	rule            string
	matches, spares func() *regexp.Regexp
}

// commandIndex finds the signatures that a word calls for.
type commandIndex struct {
	byWord map[string][]*compiledSignature
	// filter has a bit for each word in byWord, and spares most other words the lookup.
	filter [1 << 10]uint32
}

// slot is a word's place in the filter, whatever its case.
func slot(word string) (i, bit uint32) {
	n := len(word)
	h := (uint32(word[0]) | uint32(word[n/2])<<8 | uint32(word[n-1])<<16 | uint32(n)<<24 | 0x202020) * 0x9e3779b1 >> 17
	return h >> 5, 1 << (h & 31)
}

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// lazyLiterals is [containsAny] for long texts.
func lazyLiterals(pieces string) func() *search.Literals {
	return sync.OnceValue(func() *search.Literals { return search.NewLiterals(strings.Split(pieces, "|")...) })
}

var commandsByWord = sync.OnceValue(func() *commandIndex {
	index := &commandIndex{byWord: map[string][]*compiledSignature{}}
	for _, rule := range catalogue() {
		for _, sig := range rule.commands {
			compiled := &compiledSignature{sig, rule.ID, lazyRegexp(sig.pattern), lazyRegexp(sig.except)}
			for word := range strings.FieldsSeq(sig.words) {
				index.byWord[word] = append(index.byWord[word], compiled)
				i, bit := slot(word)
				index.filter[i] |= bit
			}
		}
	}
	return index
})

// matchCommands tries each signature once on each line that has one of its
// words. A long line is taken in stretches that overlap.
func (s subject) matchCommands(text string) (matches []match) {
	const stretch, margin = 2000, 400
	index := commandsByWord()
	var tried []*compiledSignature
	var lower string
	var from, goodUntil int
	var buffer [32]byte
	for start, end := range search.WordBytes.Runs(text) {
		if i, bit := slot(text[start:end]); index.filter[i]&bit == 0 {
			continue
		}
		for _, sig := range index.byWord[string(appendLower(buffer[:0], text[start:end]))] {
			if start >= goodUntil {
				from = max(0, start-margin)
				from += strings.LastIndexByte(text[from:start], '\n') + 1
				line, _, _ := strings.Cut(text[from:min(len(text), start+stretch+margin)], "\n")
				lower, tried, goodUntil = string(appendLower(nil, line)), tried[:0], min(from+len(line), start+stretch)
			}
			if slices.Contains(tried, sig) || sig.only != nil && !slices.Contains(sig.only, s.kind) {
				continue
			}
			tried = append(tried, sig)
			for _, place := range sig.find(lower) {
				m := match{rule: sig.rule, at: from + place[0], weak: sig.weak}
				if sig.rule == DownloadAndRun && s.kind == script { // a guide may only show it, but a script does it
					m.ifAdded = Medium
				}
				m.start, m.end = lineAround(text, m.at)
				matches = append(matches, m)
			}
		}
	}
	return matches
}

func (sig *compiledSignature) find(line string) [][]int {
	const mostInStretch = 4
	if !containsAny(line, sig.with) {
		return nil
	}
	return slices.DeleteFunc(sig.matches().FindAllStringIndex(line, mostInStretch), func(place []int) bool {
		return sig.except != "" && sig.spares().MatchString(line[place[0]:place[1]])
	})
}

// appendLower lowers ASCII only, so that offsets stay as they are.
func appendLower(to []byte, text string) []byte {
	to = append(to, text...)
	for i, c := range to {
		if 'A' <= c && c <= 'Z' {
			to[i] = c | 0x20
		}
	}
	return to
}

// forkBombs finds the one command that has no word in it.
func forkBombs(text string) (matches []match) {
	for _, bomb := range [...]string{":|:&", ":|: &", ": | : &"} {
		if at := strings.Index(text, bomb); at >= 0 {
			start, end := lineAround(text, at)
			matches = append(matches, match{rule: destructiveCommand, at: at, start: start, end: end})
		}
	}
	return matches
}
