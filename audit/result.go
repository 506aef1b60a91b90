package audit

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Result is what one check of a project found. It is plain data: renderers read it, and nothing changes it.
type Result struct {
	Project *project.Project
	// Scope is what the check took in, and Inventory what discovery found before that was applied.
	Scope     settings.Scope
	Inventory *asset.Inventory
	compare.Comparison
	// LeftOut are the locked assets that this run did not look at.
	LeftOut []*lockfile.Asset

	// Locked says whether there was a lock to compare with. Without one, everything is Added.
	Locked bool
	// LockUnstaged says that the staged files match the lock in the work tree, which is itself not staged.
	LockUnstaged bool
	// Reports has one for each asset that was inspected, and Findings those of their findings that are to be shown.
	Reports    inspect.Reports
	Findings   inspect.Findings
	Unverified []compare.Unverified
	Warnings   []asset.Warning
	// Answered counts the servers that answered when they were asked. Unanswered are those that did not, and are in Unverified too.
	Answered   int
	Unanswered []compare.Unverified
	// NotCovered counts the global assets that neither this lock nor the user's own holds.
	NotCovered int
	// Nested are the results for the folders that have their own lock.
	// Their drift, findings, unverified content and warnings are in the lists above too.
	Nested []*Result
}

// OK reports whether there is a lock and everything matches it.
func (r *Result) OK() bool { return r.Locked && len(r.Drift) == 0 && len(r.Unanswered) == 0 }

// Verifiable returns what could have been verified and was not.
func (r *Result) Verifiable() []compare.Unverified {
	return slices.DeleteFunc(slices.Clone(r.Unverified), func(u compare.Unverified) bool { return !u.Verifiable() })
}

// WithNested returns a result and those of all the projects nested in it.
func (r *Result) WithNested() []*Result {
	all := []*Result{r}
	for _, nested := range r.Nested {
		all = append(all, nested.WithNested()...)
	}
	return all
}

// Uncaptured returns the servers whose tools were never captured, and that can start from what is locked.
func (r *Result) Uncaptured() snapshot.Assets {
	return slices.DeleteFunc(slices.Clone(r.Assets), func(a *snapshot.Asset) bool {
		return !a.Starts() || a.Captured != nil || len(a.Unpinned()) > 0 || !compare.Startable(a, r.Drift)
	})
}
