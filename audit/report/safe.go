package report

import (
	"fmt"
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
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '#' || r == ':' }) {
		return text
	}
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
		case lockfile.NeedsEscape(r), r == '#' && (strings.HasPrefix(text[i:], "##[") || strings.HasPrefix(text[i:], "##vso[")),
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

// fromHere spells a path from the reader's folder, for a command that they may paste.
func (p Printer) fromHere(path string) string {
	here := p.Directory
	if here == "" {
		here, _ = os.Getwd() // without it, the path stays absolute
	}
	if short, err := filepath.Rel(here, path); err == nil {
		path = short
	}
	return filepath.ToSlash(path) // which needs no quotes, of which each Windows shell has its own
}
