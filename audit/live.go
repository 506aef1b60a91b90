package audit

import (
	"slices"

	"integrity/audit/compare"
	"integrity/audit/live"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// withLiveTools compares what the locked servers list with their captures.
func withLiveTools(r Result, options *live.Options) (Result, error) {
	var servers snapshot.Assets
	for _, a := range r.Assets {
		if a.Starts() && compare.Startable(a, r.Drift) {
			servers = append(servers, a)
		} else if a.Starts() {
			r.Warnings = append(r.Warnings, a.Warning("not started, because the lock does not hold it as it is now"))
		}
	}
	r, err := withAnswers(r, servers, options, func(lockfile.Key) bool { return true })
	if err != nil {
		return r, err
	}
	for _, a := range servers {
		if a.Old.Captured != nil {
			r.Drift = append(r.Drift, compare.Captures(a.Old.Captured, a)...)
		} else if a.Captured != nil {
			r.Unverified = append(r.Unverified, compare.Because(a, compare.NotCaptured, "the lock has none of its tools"))
			r.Warnings = append(r.Warnings, a.Warning("the lock has no tools to compare with; run `integrity lock --live`"))
		}
	}
	r.Drift = compare.Sorted(r.Drift)
	return r, nil
}

// withAnswers asks some servers, and gives each what it lists of the entries that takes accepts.
// A server that does not answer keeps what the lock has.
func withAnswers(r Result, servers snapshot.Assets, options *live.Options, takes func(lockfile.Key) bool) (Result, error) {
	if len(servers) == 0 {
		return r, nil
	}
	outcome, err := live.Ask(r.Project, servers, options, func(key lockfile.Key) bool { return takes(key) && !r.Scope.Ignores(key) })
	if err != nil {
		return r, err
	}
	for a, capture := range outcome.Captures {
		a.Captured = capture
	}
	r.Unverified = slices.Concat(slices.DeleteFunc(r.Unverified, func(u compare.Unverified) bool {
		return u.Reason == compare.NotCaptured && servers.Find(lockfile.Key{Kind: u.Kind, ID: u.ID}) != nil
	}), outcome.Unanswered, outcome.Refused)
	r.Answered, r.Unanswered = len(servers)-len(outcome.Unanswered), outcome.Unanswered
	r.Warnings = slices.Concat(r.Warnings, outcome.Warnings, live.Collisions(r.Assets))
	return r, nil
}
