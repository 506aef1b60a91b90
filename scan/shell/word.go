package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Word is a program or an argument.
type Word struct {
	// Text is the word without its quoting. Expansions stay as they are written.
	Text string
	// Source is the word as written.
	Source string
	// Base is HOME, PWD or TMPDIR when the word starts with that folder (as ~,
	// $PWD, $(pwd) and so on), and Rest is the text after it.
	Base, Rest string
	// Computed says that the value depends on an expansion other than Base.
	Computed bool
	// Substituted says that a command's output is part of the value.
	Substituted bool
	// Splits says that an expansion may turn the word into several.
	Splits bool
	// Glob says that the word has an unquoted wildcard.
	Glob bool
}

// Literal makes a word of plain text.
func Literal(text string) Word { return Word{Text: text, Source: text} }

// Literals makes a word of each text.
func Literals(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Literal(text)
	}
	return words
}

// Texts gives the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// Join gives the words' texts with a space between each two.
func Join(words []Word) string {
	var text strings.Builder
	for i, word := range words {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(word.Text)
	}
	return text.String()
}

// fieldBreak marks where the shell would split a filled-in word. No argument can hold it.
const fieldBreak = "\x00"

// expander turns the parts of one word into its text.
type expander struct {
	*walker
	in scope
	// fill puts in the values that are known; blank takes unknown variables to be empty.
	fill, blank bool
	escapable   string // what a backslash escapes inside quotes
	word        Word
	text        strings.Builder
	baseEnd     int
	// used are the certain values that were put in. guessed says that another was too.
	used    []*binding
	guessed bool
}

func (s *expander) expand(word *syntax.Word) Word {
	s.escapable = "$`\"\\"
	s.parts(word.Parts, false)
	s.word.Text, s.word.Source = s.text.String(), s.in.sourceOf(word)
	if s.word.Base != "" {
		s.word.Rest = s.word.Text[s.baseEnd:]
	}
	return s.word
}

func (s *expander) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			s.literal(part.Value, quoted)
		case *syntax.SglQuoted:
			text := part.Value
			if part.Dollar {
				text, _, _ = strings.Cut(unescape(text), "\x00")
			}
			s.text.WriteString(text)
		case *syntax.DblQuoted:
			s.parts(part.Parts, true)
		default:
			s.expansion(part, quoted)
		}
	}
}

func (s *expander) literal(text string, quoted bool) {
	if !quoted && s.text.Len() == 0 && strings.HasPrefix(text, "~") {
		if text == "~" || text[1] == '/' {
			s.word.Base, s.baseEnd = "HOME", 1
		} else {
			s.word.Computed = true
		}
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte(s.escapable, text[i+1]) >= 0) {
			i++
			c = text[i]
		} else if !quoted && (c == '*' || c == '?' || c == '[' && text != "[") {
			s.word.Glob = true
		}
		s.text.WriteByte(c)
	}
}

func (s *expander) expansion(part syntax.WordPart, quoted bool) {
	source := s.in.sourceOf(part)
	if !s.spend(len(source)) {
		return
	}
	if value, ok := s.value(part); ok && s.spend(len(value)) {
		s.inherit(part, value, quoted)
		if s.fill && (!quoted || strings.Contains(source, "@")) {
			value = strings.NewReplacer(" ", fieldBreak, "\t", fieldBreak, "\n", fieldBreak).Replace(value)
			s.word.Glob = s.word.Glob || strings.ContainsAny(value, "*?[")
		}
		s.text.WriteString(value)
		return
	}
	if base := baseFolder(source); base != "" && s.text.Len() == 0 {
		s.word.Base, s.baseEnd = base, len(source)
	} else {
		_, substituted := part.(*syntax.CmdSubst)
		_, isFile := part.(*syntax.ProcSubst)
		s.word.Computed, s.word.Substituted = true, s.word.Substituted || substituted
		s.word.Splits = s.word.Splits || !quoted && !isFile || !substituted && strings.Contains(source, "@")
	}
	s.text.WriteString(source)
}

// inherit makes the word what the value that is about to be put in was.
func (s *expander) inherit(part syntax.WordPart, text string, quoted bool) {
	first, b := s.text.Len() == 0, s.bound(part, s.in)
	if b == nil {
		s.guessed = true
		if param, ok := part.(*syntax.ParamExp); ok && param.Param != nil && first && s.likely[param.Param.Value].Text == text {
			likely := s.likely[param.Param.Value]
			s.word.Base, s.baseEnd, s.word.Glob = likely.Base, len(text)-len(likely.Rest), likely.Glob
		}
		return
	}
	value := b.value
	s.used = append(s.used, b)
	s.guessed = s.guessed || !quoted && strings.ContainsAny(value.Text, " \t\n") && (value.Computed || value.Base != "") ||
		s.vars["IFS"] != ""
	s.word.Computed = s.word.Computed || value.Computed || !first && value.Base != ""
	if first {
		s.word.Base, s.baseEnd, s.word.Substituted = value.Base, len(value.Text)-len(value.Rest), value.Substituted
	}
}

