// Package sarif writes a result as a SARIF 2.1.0 log that GitHub code scanning accepts.
// The log holds no time and no path of this machine, so the same project gives the same bytes.
package sarif

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"

	"integrity/audit"
	"integrity/audit/asset"
	"integrity/audit/inspect"
	"integrity/audit/report"
	"integrity/audit/review"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/scan"
)

const (
	// maxResults is how many results of a run GitHub keeps. With maxMessage it holds a log far below GitHub's 10 MB, gzipped.
	maxResults = 5000
	maxMessage = 1000
	// fingerprintKey is ours alone. GitHub's own key is left for its upload action to fill in.
	fingerprintKey = "integrity/v1"
)

// Writer writes logs.
type Writer struct {
	Out io.Writer
	// Version is integrity's own.
	Version string
}

// entry is one result before it is written.
type entry struct {
	review.Location
	rule     string
	severity scan.Severity
	message  string
	// identity tells the result from others of its rule in its file, wherever its line moves.
	identity []string
}

// Project writes drift, and the findings that nobody has accepted. With strict, what could have been verified is a result too.
func (w Writer) Project(r *audit.Result, strict bool) error {
	return w.write(projectEntries(r, strict), invocation(r.Warnings))
}

func projectEntries(r *audit.Result, strict bool) (entries []entry) {
	if !r.Locked {
		entries = append(entries, entry{review.LocateLock(r), ruleNoLock, scan.High,
			"there is no " + r.Project.LockPlace.Name + "; run `integrity lock` and commit it", nil})
	}
	for _, located := range review.Locate(r) {
		switch f, u := located.Finding, located.Unverified; {
		case located.Drift != nil:
			entries = append(entries, driftEntry(located))
		case f != nil && !f.Accepted:
			entries = append(entries, findingEntry(located.Location, *f))
		case u != nil && (strict && u.Verifiable() || slices.Contains(r.Unanswered, *u)):
			message := fmt.Sprintf("%s %s is unverified (%s): %s", u.Kind, u.ID, u.Reason, u.Message)
			entries = append(entries, entry{located.Location, ruleUnverified, scan.Medium, message,
				[]string{string(u.Kind), u.ID, string(u.Reason)}})
		}
	}
	return entries
}

// Scan writes the findings of `scan`, whose paths start from a directory.
func (w Writer) Scan(r *audit.Scanned, directory string) error {
	var entries []entry
	locate := review.LocatorFrom(directory)
	for _, f := range r.Findings {
		at := locate(f.Path, f.Line)
		at.Column = f.Column
		entries = append(entries, findingEntry(at, f))
	}
	return w.write(entries, invocation(r.Warnings))
}

// Failure writes the log of a run that could not tell. It has a result, since a log with none reads as a clean one.
func (w Writer) Failure(failure error, at review.Location) error {
	const exitUnknown = 2
	run := gosarif.NewInvocation().WithExecutionSuccess(false).WithExitCode(exitUnknown)
	run.ToolExecutionNotifications = []*gosarif.Notification{{Level: "error", Message: message(failure.Error())}}
	return w.write([]entry{{at, ruleFailed, scan.High, "integrity could not tell: " + failure.Error(), nil}}, run)
}

func driftEntry(located review.Located) entry {
	d := located.Drift
	e := entry{located.Location, driftRule(d.Kind, d.Change), d.Severity, d.Message, []string{d.ID, d.Field}}
	if file := located.File; file != nil {
		e.message = fmt.Sprintf("%s %s changed: %s", d.Kind, d.ID, file.Phrase())
		e.identity = append(e.identity, file.Path)
		for _, use := range d.Gained {
			if use.Path == file.Path || file == &d.Paths[0] && !slices.Contains(d.Files, use.Path) {
				e.message += "; now uses " + use.Capability
			}
		}
	}
	return e
}

func findingEntry(at review.Location, f inspect.Finding) entry {
	text := fmt.Sprintf("%s %s: %s", f.Kind, f.ID, f.Message)
	if f.Excerpt != "" {
		text += ". Found: " + f.Excerpt
	}
	return entry{at, f.Rule, f.Severity, text, []string{string(f.Kind), f.ID, f.Fingerprint}}
}

// invocation is that of a run which could tell something. GitHub drops every result of one that is not successful.
func invocation(warnings []asset.Warning) *gosarif.Invocation {
	run := gosarif.NewInvocation().WithExecutionSuccess(true)
	for _, warning := range warnings[:min(len(warnings), maxResults)] {
		note := &gosarif.Notification{Level: "warning", Message: message(warning.String())}
		run.ToolExecutionNotifications = append(run.ToolExecutionNotifications, note)
	}
	return run
}

func (w Writer) write(entries []entry, invocation *gosarif.Invocation) error {
	run := gosarif.NewRun(gosarif.Tool{Driver: &gosarif.ToolComponent{Name: "integrity", Version: &w.Version}})
	run.ColumnKind, run.Invocations, run.Results = "unicodeCodePoints", []*gosarif.Invocation{invocation}, []*gosarif.Result{}
	indexes, seen := map[string]int{}, map[string]int{}
	for i, rule := range rules() {
		indexes[rule.ID], run.Tool.Driver.Rules = i, append(run.Tool.Driver.Rules, describe(rule))
	}
	for _, e := range mostSevere(entries) {
		id := hash.Bytes(fmt.Appendf(nil, "%q", append([]string{e.rule, e.Path}, e.identity...))).Short()
		seen[id]++
		run.Results = append(run.Results, gosarif.NewRuleResult(rulePrefix+e.rule).WithRuleIndex(indexes[e.rule]).
			WithLevel(level(e.severity)).WithMessage(message(e.message)).WithLocations(location(e.Location)).
			WithPartialFingerPrints(map[string]any{fingerprintKey: fmt.Sprintf("%s:%d", id, seen[id])}))
	}
	log, err := gosarif.New(gosarif.Version210RTM5)
	if err != nil {
		return err
	}
	// The library takes the name of the errata's schema for the version.
	log.Version = string(gosarif.Version210)
	log.AddRun(run)
	return report.WriteJSON(w.Out, log)
}

// mostSevere puts the entries in order, and says so if they do not all fit.
func mostSevere(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(b.severity.Rank()-a.severity.Rank(), strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	if len(entries) <= maxResults {
		return entries
	}
	kept, omitted := entries[:maxResults-1], entries[maxResults-1:]
	return append(kept, entry{omitted[0].Location, ruleOmitted, scan.Medium,
		fmt.Sprintf("%d more results are left out; `--json` lists them all", len(omitted)), nil})
}

// message keeps hostile text from becoming a link or a placeholder, which SARIF allows even in plain text.
func message(text string) *gosarif.Message {
	if runes := []rune(text); len(runes) > maxMessage {
		text = string(runes[:maxMessage]) + "…"
	}
	return gosarif.NewTextMessage(strings.NewReplacer("](", `] (`, "{", "{{", "}", "}}").Replace(report.Safe(text)))
}

func location(at review.Location) []*gosarif.Location {
	uri := url.URL{Path: at.Path}
	if tree.IsAbsolute(at.Path) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(at.Path, "/")}
	}
	start := max(1, at.Column)
	region := gosarif.NewSimpleRegion(at.Line, at.Line).WithStartColumn(start).WithEndColumn(max(start, at.Width) + 1)
	physical := gosarif.NewPhysicalLocation().WithArtifactLocation(gosarif.NewSimpleArtifactLocation(uri.String())).WithRegion(region)
	return []*gosarif.Location{gosarif.NewLocationWithPhysicalLocation(physical)}
}
