package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in the words of an outline for each expansion whose value is not known.
const Unknown = "\x01"

// Outline lists a script's own simple commands, for a caller that follows each one itself with Unwrap and ShellArguments.
// The script may have been written on Windows: lines may end in CRLF, and a backslash before a name parts folders.
// As in a shell, what comes before a syntax error counts. The only error is ErrTooDeep, which comes with the commands that were found.
func Outline(text string) ([]*Command, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	w := walker{script: &Script{}, outline: true, work: -16 * len(text)} // a long script may take work in proportion
	file, err := parseSyntax(text, syntax.LangBash)
	if ended := w.endComments(text, file); ended != text {
		file, err = parseSyntax(ended, syntax.LangBash)
	}
	tooDeep := errors.Is(err, ErrTooDeep) || w.overLimit
	for _, stmt := range file.Stmts {
		w.overLimit = false
		w.stmt(stmt, scope{text: text})
		tooDeep = tooDeep || w.overLimit
	}
	if tooDeep {
		return w.script.Commands, ErrTooDeep
	}
	return w.script.Commands, nil
}
