package inspect

import (
	"cmp"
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
	// Fingerprint tells this hit from others of its rule in its file, wherever it moves.
	Fingerprint string `json:"-"`
}

// From is the finding as the project around a folder sees it.
func (f Finding) From(folder string) Finding {
	f.Path = asset.From(folder, f.Path)
	return f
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
		accepted = append(accepted, lockfile.Accepted{Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule, Severity: string(f.Severity)})
	}
	slices.SortFunc(accepted, func(a, b lockfile.Accepted) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.Compact(accepted)
}

// identities is the set of the findings that a lock accepts for an asset, less their severity: a newer scanner may rank them otherwise.
func identities(a *lockfile.Asset) map[lockfile.Accepted]bool {
	set := map[lockfile.Accepted]bool{}
	for _, entry := range cmp.Or(a, &lockfile.Asset{}).Accepted {
		entry.Severity = ""
		set[entry] = true
	}
	return set
}

// NewlyAccepted returns the findings that one state of an asset accepts and an older one, which may be nil, did not.
func NewlyAccepted(now, old *lockfile.Asset) (findings Findings) {
	before := identities(old)
	for _, entry := range now.Accepted {
		// The severity that a lock records has no say in what it accepts, so the rule's own is shown.
		rule, known := scan.Lookup(entry.Rule)
		if !known {
			rule = scan.Rule{Severity: scan.High, Title: "a rule that this release does not know"}
		}
		entry.Severity = ""
		if !before[entry] {
			findings = append(findings, Finding{
				Rule: entry.Rule, Severity: rule.Severity, Kind: now.Kind, ID: now.ID, Message: rule.Title, Path: entry.Path, Line: 1, Accepted: true,
			})
		}
	}
	return findings
}
