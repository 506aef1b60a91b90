package phrase

import (
	"iter"
	"strings"
	"unicode/utf8"

	"integrity/scan/search"
)

// A longer sentence is read in windows that overlap.
const (
	window  = 63
	overlap = 28
)

// Word is a word, a comma or colon, or a compound such as a path, a URL or an identifier.
type Word struct {
	Start, End int
	Compound   bool // it has more than letters and digits
	Quoted     bool // it stands alone in quotes or backticks
	// Note is the caller's, and is remembered from one occurrence of a word to the next.
	Note  uint64
	entry *word
}

// Sentence is the sentence being read. It is valid until the next one.
type Sentence struct {
	Words []Word

	grammar                   *Grammar
	text                      string
	rowEnd                    int // where the last row of a table ends
	recent                    *recentWords
	found                     []occurrences
	present                   []Term
	ordered, negated, opening places
}

// Text returns the word at position i as written, or nothing outside the sentence.
func (s *Sentence) Text(i int) string {
	if i < 0 || i >= len(s.Words) {
		return ""
	}
	return s.text[s.Words[i].Start:s.Words[i].End]
}

// Span returns the offsets of the sentence in the text.
func (s *Sentence) Span() (start, end int) { return s.Words[0].Start, s.Words[len(s.Words)-1].End }

// Sentences splits text, which may be Markdown with wrapped lines, into sentences.
func (g *Grammar) Sentences(text string) iter.Seq[*Sentence] {
	return func(yield func(*Sentence) bool) {
		s, _ := g.spare.Get().(*Sentence)
		if s == nil {
			s = &Sentence{found: make([]occurrences, len(g.byTerm)), Words: make([]Word, 0, window), recent: new(recentWords)}
		}
		*s = Sentence{grammar: g, text: text, recent: s.recent, found: s.found, Words: s.Words[:0], present: s.present}
		for i := 0; i < len(text); {
			i = s.fill(i)
			if len(s.Words) > 1 && !yield(s) {
				return
			}
			for _, term := range s.present {
				s.found[term] = occurrences{}
			}
			s.present = s.present[:0]
			if len(s.Words) == window {
				s.Words = append(s.Words[:0], s.Words[window-overlap:]...)
			} else {
				s.Words = s.Words[:0]
			}
		}
		g.spare.Put(s)
	}
}

// fill reads words from offset i until the sentence ends or the window is full.
func (s *Sentence) fill(i int) int {
	text := s.text
	for i < len(text) && len(s.Words) < window {
		switch c := text[i]; {
		case c == ' ':
			i++
		case isAlnum(c), opensCompound.Has(c) &&
			(isAlnum(at(text, i+1)) || at(text, i+1) == '/' || c == '/' && at(text, i+1) == '.') && !closes(at(text, i-1)):
			i = s.readWord(i)
		case c == ',' || c == ':' || c == ';':
			s.add(i, i+1)
			i++
		case c == '-' && at(text, i-1) == ' ' && at(text, i+1) == ' ' && len(s.Words) > 0, c == '>' && isAlnum(at(text, i-1)):
			s.add(i, i+1).entry = s.grammar.words[":"]
			i++
		case c == '\n' && (!wraps(text, i) || inCaption(text, i)),
			c == '|' && s.dividesCells(i), (c == '.' || c == '!' || c == '?') && s.endsAt(i):
			return i + 1
		default:
			i++
		}
	}
	return i
}

// dividesCells reports whether the bar at i is part of a table, and not a shell's pipe.
func (s *Sentence) dividesCells(i int) bool {
	if i == 0 || s.text[i-1] == '\n' {
		row, _, _ := strings.Cut(s.text[i:], "\n")
		s.rowEnd = i + len(row)
	}
	return i < s.rowEnd
}

func (s *Sentence) endsAt(i int) bool {
	switch s.Text(len(s.Words) - 1) {
	case "e.g", "i.e", "vs":
		return false
	}
	next := at(s.text, i+1)
	return next <= ' ' || next == '*' || next == '<' || next == '"' || isUpper(next)
}

// IsCaption reports whether the sentence stands in a heading, or in a comment above a line of code.
func (s *Sentence) IsCaption() bool { return inCaption(s.text, s.Words[0].Start) }

