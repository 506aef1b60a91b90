package report

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/review"
	"integrity/audit/snapshot"
	"integrity/lockfile"
	"integrity/scan"
)

// CheckMarkdown is Check for a comment or a job summary.
func (p Printer) CheckMarkdown(r *audit.Result, strict bool) {
	m := p.summary(r, nil)
	if strict {
		m.unverified(r.Unverified)
	}
	m.writeTo(p.Out)
}

// DiffMarkdown is CheckMarkdown with the changed lines.
func (p Printer) DiffMarkdown(r *audit.Result, history *review.History) {
	m := p.summary(r, history)
	if r.Locked {
		m.details(r.Drift, history)
	}
	m.writeTo(p.Out)
}

// AuditMarkdown is CheckMarkdown with the inventory.
func (p Printer) AuditMarkdown(r *audit.Result) {
	m := p.summary(r, nil)
	m.unverified(r.Unverified)
	m.inventory(r.Assets)
	m.writeTo(p.Out)
}

// ScanMarkdown is Scan for a comment or a job summary.
func (p Printer) ScanMarkdown(r *audit.Scanned) {
	m := &page{}
	if r.Findings.Alarming() {
		m.add("## integrity: ✗ there are findings to review")
	} else {
		m.add("## integrity: ✓ no medium or high finding")
	}
	m.findings("Findings", r.Findings, p.ShowLow)
	m.inventory(r.Assets)
	m.writeTo(p.Out)
}

// ReviewMarkdown is Review for a pull request. What most needs a person comes first, in case the rest is cut.
func (p Printer) ReviewMarkdown(r *review.Review) {
	m := &page{}
	m.add("## integrity: %s", reviewSummary(r, code))
	if len(r.Unapproved) > 0 {
		m.add("\n**%s.** `integrity diff` shows how.", unapprovedSummary(r))
	}
	m.concerns("Loosened settings", r.Loosened)
	m.findings("Accepted findings", r.History.OnlyFindings(r.Findings), true)
	m.concerns("Not pinned", r.Unpinned)
	m.drift(r.Assets, r.History.Only(r.Drift))
	m.details(r.Drift, r.History)
	m.writeTo(p.Out)
}

// summary starts a page with the verdict, the drift and the findings.
func (p Printer) summary(r *audit.Result, history *review.History) *page {
	m, lock, n := &page{}, code(r.Project.LockPlace.Name), len(byAsset(r.Drift))
	switch coverage := (Printer{}).coverage(r); {
	case r.LockUnstaged:
		m.add("## integrity: ✗ %s matches what is staged, but is not staged itself", lock)
	case !r.Locked:
		m.add("## integrity: there is no %s\n\n%s found%s. Run `integrity lock` and commit the lock.", lock, count(total(r), "asset"), coverage)
	case n > 0:
		m.add("## integrity: ✗ %s %s from %s\n\nUndo each change, or approve it with `integrity lock%s`%s.",
			count(n, "asset"), verb(n, "differs", "differ"), lock, liveIfNeeded(r.Drift), coverage)
		m.drift(r.Assets, history.Only(r.Drift))
	case len(r.Unanswered) > 0:
		m.add("## integrity: %s did not answer\n\nAll else matches %s%s.", count(len(r.Unanswered), "server"), lock, coverage)
	default:
		m.add("## integrity: ✓ %s %s %s%s", count(total(r), "asset"), verb(total(r), "matches", "match"), lock, coverage)
	}
	m.findings("Findings", history.OnlyFindings(r.Findings), p.ShowLow)
	return m
}

func (m *page) concerns(title string, concerns []review.Concern) {
	var items []string
	for _, c := range concerns {
		items = append(items, code(c.Message))
	}
	m.section(title, items)
}

func named(kind lockfile.Kind, id string) string { return string(kind) + " " + code(id) }

func driftName(d compare.Drift) string {
	if d.Project != "" {
		return named(d.Kind, d.ID) + " in " + code(d.Project)
	}
	return named(d.Kind, d.ID)
}

