package report

import (
	"fmt"
	"slices"

	"integrity/audit/compare"
	"integrity/audit/review"
	"integrity/lockfile"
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
	out := newBacklog()
	defer out.writeTo(p.Out)
	p.Out = out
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
				p.listing(d.Listed)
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