// value gives what an expansion is known to stand for.
func (s *expander) value(part syntax.WordPart) (string, bool) {
	if !s.fill {
		return "", false
	}
	if b := s.bound(part, s.in); b != nil {
		return b.value.Text, true
	}
	param, ok := part.(*syntax.ParamExp)
	if !ok || param.Param == nil {
		out := s.outputs[part]
		return strings.TrimRight(out, "\n"), out != ""
	}
	name := param.Param.Value
	if value, ok := s.vars[name]; ok && s.fill {
		return value, true
	}
	switch {
	case name == "IFS":
		return " ", true
	case slices.Contains([]string{"HOME", "PWD", "TMPDIR", "INTEGRITY_BIN"}, name):
		return "", false
	case name == "SHELL":
		return "sh", true
	case param.Exp != nil && param.Exp.Word != nil && (param.Exp.Op == syntax.DefaultUnset || param.Exp.Op == syntax.DefaultUnsetOrNull):
		fallback := expander{walker: s.walker, in: s.in, fill: s.fill}
		return strings.ReplaceAll(fallback.expand(param.Exp.Word).Text, fieldBreak, " "), true
	}
	return "", s.blank
}

func baseFolder(source string) string {
	switch source {
	case "$HOME", "${HOME}":
		return "HOME"
	case "$PWD", "${PWD}", "$(pwd)", "`pwd`":
		return "PWD"
	case "$TMPDIR", "${TMPDIR}", "${TMPDIR:?}", "${TMPDIR:-/tmp}", "${TMPDIR:-/var/tmp}":
		return "TMPDIR"
	}
	return ""
}

// unescape reads the backslash escapes of $'...', echo -e and printf.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	// Without arguments, Format leaves % alone and cannot fail. A nil config would be shared.
	text, _, _ = expand.Format(&expand.Config{}, text, nil)
	return text
}

func (w *walker) word(word *syntax.Word, in scope) Word {
	if lit, ok := word.Parts[0].(*syntax.Lit); ok && len(word.Parts) == 1 && !strings.ContainsAny(lit.Value, `\~*?[`) {
		return Literal(lit.Value)
	}
	s := expander{walker: w, in: in}
	return s.expand(word)
}

// filledIn gives a word as one text, with the values that are known.
func (w *walker) filledIn(word *syntax.Word, in scope) string {
	filled, _ := w.filled(word, in)
	return filled.Text
}

// filled gives a word with the values that are known, and whether they are certain.
func (w *walker) filled(word *syntax.Word, in scope) (Word, bool) {
	s := expander{walker: w, in: in, fill: true}
	filled := s.expand(word)
	filled.Text, filled.Rest = strings.ReplaceAll(filled.Text, fieldBreak, " "), strings.ReplaceAll(filled.Rest, fieldBreak, " ")
	return filled, !s.guessed && (len(s.used) == 0 || !in.inLoop || len(s.used) == 1 && s.used[0].branch == in.branch ||
		filled.Text == TemporaryName)
}

// fields gives the arguments that a word becomes with the values that are
// known. In a program's name, an unknown variable may well be empty.
func (s *expander) fields(word *syntax.Word) []Word {
	whole := s.expand(word)
	// Braces are not spelled out here, so they must not be able to leave the word's folder.
	s.guessed = s.guessed || countBraces(word) > 0 && (strings.Contains(whole.Text, "..") || strings.HasPrefix(whole.Text, "{"))
	if whole.Text != "" && !strings.Contains(whole.Text, fieldBreak) {
		return []Word{whole}
	}
	words := Literals(strings.FieldsFunc(whole.Text, func(c rune) bool { return c == 0 }))
	for i := range words {
		words[i].Computed, words[i].Glob = whole.Computed, whole.Glob
	}
	return words
}

func (w *walker) hereDocument(r *syntax.Redirect, in scope) string {
	s := expander{walker: w, in: in, fill: true, escapable: "$`\\"}
	if strings.ContainsAny(in.sourceOf(r.Word), `'"\`) {
		s.escapable = ""
	}
	s.parts(r.Hdoc.Parts, true)
	return strings.ReplaceAll(s.text.String(), fieldBreak, " ")
}

// maxSequence is how many words of {1..100000} are spelled out.
const maxSequence = 128

func countBraces(word *syntax.Word) (count int) {
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			count += strings.Count(lit.Value, "{")
		}
	}
	return count
}

// appendBraced appends the words that a{b,c} stands for.
func (w *walker) appendBraced(words []Word, word *syntax.Word, in scope) []Word {
	braces := countBraces(word)
	if braces > maxDepth {
		w.overLimit = true
	}
	split := *word
	if braces == 0 || w.overLimit || !syntax.SplitBraces(&split) {
		return append(words, w.word(word, in))
	}
	source, before := in.sourceOf(word), len(words)
	for each, err := range expand.BracesSeq(nil, &split) {
		if len(words)-before == maxSequence && !strings.Contains(source, ",") {
			// The rest of a plain sequence differs only in its numbers.
			words[len(words)-1].Computed, words[len(words)-1].Splits = true, true
			break
		}
		if err != nil || !w.spend(maxWork/4096+len(source)) {
			w.overLimit = true
			break
		}
		if len(each.Parts) > 0 {
			expanded := w.word(each, in)
			expanded.Source = expanded.Text
			if expanded.Text != "" {
				words = append(words, expanded)
			}
		}
	}
	return words
}
