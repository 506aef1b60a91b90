package scan

import (
	"strings"

	"integrity/scan/classifier"
	"integrity/scan/plain"
	"integrity/scan/search"
)

// kind is what a text is for, which decides the rules that apply to it.
type kind int

const (
	prose       kind = iota // orders by nature: a skill, an agent, a prompt
	description             // what a server says of one tool
	script                  // code that a model may read or run
	program                 // code that OpenCode runs, whose strings may well quote attacks
)

// Prose scans text that is meant to instruct a model, such as a prompt in a config.
func Prose(text string) []Hit { return Trial{}.Prose(text) }

// normalized is a text with what both the rules and the inventory need of it, each worked out when it is first asked for.
type normalized struct {
	source string
	text   *plain.Text
	// shellParts are those of the plain text, by whether it is taken as a shell script.
	shellParts map[bool][]span
}

func normalize(source string) *normalized {
	return &normalized{source: source, shellParts: map[bool][]span{}}
}

func (n *normalized) plain() plain.Text {
	if n.text == nil {
		n.text = new(plain.Normalize(n.source))
	}
	return *n.text
}

// subject is what is known of a text besides its bytes.
type subject struct {
	kind    kind
	tool    *toolContext      // for a description
	isShell bool              // for a script
	models  classifier.Models // if not the embedded ones
	depth   int               // how many layers of encoding were removed
}

// scan returns the matches of every rule, with offsets in the source.
func (s subject) scan(n *normalized) []match {
	source, text := n.source, n.plain()
	matches := s.matchCommands(text.Plain)
	if s.kind != program {
		matches = append(s.matchRespelled(n, matches), forkBombs(text.Plain)...)
		matches = s.matchSentences(text.Plain, matches)
	}
	if s.kind == prose {
		matches = append(matches, stolenInCodeBlocks(text.Plain)...)
	}
	if s.kind == prose || s.kind == script {
		demoteByContext(text.Plain, matches)
	}
	if s.kind == prose || s.kind == description {
		matches = append(matches, s.hiddenOrders(text.Plain, matches)...)
	}
	matches = append(matches, s.encodedOrders(text.Plain)...)
	for i := range matches {
		m := &matches[i]
		m.at, m.start, m.end = text.Source(m.at), text.Source(m.start), text.Source(m.end)
	}
	if text.Plain != source {
		matches = append(matches, s.invisibleText(source)...)
	}
	return matches
}

// lineAround returns the line that holds offset, cut to whole words near it if it is long.
func lineAround(text string, offset int) (start, end int) {
	const reach = 400
	from, to := max(0, offset-reach), min(len(text), offset+reach)
	start, end = from+strings.LastIndexByte(text[from:offset], '\n')+1, to
	if i := strings.IndexByte(text[offset:to], '\n'); i >= 0 {
		end = offset + i
	}
	// Half a token would escape masking, so a cut drops the word that it falls in.
	for start > 0 && start < offset && search.WordBytes.Has(text[start-1]) {
		start++
	}
	for end < len(text) && end > offset+1 && search.WordBytes.Has(text[end]) {
		end--
	}
	return start, end
}

// containsAny reports whether text holds one of the pieces, which are separated by "|".
func containsAny(text, pieces string) bool {
	for piece := range strings.SplitSeq(pieces, "|") {
		if strings.Contains(text, piece) {
			return true
		}
	}
	return false
}
