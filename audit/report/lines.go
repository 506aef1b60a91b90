package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"integrity/audit/review"
	"integrity/scan/secret"
)

// lines prints a unified diff. Secrets are masked first, so that neither side of a line leaks one.
func (p Printer) lines(texts review.Texts, numbered bool) {
	if out, ok := p.Out.(*backlog); ok {
		out.later(len(texts.Old)+len(texts.New), func(piece io.Writer) { Printer{Out: piece, Colour: p.Colour}.lines(texts, numbered) })
		return
	}
	const context = 2
	before, after, skipped := aroundChange(texts.Old, texts.New)
	before, after = withFinalNewline(secret.Mask(before)), withFinalNewline(secret.Mask(after))
	if before == after {
		if texts.Old != texts.New {
			p.line("        %s", p.paint(dim, "only a secret, or the last line's end, differs"))
		}
		return
	}
	if before == "" && !numbered { // there is nothing to compare
		for line := range strings.Lines(after) {
			p.diffLine(udiff.Insert, line)
		}
		return
	}
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), context)
	if err != nil {
		return // the edits were made from this very text
	}
	for _, hunk := range diff.Hunks {
		if numbered {
			p.line("        %s", p.paint(cyan, fmt.Sprintf("@@ line %d", skipped+hunk.ToLine)))
		}
		for _, line := range hunk.Lines {
			p.diffLine(line.Kind, line.Content)
		}
	}
}

func (p Printer) diffLine(kind udiff.OpKind, line string) {
	sign, s := "│", dim
	switch kind {
	case udiff.Delete:
		sign, s = "-", red
	case udiff.Insert:
		sign, s = "+", green
	default:
	}
	text := strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
	_, _ = io.WriteString(p.Out, "        "+p.paint(s, strings.TrimSuffix(sign+" "+Safe(text), " "))+"\n")
}

// aroundChange drops the lines that two texts open and close with alike, less a margin, and counts those that it
// dropped at the start. Masking and comparing cost far more than this.
// A key's body is known only by its heading, so a text with one stays whole.
func aroundChange(before, after string) (_, _ string, skipped int) {
	const margin = 8
	if strings.Contains(before, "PRIVATE KEY") || strings.Contains(after, "PRIVATE KEY") {
		return before, after, 0
	}
	start, tail, shorter := 0, 0, min(len(before), len(after))
	for _, step := range [...]int{256, 16, 1} {
		for start+step <= shorter && before[start:][:step] == after[start:][:step] {
			start += step
		}
	}
	for _, step := range [...]int{256, 16, 1} {
		for tail+step <= shorter-start && before[len(before)-tail-step:][:step] == after[len(after)-tail-step:][:step] {
			tail += step
		}
	}
	for range margin {
		start = strings.LastIndexByte(before[:max(0, start-1)], '\n') + 1
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	return before[start : len(before)-tail], after[start : len(after)-tail], strings.Count(before[:start], "\n")
}

func withFinalNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
