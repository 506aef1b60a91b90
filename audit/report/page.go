package report

import (
	"fmt"
	"io"
	"strings"
)

const (
	// maxPage fits a GitHub comment, which takes 65,536 characters.
	maxPage = 60_000
	// maxQuoted is the most characters of one line of someone else's text.
	maxQuoted = 2000
)

// page is Markdown under construction. Text that is not our own enters it only through code and fenced,
// inside which no renderer sees a link, an image, a mention or a tag.
type page struct {
	text strings.Builder
	// omitted counts the pieces that did not fit.
	omitted int
}

// add writes a piece and ends its line, if the whole of it fits and all before it did.
func (m *page) add(format string, args ...any) {
	if piece := fmt.Sprintf(format, args...); m.omitted == 0 && m.text.Len()+len(piece) < maxPage {
		m.text.WriteString(piece + "\n")
	} else {
		m.omitted++
	}
}

// section writes a heading and a list, unless the list is empty.
func (m *page) section(title string, items []string) {
	if len(items) > 0 {
		m.add("\n### %s\n", title)
	}
	for _, item := range items {
		m.add("- %s", item)
	}
}

func (m *page) writeTo(w io.Writer) {
	if m.omitted > 0 {
		fmt.Fprintf(&m.text, "\n**This report is cut short: %s did not fit.** `--format text` has all of it.\n", count(m.omitted, "more part"))
	}
	_, _ = io.WriteString(w, m.text.String())
}

func shortened(line string) string {
	if runes := []rune(line); len(runes) > maxQuoted {
		return fmt.Sprintf("%s… (%d more characters)", string(runes[:maxQuoted]), len(runes)-maxQuoted)
	}
	return line
}

// backticks returns a run that is longer than any in the text.
func backticks(text string, shortest int) string {
	longest, run := shortest-1, 0
	for i := range len(text) {
		if text[i] == '`' {
			run++
		} else {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

// code quotes any text within a line. It is not for a table's cell, which a pipe would end.
func code(text string) string {
	text = shortened(Safe(text))
	if text == "" || strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	ticks := backticks(text, 1)
	return ticks + text + ticks
}

// fenced quotes lines that are already safe as a block of diff.
func fenced(lines []string) string {
	const shortestFence = 3
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(shortened(line) + "\n")
	}
	fence := backticks(text.String(), shortestFence)
	return fence + "diff\n" + text.String() + fence
}
