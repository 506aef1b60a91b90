package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/lockfile"
	"integrity/scan"
)

// Finding is something in an asset that a person should look at.
type Finding struct {
	Rule     string        `json:"rule"`
	Severity scan.Severity `json:"severity"`
	Kind     lockfile.Kind `json:"asset"`
	ID       string        `json:"id"`
	Message  string        `json:"message"`
	Path     string        `json:"path"`
	Line     int           `json:"line"`
	// Column counts characters from 1, and is 0 where only the line is known.
	Column int `json:"column,omitempty"`
	// Excerpt is the text that was found, with secrets masked and invisible characters escaped.
	Excerpt string `json:"excerpt,omitempty"`
	// Accepted says that the lock records this very hit.
	Accepted bool `json:"accepted,omitempty"`
	// Reason is why it was accepted, if the lock says.
	Reason string `json:"reason,omitempty"`
	// Fingerprint tells this hit from others of its rule in its file, wherever it moves.
	Fingerprint string `json:"-"`
	// ifAdded is set for a finding that is demoted at first sight, to its severity in text that a change adds.
	// Once that has been given, atFirstSight keeps the other.
	ifAdded, atFirstSight scan.Severity
}

// From is the finding as the project around a folder sees it.
func (f Finding) From(folder string) Finding {
	f.Path = asset.From(folder, f.Path)
	return f
}

// Identity is what a lock knows the finding by.
func (f Finding) Identity() lockfile.Accepted {
	return lockfile.Accepted{Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule}
}

// Evidence is the same for findings that show one line, be it in a file that assets share or copied from one to the next.
func (f Finding) Evidence() string {
	if f.Excerpt != "" {
		return strings.Join([]string{f.Rule, string(f.Severity), f.Excerpt}, "\x00")
	}
	return fmt.Sprintf("%s\x00%s\x00%s:%d", f.Rule, f.Fingerprint, f.Path, f.Line)
}

// Findings is a list of them.
type Findings []Finding

// BySeverity returns the list with the most severe first.
func (list Findings) BySeverity() Findings {
	return slices.SortedStableFunc(slices.Values(list), func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
}

// Unaccepted returns those that the lock does not record.
func (list Findings) Unaccepted() Findings {
	return slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return f.Accepted })
}

// Blocking returns the high findings that nobody has accepted.
func (list Findings) Blocking() Findings {
	return slices.DeleteFunc(list.Unaccepted(), func(f Finding) bool { return f.Severity != scan.High })
}

// Alarming reports whether there is a medium or a high finding.
func (list Findings) Alarming() bool {
	return slices.ContainsFunc(list, func(f Finding) bool { return f.Severity != scan.Low })
}

// Acceptance is how a lock records the findings, together with some that it had.
func (list Findings) Acceptance(earlier ...lockfile.Accepted) []lockfile.Accepted {
	accepted := slices.Clone(earlier)
	for _, f := range list {
		f.Severity = cmp.Or(f.atFirstSight, f.Severity) // one content has one lock, whatever changes led to it
		accepted = append(accepted, lockfile.Accepted{
			Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule, Severity: string(f.Severity), Reason: f.Reason,
		})
	}
	slices.SortStableFunc(accepted, func(a, b lockfile.Accepted) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.CompactFunc(accepted, func(a, b lockfile.Accepted) bool { return a.Identity() == b.Identity() })
}

// acceptedBy maps the identity of each finding that a lock accepts for an asset, which may be nil, to the reason.
func acceptedBy(a *lockfile.Asset) map[lockfile.Accepted]string {
	reasons := map[lockfile.Accepted]string{}
	for _, entry := range cmp.Or(a, &lockfile.Asset{}).Accepted {
		reasons[entry.Identity()] = entry.Reason
	}
	return reasons
}

// NewlyAccepted returns what locking an asset accepts beyond an older state of it, which may be nil: the findings in
// its files, whether or not the lock lists them, and then any other that the lock lists.
func NewlyAccepted(inFiles Findings, now, old *lockfile.Asset) (findings Findings) {
	known, reasons := acceptedBy(old), acceptedBy(now)
	add := func(f Finding) {
		if _, before := known[f.Identity()]; !before {
			f.Accepted, f.Reason, known[f.Identity()] = true, reasons[f.Identity()], ""
			findings = append(findings, f)
		}
	}
	for _, f := range inFiles {
		add(f)
	}
	for _, entry := range now.Accepted {
		// The severity that a lock records has no say in what it accepts, so the rule's own is shown.
		rule, ok := scan.Lookup(entry.Rule)
		if !ok {
			rule = scan.Rule{Severity: scan.High, Title: "a rule that this release does not know"}
		}
		add(Finding{
			Rule: entry.Rule, Severity: rule.Severity, Kind: now.Kind, ID: now.ID, Message: rule.Title,
			Path: entry.Path, Line: 1, Fingerprint: entry.Fingerprint,
		})
	}
	return findings
}
