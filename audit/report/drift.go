package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"integrity/audit/compare"
	"integrity/audit/review"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// byAsset groups the entries that are about one asset, which stand next to each other.
func byAsset(drift []compare.Drift) (groups [][]compare.Drift) {
	for i, d := range drift {
		if i == 0 || d.Key() != drift[i-1].Key() || d.Project != drift[i-1].Project {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], d)
	}
	return groups
}

// drift prints a block for each asset. With a history it shows the changed lines too, and names every file.
func (p Printer) drift(drift []compare.Drift, history *review.History) {
	drift = history.Only(drift)
	defer history.ReadAhead(drift)()
	for _, group := range byAsset(drift) {
		head := group[0]
		_, s := changeStyle(head.Change)
		p.line("%s  %s  %s", p.paint(s, string(head.Change)), p.paint(bold, label(head.Kind, head.ID)), p.paint(dim, place(head.Path, head.Line)))
		var hints []string
		var packages []review.PackageDiff
		if history != nil {
			packages = history.Packages(head)
		}
		for _, d := range group {
			if d.Listed != nil && history != nil {
				p.offer(d.Listed)
				continue
			}
			p.detail(d, head, history)
			if !d.Cached || len(packages) == 0 {
				p.paths(d, history)
			}
			if d.Hint != "" && !slices.Contains(hints, d.Hint) {
				hints = append(hints, d.Hint)
			}
		}
		for _, diff := range packages {
			p.packages(head, diff, history)
		}
		if head.Change == lockfile.Added {
			p.gains(head, "uses")
		} else {
			p.gains(head, "now uses")
		}
		for _, hint := range hints {
			p.line("    %s", p.paint(dim, "hint: "+p.Hint(hint)))
		}
		p.line("")
	}
}

func (p Printer) item(change lockfile.Change, text, note string) {
	sign, s := changeStyle(change)
	if note != "" {
		note = "  " + p.paint(dim, note)
	}
	p.line("    %s %s%s", p.paint(s, sign), Safe(text), note)
}

func (p Printer) detail(d, head compare.Drift, history *review.History) {
	if d.Change != lockfile.Changed && history != nil {
		for _, field := range history.Fields(d) {
			p.item(d.Change, field.Name, "")
			p.lines(field.Texts, false)
		}
	}
	if d.Detail == "" {
		return
	}
	note := ""
	if d.Path != head.Path || d.Line != head.Line {
		note = place(d.Path, d.Line)
	}
	p.item(d.DetailChange, d.Detail, note)
	if history != nil {
		p.lines(history.Field(d), false)
	}
}

func (p Printer) paths(d compare.Drift, history *review.History) {
	// Every line of a large asset that came or went whole would bury the rest of the report.
	const mostNamed, mostShownWhole = 10, 25
	if history == nil && d.Change != lockfile.Changed {
		return
	}
	for i, change := range d.Paths {
		switch {
		case history != nil && d.Change != lockfile.Changed && i >= mostShownWhole:
			p.item(change.Change, change.Path, "not shown")
		case history != nil:
			texts := history.File(d, change)
			p.item(change.Change, change.Path, Safe(texts.Withheld))
			p.lines(texts, change.Change == lockfile.Changed)
		case i < mostNamed:
			p.item(change.Change, change.Path, "")
		case i == mostNamed:
			p.line("      %s", p.paint(dim, fmt.Sprintf("and %d more", len(d.Paths)-mostNamed)))
		}
	}
}

// lines prints a unified diff. Secrets are masked first, so that neither side of a line leaks one.
func (p Printer) lines(texts review.Texts, numbered bool) {
	const context = 2
	before, after, skipped := aroundChange(texts.Old, texts.New)
	before, after = withFinalNewline(secret.Mask(before)), withFinalNewline(secret.Mask(after))
	if before == after {
		if texts.Old != texts.New {
			p.line("        %s", p.paint(dim, "only a secret, or the last line's end, differs"))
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
			sign, s := "│", dim
			switch line.Kind {
			case udiff.Delete:
				sign, s = "-", red
			case udiff.Insert:
				sign, s = "+", green
			default:
			}
			text := strings.ReplaceAll(strings.TrimSuffix(line.Content, "\n"), "\t", "    ")
			p.line("        %s", p.paint(s, strings.TrimSuffix(sign+" "+Safe(text), " ")))
		}
	}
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
