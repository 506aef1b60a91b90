package review

import (
	"fmt"
	"slices"

	"integrity/audit"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/lockfile"
)

// The kinds of change that can be made to fail a review.
const (
	Loosened = "loosened"
	Accepted = "accepted"
	Unpinned = "unpinned"
	Gained   = "gained"
)

// Kinds lists them.
var Kinds = []string{Loosened, Accepted, Unpinned, Gained}

// Among returns those of some kinds that the review has.
func (r *Review) Among(kinds []string) []string {
	has := map[string]bool{
		Loosened: len(r.Loosened) > 0, Accepted: r.Findings.Alarming(), Unpinned: len(r.Unpinned) > 0,
		Gained: slices.ContainsFunc(r.Drift, func(d compare.Drift) bool { return len(d.Gained) > 0 }),
	}
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind string) bool { return !has[kind] || !slices.Contains(kinds, kind) })
}

// Concern is one way in which a branch protects less than its base.
type Concern struct {
	Message string
	// Path and Line are where it is written. With no path, it is in the lock.
	Path string
	Line int
}

// MarshalText makes a concern one string in JSON.
func (c Concern) MarshalText() ([]byte, error) { return []byte(c.Message), nil }

// From is the concern as the project around a folder sees it.
func (c Concern) From(folder string) Concern {
	return Concern{"in " + folder + ": " + c.Message, asset.From(folder, c.Path), c.Line}
}

// unpinned lists the packages and tool lists that a step leaves unpinned, unless they were so before and stay as they were.
func unpinned(today *audit.Result, step compare.Comparison) (concerns []Concern) {
	redeclared := map[lockfile.Key]bool{}
	for _, d := range step.Drift {
		redeclared[d.Key()] = redeclared[d.Key()] || d.Change == lockfile.Added || d.Field != "" && d.Listed == nil
	}
	for _, u := range compare.Unverifiable(today.Assets, today.Scope) {
		a := step.Assets.Find(lockfile.Key{Kind: u.Kind, ID: u.ID})
		if a == nil {
			continue
		}
		isNew := false
		switch u.Reason {
		case compare.NotCaptured:
			isNew = a.Old == nil || a.Old.Captured != nil
		case compare.NoDigest:
			isNew = redeclared[a.Key] || a.Old != nil && !lockfile.Diff(a.Old, a.Asset).Empty()
		case compare.Unlockable:
			isNew = redeclared[a.Key] && len(a.Reach.Fetches) > 0
		}
		if isNew {
			path, line := a.Where()
			concerns = append(concerns, Concern{fmt.Sprintf("%s %s: %s", a.Kind, a.ID, u.Message), path, line})
		}
	}
	return concerns
}
