// Package report writes a result as text, JSON or Markdown.
//
// Names, paths and excerpts come from files that may be hostile, so every one goes through Safe.
package report

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"integrity/lockfile"
)

// Safe makes text harmless on one line of a terminal or a CI log: invisible and control
// characters are spelled out, and so is whatever would start a workflow command.
func Safe(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			fmt.Fprintf(&out, `\x%02x`, text[i])
		case lockfile.Invisible(r), r == '#' && (strings.HasPrefix(text[i:], "##[") || strings.HasPrefix(text[i:], "##vso[")),
			r == ':' && strings.HasPrefix(text[i:], "::") && strings.TrimSpace(text[:i]) == "":
			fmt.Fprintf(&out, `\u{%X}`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// ShellWord quotes text for a command that the reader may paste.
func ShellWord(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil {
		return "?" // it holds a NUL, which no argument can; as a selector this at least does no harm
	}
	return Safe(quoted)
}

// fromHere spells a path from the working directory, for a command that the reader may paste.
func fromHere(path string) string {
	here, _ := os.Getwd() // without it, the path stays absolute
	if short, err := filepath.Rel(here, path); err == nil {
		path = short
	}
	return filepath.ToSlash(path) // which needs no quotes, of which each Windows shell has its own
}

// Printer writes reports for people. Errors in writing are the writer's to keep.
type Printer struct {
	Out    io.Writer
	Colour bool
	// ShowLow lists the low findings, which are otherwise only counted.
	ShowLow bool
	// Command is how the reader would start integrity again on the same lock, such as "integrity --global".
	Command string
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (p Printer) paint(s style, text string) string {
	if !p.Colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p Printer) line(format string, args ...any) { _, _ = fmt.Fprintf(p.Out, format+"\n", args...) }

func changeStyle(change lockfile.Change) (sign string, s style) {
	switch change {
	case lockfile.Added:
		return "+", green
	case lockfile.Removed:
		return "-", red
	default:
		return "~", yellow
	}
}

// count writes "1 asset" or "2 assets".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// verb gives the verb that agrees with a count.
func verb(n int, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

func place(path string, line int) string {
	if line <= 1 {
		return Safe(path)
	}
	return fmt.Sprintf("%s:%d", Safe(path), line)
}
