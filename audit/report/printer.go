// Package report writes a result as text, JSON or Markdown.
//
// Names, paths and excerpts come from files that may be hostile, so every one goes through Safe.
package report

import (
	"fmt"
	"io"

	"integrity/lockfile"
)

// Printer writes reports for people. Errors in writing are the writer's to keep.
type Printer struct {
	Out    io.Writer
	Colour bool
	// ShowLow lists the low findings, which are otherwise only counted.
	ShowLow bool
	// Command is how the reader would start integrity again on the same lock, such as "integrity --global".
	Command string
	// Directory is the folder in which the reader is, if that is not the working directory.
	Directory string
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

// label names an asset, as in "skill deploy".
func label(kind lockfile.Kind, id string) string { return Safe(string(kind) + " " + id) }

// place is path:line, or the path alone for the first line.
func place(path string, line int) string {
	if line <= 1 {
		return Safe(path)
	}
	return fmt.Sprintf("%s:%d", Safe(path), line)
}
