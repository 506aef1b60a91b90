package report

import (
	"fmt"

	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/hash"
	"integrity/lockfile"
)

// Served is a tool, a prompt, a server's instructions or a skill, as a running OpenCode was given it.
type Served struct {
	lockfile.Key
	Part   lockfile.Part
	Digest hash.Digest
	// Standing says what it is the same as, unless there is a Change.
	Standing string
	Change   lockfile.Change
	Held     bool
}

// Running prints what a running OpenCode was given.
func (p Printer) Running(entries []Served) {
	if len(entries) == 0 {
		return
	}
	var rows [][]cell
	for _, entry := range entries {
		standing, what := cell{entry.Standing, dim}, string(entry.Part)
		if entry.Change != "" {
			_, standing.style = changeStyle(entry.Change)
			standing.text = string(entry.Change)
		}
		if entry.Held {
			standing.text += ", held back"
		}
		if what == "" {
			what = string(entry.Kind)
		}
		rows = append(rows, []cell{{what, dim}, {Safe(entry.ID), plain}, {entry.Digest.Short(), dim}, standing})
	}
	p.line("%s %s", p.paint(bold, "running"), p.paint(dim, fmt.Sprintf("(%d)", len(rows))))
	p.table(rows)
	p.line("")
}

// Unlocked is how servers and skills that no lock declares differ from what was first seen of them.
type Unlocked struct {
	Drift    []compare.Drift
	Findings inspect.Findings
	// Approve are the commands that do.
	Approve []string
}

// Unlocked prints that drift, with the changed words or without.
func (p Printer) Unlocked(u Unlocked, words bool) {
	if len(u.Drift) == 0 {
		return
	}
	p.line("\nin no lock:")
	for _, d := range u.Drift {
		_, s := changeStyle(d.Change)
		p.line("%s  %s  %s", p.paint(s, string(d.Change)), p.paint(bold, label(d.Kind, d.ID)), p.paint(dim, place(d.Path, d.Line)))
		if words {
			p.listing(d.Listed)
		}
		p.line("")
	}
	p.Findings(u.Findings)
	n := len(u.Drift)
	p.line("%s %s %s from what was first seen", p.paint(red, "✗"), count(n, "item"), verb(n, "differs", "differ"))
	if !words {
		p.line("  review:   %s diff", p.Command)
	}
	for _, command := range u.Approve {
		p.line("  approve:  %s", command)
	}
}

// Remembered prints what was approved of that drift, or why nothing was.
func (p Printer) Remembered(u Unlocked, refused bool) {
	if len(u.Drift) == 0 {
		return
	}
	p.line("")
	if n := len(u.Findings.Blocking()); refused {
		p.Findings(u.Findings)
		p.line("%s what plugins add is not approved: %s %s review", p.paint(red, "✗"), count(n, "new high finding"), verb(n, "needs", "need"))
		p.line("  to accept %s, run the command again with --accept-findings", verb(n, "it", "them"))
		return
	}
	p.approved(u.Drift, nil)
	p.Findings(u.Findings)
	p.line("%s approved %s that plugins add, for you alone", p.paint(green, "✓"), count(len(u.Drift), "item"))
}
