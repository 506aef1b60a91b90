package report

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Lock prints what was approved, or why nothing was.
func (p Printer) Lock(u *audit.Update) {
	lock := Safe(u.Project.LockPlace.Name)
	if n := len(byAsset(u.SinceLegacy)); n > 0 {
		p.drift(u.SinceLegacy, nil)
		p.line("%s %s %s from what the schemaVersion 1 lock recorded\n", p.paint(yellow, "!"), count(n, "asset"), verb(n, "differs", "differ"))
	} else if u.SinceLegacy != nil {
		p.line("%s all that the schemaVersion 1 lock recorded is unchanged\n", p.paint(green, "✓"))
	}
	if u.Refused {
		n := len(u.Findings.Blocking())
		p.Findings(u.Findings)
		p.line("%s %s is unchanged: %s %s review", p.paint(red, "✗"), lock, count(n, "new high finding"), verb(n, "needs", "need"))
		p.line("  to accept %s, run the command again with --accept-findings", verb(n, "it", "them"))
		return
	}
	if u.Merged {
		p.line("%s merged the two sides of the conflict in %s; `git add` it to mark it resolved", p.paint(green, "✓"), lock)
	}
	p.approved(u.Approved, u.Assets)
	p.unverified(slices.DeleteFunc(slices.Clone(u.Unverified), func(u compare.Unverified) bool { return !u.Fetchable }))
	p.Findings(u.Findings)
	p.unanswered(u.Unanswered)
	if n := len(u.Project.Locked.Assets); u.Written {
		p.closingLine(&u.Result, fmt.Sprintf("locked %s in %s", count(n, "asset"), lock))
	} else {
		p.closingLine(&u.Result, fmt.Sprintf("%s is up to date with %s", lock, count(n, "asset")))
	}
	if n := len(byAsset(u.Drift)); n > 0 {
		p.line("")
		p.drift(u.Drift, nil)
		p.line("%s %s still %s from the lock", p.paint(yellow, "!"), count(n, "asset"), verb(n, "differs", "differ"))
		p.approveHints(u.Drift)
	}
}

// approved gives each asset one line.
func (p Printer) approved(drift []compare.Drift, assets snapshot.Assets) {
	var rows [][]cell
	for _, group := range byAsset(drift) {
		d := group[0]
		var details []string
		for _, d := range group[:min(len(group), 3)] {
			if d.Change == lockfile.Changed && d.Summary != "" && group[0].Change == lockfile.Changed {
				details = append(details, d.Summary)
			}
		}
		if d.Field == "prompt" && d.Listed != nil && len(details) == 0 {
			details = []string{d.Detail}
		}
		if a := assets.Find(d.Key()); a != nil && d.Change == lockfile.Added && len(a.Pins)+len(a.Tree) > 0 {
			details = []string{contents(a)}
		} else if len(group) > len(details) && len(details) > 0 {
			details = append(details, "…")
		}
		_, s := changeStyle(d.Change)
		rows = append(rows, []cell{{string(d.Change), s}, {label(d.Kind, d.ID), plain}, {Safe(strings.Join(details, ", ")), dim}})
	}
	p.table(rows)
	if len(rows) > 0 {
		p.line("")
	}
}
