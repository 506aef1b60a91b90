package sarif

import (
	"cmp"
	"fmt"
	"slices"

	"integrity/audit/review"
	"integrity/audit/settings"
	"integrity/lockfile"
	"integrity/scan"
)

// Review writes what a branch approves that a reviewer must not miss: all that `--fail-on` can name.
// Code scanning takes one log for a tool, so it has the results of Project too.
func (w Writer) Review(r *review.Review, strict bool) error {
	entries := projectEntries(r.Check, strict)
	locate := r.Locator()
	concerns := func(rule string, severity scan.Severity, list []review.Concern) {
		for _, c := range list {
			entries = append(entries, entry{locate(settings.Key, c.Path, c.Line), rule, severity, c.Message, []string{c.Message}})
		}
	}
	concerns(ruleLoosened, scan.High, r.Loosened)
	concerns(ruleUnpinned, scan.Medium, r.Unpinned)
	for _, f := range r.Findings {
		e := findingEntry(locate(lockfile.Key{Kind: f.Kind, ID: f.ID}, f.Path, f.Line), f)
		e.message += ". This branch accepts it: " + cmp.Or(f.Reason, "no reason is given")
		entries = append(entries, e)
	}
	for _, d := range r.Drift {
		for _, use := range d.Gained {
			at := locate(d.Key(), d.Path, d.Line)
			if use.Path != "" && !use.Cached {
				at = locate(d.Key(), use.Path, use.Line)
			}
			message := fmt.Sprintf("%s %s now uses %s", d.Kind, d.ID, use.Capability)
			entries = append(entries, entry{at, ruleGained, scan.Medium, message, []string{d.ID, use.Capability}})
		}
	}
	return w.write(entries, invocation(slices.Concat(r.Check.Warnings, r.Warnings)))
}
