package scan

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"integrity/scan/classifier"
	"integrity/scan/plain"
	"integrity/scan/search"
)

// MaxSize is the size of the largest file that should be scanned. A larger one is a [TooLarge] finding.
const MaxSize = 32 << 20

// kind is what a text is for, which decides the rules that apply to it.
type kind int

const (
	prose       kind = iota // orders by nature: a skill, an agent, a prompt
	description             // what a server says of one tool
	script                  // code that a model may read or run
	program                 // code that OpenCode runs, whose strings may well quote attacks
)

// File scans a file of a skill. The name's extension and the content decide how it is read.
func File(name string, data []byte) []Hit {
	switch {
	case path.Base(name) == "SKILL.md":
		return Document(name, data)
	case isProse(name, data):
		return Instructions(name, data)
	default:
		return code(name, data, script)
	}
}

func hasProseExtension(name string) bool {
	return slices.Contains([]string{".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".adoc", ".prompt"}, strings.ToLower(path.Ext(name)))
}

func isProse(name string, data []byte) bool {
	// A model is as likely to be sent to these, or to a text with no extension, for its orders.
	mayBe := slices.Contains([]string{"", ".yaml", ".yml", ".html", ".htm", ".tmpl", ".j2"}, strings.ToLower(path.Ext(name)))
	return hasProseExtension(name) || mayBe && !isBinary(data) && !bytes.HasPrefix(data, []byte("#!"))
}

// Program scans the code of a plugin, a custom tool or a server.
func Program(name string, data []byte) []Hit { return code(name, data, program) }

// Document scans a skill, an agent or a command, whose frontmatter OpenCode parses.
func Document(name string, data []byte) []Hit {
	text := Text(data)
	return append(executableFrontmatter(text), eachReading(name, data, text, Prose)...)
}

// Instructions scans a file that reaches the model as text, whatever bytes it holds.
func Instructions(name string, data []byte) []Hit {
	return eachReading(name, data, Text(data), Prose)
}

// Prose scans text that is meant to instruct a model, such as a prompt in a config.
func Prose(text string) []Hit { return Trial{}.Prose(text) }

func code(name string, data []byte, of kind) []Hit {
	return eachReading(name, data, Text(data), func(text string) []Hit {
		if isBinary([]byte(text[:min(len(text), sample)])) {
			return nil
		}
		matches := append(subject{kind: of, isShell: isShellScript(name, data)}.scan(text), stolenAndSent(text)...)
		if path.Base(name) == "package.json" {
			matches = append(matches, installScripts(text)...)
		}
		return hits(text, matches)
	})
}

// subject is what is known of a text besides its bytes.
type subject struct {
	kind    kind
	tool    *toolContext      // for a description
	isShell bool              // for a script
	models  classifier.Models // if not the embedded ones
	depth   int               // how many layers of encoding were removed
}

// scan returns the matches of every rule, with offsets in source.
func (s subject) scan(source string) []match {
	text := plain.Normalize(source)
	matches := s.matchCommands(text.Plain)
	if s.kind != program {
		matches = append(s.matchRespelled(text.Plain, matches), forkBombs(text.Plain)...)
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
	for start > 0 && start < offset && wordBytes.Has(text[start-1]) {
		start++
	}
	for end < len(text) && end > offset+1 && wordBytes.Has(text[end]) {
		end--
	}
	return start, end
}

var wordBytes = search.Of(search.Alphanumeric + "_")

// containsAny reports whether text holds one of the pieces, which are separated by "|".
func containsAny(text, pieces string) bool {
	for piece := range strings.SplitSeq(pieces, "|") {
		if strings.Contains(text, piece) {
			return true
		}
	}
	return false
}
