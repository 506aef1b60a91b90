package audit

import (
	"cmp"
	"context"
	"slices"

	"integrity/audit/compare"
	"integrity/audit/live"
	"integrity/audit/relock"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// withLiveTools compares what the locked servers list with their captures.
func withLiveTools(ps pass, r Result, options Options) (Result, error) {
	var servers snapshot.Assets
	for _, a := range r.Assets {
		if !a.Starts() {
			continue
		}
		if why := whyNotStart(ps, r, a, options.Preview); why == "" {
			servers = append(servers, a)
		} else {
			r.Warnings = append(r.Warnings, a.Warning("not started, because "+why))
		}
	}
	r, err := withAnswers(r, servers, options.Live, func(lockfile.Key) bool { return true })
	if err != nil {
		return r, err
	}
	for _, a := range servers {
		if old := cmp.Or(a.Old, &lockfile.Asset{}); old.Captured != nil || !compare.Startable(a, r.Drift) {
			r.Drift = append(r.Drift, compare.Captures(old.Captured, a)...)
		} else if a.Captured != nil {
			r.Unverified = append(r.Unverified, compare.Because(a, compare.NotCaptured, "the lock has none of its tools"))
			r.Warnings = append(r.Warnings, a.Warning("the lock has no tools to compare with; run `integrity lock --live`"))
		}
	}
	r.Drift = compare.Sorted(r.Drift)
	return r, nil
}

// whyNotStart returns "" for a server that may be asked. As in Lock, none runs before the findings in its code are accepted.
func whyNotStart(ps pass, r Result, a *snapshot.Asset, preview *relock.Choice) string {
	injected := func(d compare.Drift) bool { return d.Unapprovable && slices.Contains(a.Sources, d.Path) }
	switch {
	case compare.Startable(a, r.Drift):
		return ""
	case preview == nil || !preview.Picks(a.Asset) || slices.ContainsFunc(r.Drift, injected):
		return "the lock does not hold it as it is now"
	case len(a.Unpinned()) > 0:
		return "its package could not be fetched and scanned first"
	}
	reports, _ := ps.inspect(r.Inventory, r.Comparison, func(one *snapshot.Asset) bool { return one == a })
	if len(reports[a].Findings.Blocking()) > 0 {
		return "it has a high finding that is not accepted"
	}
	return ""
}

// pinForPreview fetches the packages of the changed servers, so that they are scanned before they run. The lock is not written.
func pinForPreview(ps pass, options Options) func(snapshot.Assets) error {
	begin := func() (context.Context, func(string), func()) {
		ctx, end := options.Live.Begin(nil)
		return ctx, nil, end
	}
	return func(assets snapshot.Assets) error {
		changed := slices.DeleteFunc(slices.Clone(assets), func(a *snapshot.Asset) bool {
			return !a.Starts() || !options.Preview.Picks(a.Asset) || lockfile.Diff(a.Old, a.Asset).Empty()
		})
		return fetcher{project: ps.project, runner: ps.project.Runner(ps.layer), Fetching: Fetching{Begin: begin}}.fetchMissing(changed)
	}
}

// withAnswers asks some servers, and gives each what it lists of the entries that takes accepts.
// A server that does not answer keeps what the lock has.
func withAnswers(r Result, servers snapshot.Assets, options *live.Options, takes func(lockfile.Key) bool) (Result, error) {
	if len(servers) == 0 {
		return r, nil
	}
	absent := compare.UnverifiedPins(servers...)
	outcome, err := live.Ask(r.Project, servers, options, func(key lockfile.Key) bool { return takes(key) && !r.Scope.Ignores(key) })
	if err != nil {
		return r, err
	}
	for a, capture := range outcome.Captures {
		a.Captured = capture
	}
	stillAbsent := compare.UnverifiedPins(servers...) // starting a server fills the store
	r.Unverified = slices.Concat(slices.DeleteFunc(r.Unverified, func(u compare.Unverified) bool {
		return slices.Contains(absent, u) && !slices.Contains(stillAbsent, u) ||
			u.Reason == compare.NotCaptured && servers.Find(lockfile.Key{Kind: u.Kind, ID: u.ID}) != nil
	}), outcome.Unanswered, outcome.Refused)
	r.Answered, r.Unanswered = len(servers)-len(outcome.Unanswered), outcome.Unanswered
	r.Warnings = slices.Concat(r.Warnings, outcome.Warnings, live.Collisions(r.Assets))
	return r, nil
}