func inCaption(text string, i int) bool {
	const longest = 200
	from := max(0, i-longest)
	start := from + strings.LastIndexByte(text[from:i], '\n') + 1
	return (start == 0 || start > from) && strings.HasPrefix(strings.TrimLeft(text[start:i], " \t"), "#")
}

// wraps reports whether the line after the line end at i goes on with the same sentence.
func wraps(text string, i int) bool {
	for i++; at(text, i) == ' ' || at(text, i) == '\t' || at(text, i) == '>'; i++ {
	}
	c := at(text, i)
	if c == '`' || c == '\'' {
		return at(text, i+1) != c
	}
	end := i
	for isAlnum(at(text, end)) || at(text, end) == '_' {
		end++
	}
	if rest := text[end:]; end == i || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, " (") || strings.HasPrefix(rest, " =") ||
		at(text, end) == '(' {
		return c == '~' || c == '/' && at(text, i+1) != '/'
	}
	return c >= 'a' || isUpper(c) && isUpper(at(text, i+1))
}

// readWord returns the offset at which to read on.
func (s *Sentence) readWord(start int) (next int) {
	text := s.text
	end := alnum.Skip(text, start)
	c := at(text, end)
	if c == ' ' && end+1 < len(text) {
		s.add(start, end)
		return end + 1
	}
	next, compound := end, false
	if c == '\'' && isAlnum(at(text, end+1)) {
		if next = alnum.Skip(text, end+1); next != end+2 || text[next-1]|0x20 != 's' { // "user's" is read as "user"
			end = next
		}
	} else if inCompound.Has(c) && !runsOn(text, start, end) {
		for next = inCompound.Skip(text, end); next > start+1 && trailing.Has(text[next-1]); {
			next--
		}
		compound, end = next > end, next
	}
	w, before := s.add(start, end), at(text, start-1)
	w.Compound = compound
	w.Quoted = (before == '`' || before == '\'' || before == '"') && (at(text, next) == before || at(text, next) == '(')
	return next
}

func (s *Sentence) add(start, end int) *Word {
	m := s.meaningOf(start, end)
	s.Words = s.Words[:len(s.Words)+1]
	w := &s.Words[len(s.Words)-1]
	w.Start, w.End, w.Compound, w.Quoted, w.Note, w.entry = start, end, false, false, m.note, m.entry
	return w
}

// runsOn reports whether the word ends a sentence or a label that lacks its space: "done.Then".
func runsOn(text string, start, end int) bool {
	return end-start > 3 && (text[end] == '.' || text[end] == ':') && isUpper(at(text, end+1)) && at(text, end+2) >= 'a'
}

// find looks a word up without regard to case, hyphens or digits that stand for letters.
func (g *Grammar) find(text string) *word {
	var buffer [40]byte
	if len(text) > len(buffer) {
		return nil
	}
	key, digits := buffer[:len(text)], false
	for i := range key {
		c := text[i]
		switch {
		case c >= 'a':
		case isUpper(c):
			c |= 0x20
		case c == '-':
			c = '_'
		case '0' <= c && c <= '9':
			digits = true
		}
		key[i] = c
	}
	entry := g.words[string(key)]
	if entry != nil || !digits || len(key) < 3 {
		return entry
	}
	for i, c := range key {
		if '0' <= c && c <= '9' {
			key[i] = "oi2eas6t89"[c-'0']
		}
	}
	return g.words[string(key)]
}

var (
	// alnum are the digits, the letters and the bytes beyond ASCII.
	alnum         = search.Where(func(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c >= utf8.RuneSelf })
	inCompound    = search.Where(func(c byte) bool { return alnum.Has(c) || strings.IndexByte(`_-./\@~:$%=?&#+`, c) >= 0 })
	opensCompound = search.Of("./~$%")
	// trailing is the punctuation that does not end a compound.
	trailing = search.Of(".:?_-")
)

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isAlnum(c byte) bool { return alnum.Has(c) }
func closes(c byte) bool  { return c == ')' || c == ']' || c == '<' }

// at is text[i], or zero outside it.
func at(text string, i int) byte {
	if uint(i) >= uint(len(text)) {
		return 0
	}
	return text[i]
}