// drift gives each asset one line.
func (m *page) drift(assets snapshot.Assets, drift []compare.Drift) {
	var gains, items []string
	for _, group := range byAsset(drift) {
		head := group[0]
		for _, use := range head.Gained {
			gains = append(gains, driftName(head)+" now uses "+code(use.Capability))
		}
		var details []string
		if a := assets.Find(head.Key()); a != nil && head.Change == lockfile.Added && head.Project == "" {
			details = append(details, contents(a))
		}
		for _, d := range group {
			if d.Change == lockfile.Changed && d.Summary != "" {
				details = append(details, d.Summary)
			}
		}
		item := fmt.Sprintf("**%s** %s", head.Change, driftName(head))
		if text := strings.Join(details, "; "); text != "" {
			item += ": " + code(text)
		}
		items = append(items, item)
	}
	m.section("Gained capabilities", gains)
	m.section("Changes", items)
}

// details shows what the text report does below each asset.
func (m *page) details(drift []compare.Drift, history *review.History) {
	const indent = "    "
	drift = history.Only(drift)
	defer history.ReadAhead(drift)()
	for _, group := range byAsset(drift) {
		mostLines := 60
		if len(history.Packages(group[0])) > 0 {
			mostLines = 400
		}
		var text strings.Builder
		Printer{Out: &text}.drift(group, history)
		lines := strings.Split(strings.TrimSpace(text.String()), "\n")[1:]
		if len(lines) <= 1 && group[0].Change == lockfile.Changed || len(lines) == 0 { // the list has said as much
			continue
		}
		shown, rest := lines[:min(len(lines), mostLines)], ""
		if len(lines) > mostLines {
			rest = fmt.Sprintf("\n\n%s not shown.", count(len(lines)-mostLines, "more line"))
		}
		isListing := slices.ContainsFunc(group, func(d compare.Drift) bool { return d.Listed != nil })
		for i, line := range shown {
			inner, isText := strings.CutPrefix(strings.TrimPrefix(line, indent), indent)
			switch {
			// A description is one long line, which a list wraps and a block would push out of sight.
			case isListing && isText:
				shown[i] = "  - " + code(strings.TrimPrefix(inner, "│ "))
			case isListing:
				shown[i] = "- " + code(inner)
			case isText:
				shown[i] = inner
			default:
				shown[i] = "# " + inner
			}
		}
		body := strings.Join(shown, "\n")
		if !isListing {
			body = fenced(shown)
		}
		m.add("\n#### %s %s\n\n%s%s", group[0].Change, driftName(group[0]), body, rest)
	}
}

func (m *page) findings(title string, findings []inspect.Finding, showLow bool) {
	var items []string
	low := 0
	for _, group := range byEvidence(findings) {
		f := group[0]
		if f.Severity == scan.Low && !showLow {
			low += len(group)
			continue
		}
		item := fmt.Sprintf("**%s** %s in %s, at %s: %s", f.Severity, code(f.Rule), named(f.Kind, f.ID),
			code(place(f.Path, f.Line)), code(f.Message))
		if f.Accepted {
			item += " (accepted)"
		}
		if f.Excerpt != "" {
			item += "\n  - " + code(f.Excerpt)
		}
		if len(group) > 1 {
			item += "\n  - also in " + alsoIn(group[1:], code)
		}
		if f.Accepted && f.Reason != "" {
			item += "\n  - reason: " + code(f.Reason)
		}
		items = append(items, item)
	}
	if low > 0 {
		items = append(items, count(low, "low finding")+", which `--show-low` lists")
	}
	m.section(title, items)
}

func (m *page) unverified(entries []compare.Unverified) {
	var items []string
	for _, u := range entries {
		items = append(items, fmt.Sprintf("**%s** %s: %s", u.Reason, named(u.Kind, u.ID), code(u.Message)))
	}
	m.section("Unverified", items)
}

func (m *page) inventory(assets []*snapshot.Asset) {
	var items []string
	for _, a := range assets {
		item := named(a.Kind, a.ID)
		if what := contents(a); what != "" {
			item += ": " + code(what)
		}
		if len(a.Capabilities) > 0 {
			item += ", uses " + code(strings.Join(a.Capabilities, ", "))
		}
		items = append(items, item)
	}
	m.section("Assets", items)
}
