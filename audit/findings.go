package audit

import (
	"cmp"
	"slices"
	"strings"

	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
)

// examine looks for findings in the assets that are wanted, and lists them most severe first.
func (r *Result) examine(wanted func(*Asset) bool) {
	r.eachAsset(func(_ int, a *Asset) {
		if a.Item == nil || !wanted(a) {
			return
		}
		a.findings = structuralFindings(a)
		accepted := map[lockfile.Accepted]bool{}
		for _, entry := range a.Accepted {
			entry.Severity = "" // a newer scanner may rank it otherwise
			accepted[entry] = true
		}
		for i, f := range a.findings {
			a.findings[i].Accepted = accepted[lockfile.Accepted{Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule}]
		}
	})
	for _, a := range r.Assets {
		r.Findings = append(r.Findings, a.findings...)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
}

func newFinding(a *Asset, ruleID, path string, line int, evidence string) Finding {
	rule, _ := scan.Lookup(ruleID)
	return Finding{
		Rule: ruleID, Severity: rule.Severity, Kind: a.Kind, ID: a.ID, Message: rule.Title, Path: path, Line: line,
		Fingerprint: hash.Bytes([]byte(evidence)).Short(),
	}
}

// structuralFindings are those that turn up while files are gathered.
func structuralFindings(a *Asset) (findings []Finding) {
	links := a.Content.Links
	if len(a.Copies) > 0 {
		links = slices.Concat(links, a.Copies[0].Content.Links)
	}
	for _, link := range links {
		if _, followed := a.Files.Find(link.Name); link.Escapes && !followed {
			findings = append(findings, newFinding(a, scan.LinkEscapes, link.Name, 1, link.Target))
		}
	}
	for _, problem := range a.Closure.Problems {
		rule := scan.Unparsable
		if problem.TooLarge {
			rule = scan.TooLarge
		}
		// Nothing is known of such a file, so accepting it holds for these bytes alone.
		digest, _ := a.Files.Find(problem.File.Name)
		findings = append(findings, newFinding(a, rule, problem.File.Name, problem.Line, digest.String()))
	}
	return findings
}

// acceptance is how the lock records an asset's findings.
func acceptance(findings []Finding) (accepted []lockfile.Accepted) {
	for _, f := range findings {
		accepted = append(accepted, lockfile.Accepted{Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule, Severity: string(f.Severity)})
	}
	return sortAccepted(accepted)
}

func sortAccepted(accepted []lockfile.Accepted) []lockfile.Accepted {
	slices.SortFunc(accepted, func(a, b lockfile.Accepted) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.Compact(accepted)
}
