package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseCost is the work of parsing a byte, next to that of copying one.
const parseCost = 4

// source reads text as a script, and gives its output where that is known.
func (w *walker) source(text string, in scope) string {
	if !w.spend(parseCost * len(text)) {
		return ""
	}
	if valid := strings.ToValidUTF8(text, "_"); valid != text { // The parser refuses such bytes, and a shell takes them for letters.
		w.opaque("it is not valid UTF-8")
		text = valid
	}
	in.text, in.end = text, syntax.Pos{}
	file, ok := w.parse(text, syntax.LangBash)
	if ended := w.endComments(text, file); ended != text {
		if !w.descend(&in) {
			return ""
		}
		return w.source(ended, in)
	}
	stmts := file.Stmts
	if ok {
		return w.stmts(stmts, in)
	}
	w.opaque("it does not parse as shell")
	if zsh, ok := w.parse(text, syntax.LangZsh); ok {
		return w.stmts(zsh.Stmts, in)
	}
	// A shell runs the lines before a syntax error, and may accept what the parser does not.
	w.stmts(stmts, in)
	if len(stmts) > 0 {
		text = text[min(int(stmts[len(stmts)-1].Pos().Offset()), len(text)):]
	}
	w.splitAtOperators(text, in)
	return ""
}

// parse gives the statements up to the first error, and whether there was none.
func (w *walker) parse(text string, dialect syntax.LangVariant) (*syntax.File, bool) {
	if w.overLimit {
		return &syntax.File{}, false
	}
	file, err := parseSyntax(text, dialect)
	if errors.Is(err, ErrTooDeep) {
		w.overLimit = true
		return &syntax.File{}, false
	}
	return file, err == nil
}

// endComments blanks a backslash that ends a comment. The parser takes it to
// continue the command on the next line, where a shell starts a new one.
func (w *walker) endComments(text string, file *syntax.File) string {
	if !strings.Contains(text, "\\\n") || !strings.Contains(text, "#") {
		return text
	}
	ended := []byte(text)
	whole := inspect(file, func(node syntax.Node) {
		if comment, ok := node.(*syntax.Comment); ok {
			start := min(int(comment.Pos().Offset()), len(text))
			if line, _, _ := strings.Cut(text[start:], "\n"); strings.HasSuffix(line, `\`) {
				ended[start+len(line)-1] = ' '
			}
		}
	})
	w.overLimit = w.overLimit || !whole
	return string(ended)
}

// splitAtOperators reads broken text as commands parted by operators, ignoring quotes.
func (w *walker) splitAtOperators(text string, in scope) {
	in.origin = max(in.origin, Inferred)
	depth := 0
	for _, c := range text {
		if c == '(' {
			depth++
		} else if c == ')' && depth > 0 {
			depth--
		}
		if depth > maxDepth {
			w.overLimit = true
			return
		}
	}
	text = strings.NewReplacer("\\\n", "", `"`, "", "'", "", `\`, "").Replace(text)
	for piece := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(";&|()`\n", c) }) {
		words := Literals(strings.Fields(piece))
		for len(words) > 0 && (syntax.IsKeyword(words[0].Text) || isAssignment(words[0].Text)) {
			words = words[1:]
		}
		w.run(&Command{Words: words}, in)
	}
}

func isAssignment(text string) bool {
	name, _, ok := strings.Cut(text, "=")
	return ok && syntax.ValidName(name)
}
