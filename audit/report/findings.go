package report

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/snapshot"
	"integrity/scan"
)

var severityStyle = map[scan.Severity]style{scan.High: red, scan.Medium: yellow, scan.Low: dim}

// Findings prints findings in the order given, and then what to do about each rule. Low ones are only counted, unless asked for.
func (p Printer) Findings(findings []inspect.Finding) {
	var rules []string
	low := 0
	for _, group := range byEvidence(findings) {
		f := group[0]
		if f.Severity == scan.Low && !p.ShowLow {
			low += len(group)
			continue
		}
		accepted := ""
		if f.Accepted {
			accepted = p.paint(dim, "  accepted")
		} else if !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
		p.line("%s  %s  %s%s", p.paint(severityStyle[f.Severity], string(f.Severity)), p.paint(bold, f.Rule), label(f.Kind, f.ID), accepted)
		at := place(f.Path, f.Line)
		if f.Column > 0 {
			at = fmt.Sprintf("%s:%d:%d", Safe(f.Path), f.Line, f.Column)
		}
		p.line("    %s: %s", p.paint(dim, at), Safe(f.Message))
		if f.Excerpt != "" {
			p.line("    %s %s", p.paint(dim, "│"), Safe(f.Excerpt))
		}
		if len(group) > 1 {
			p.line("    %s", p.paint(dim, "also in "+alsoIn(group[1:], Safe)))
		}
		if f.Accepted && f.Reason != "" {
			p.line("    %s %s", p.paint(dim, "reason:"), Safe(f.Reason))
		}
	}
	if len(rules) > 0 {
		p.line("")
	}
	for _, id := range rules {
		rule, _ := scan.Lookup(id)
		p.line("%s", p.paint(dim, id+": "+rule.Why+" "+rule.Fix))
	}
	if low > 0 {
		p.line("%s", p.paint(dim, count(low, "low finding")+" not shown; --show-low lists "+verb(low, "it", "them")))
	}
	if len(findings) > 0 {
		p.line("")
	}
}

// byEvidence groups the findings that show one line, in the order of each group's first.
func byEvidence(findings []inspect.Finding) (groups [][]inspect.Finding) {
	at := map[string]int{}
	for _, f := range findings {
		key := fmt.Sprint(f.Evidence(), f.Accepted, f.Reason)
		if _, known := at[key]; !known {
			at[key], groups = len(groups), append(groups, nil)
		}
		groups[at[key]] = append(groups[at[key]], f)
	}
	return groups
}

// alsoIn names the first few assets that share a finding, each through quote.
func alsoIn(findings []inspect.Finding, quote func(string) string) string {
	const mostNamed = 5
	var names []string
	for _, f := range findings[:min(len(findings), mostNamed)] {
		names = append(names, fmt.Sprintf("%s %s (%s)", f.Kind, quote(f.ID), quote(place(f.Path, f.Line))))
	}
	if len(findings) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more", len(findings)-mostNamed))
	}
	return strings.Join(names, ", ")
}

// capabilities lists where each capability of each asset shows.
func (p Printer) capabilities(assets []*snapshot.Asset, reports inspect.Reports) {
	var rows [][]cell
	for _, a := range assets {
		name := label(a.Kind, a.ID)
		for _, use := range reports.Uses(a) {
			rows, name = append(rows, []cell{{name, plain}, {Safe(use.Capability), cyan}, {Safe(use.Location()), dim}}), ""
		}
	}
	if len(rows) > 0 {
		p.line("%s", p.paint(bold, "capabilities"))
		p.table(rows)
		p.line("")
	}
}

// capabilityKinds names a list's capabilities without their hosts and paths, to fit a table's cell.
func capabilityKinds(capabilities []string) string {
	var kinds []string
	for _, capability := range capabilities {
		kind, _, _ := strings.Cut(capability, ":")
		kinds = append(kinds, kind)
	}
	return Safe(strings.Join(slices.Compact(kinds), ", "))
}

// gains prints the capabilities that came with a change.
func (p Printer) gains(d compare.Drift, words string) {
	for _, use := range d.Gained {
		p.line("    %s", strings.TrimSpace(p.paint(yellow, "! "+words+" "+Safe(use.Capability))+"  "+p.paint(dim, Safe(use.Location()))))
	}
}
