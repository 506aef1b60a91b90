package audit

import (
	"fmt"
	"slices"

	"integrity/audit/compare"
	"integrity/audit/git"
	"integrity/audit/project"
)

const outsideCheckout = "it is outside this sparse checkout, and differs in git's index; " +
	"bring it in with `git sparse-checkout add` or `git sparse-checkout disable` to review and lock it"

// withSparseDrift adds what differs in the part of the commit that a sparse checkout leaves out, as far as the clone has fetched it.
// During a merge with conflicts, that part stays listed as absent.
func withSparseDrift(r *Result, options Options) (*Result, error) {
	t, where := r.Project.Tree, r.Project.Options
	if where.Staged || r.Project.Locked == nil || !t.IsSparse() || slices.ContainsFunc(t.Repo.Index, git.Entry.Unmerged) {
		return r, nil
	}
	where.Staged, options.Live, options.Opened, options.Remember = true, nil, nil, nil
	// One file that cannot be read must not hide the drift of the others.
	failed := func(err error) (*Result, error) {
		return nil, fmt.Errorf("in git's index, by which this sparse checkout is checked: %w", err)
	}
	p, err := project.Open(where)
	if err != nil {
		return failed(err)
	}
	defer p.Close()
	withLock, err := p.WithWorkTreeLock()
	if err != nil {
		return failed(err)
	}
	staged, err := check(withLock, options, false)
	if err != nil {
		return failed(err)
	}
	known := map[[2]string]bool{}
	for _, d := range r.Drift {
		known[[2]string{d.Project, d.Key().String()}] = true
	}
	for _, d := range staged.Drift {
		// Other differences are those of a work tree with unstaged changes.
		outside := t.OutsideCheckout(d.Path) || slices.ContainsFunc(d.Files, t.OutsideCheckout)
		if outside && !known[[2]string{d.Project, d.Key().String()}] {
			d.Hint, d.Unapprovable = outsideCheckout, true
			r.Drift = append(r.Drift, d)
		}
	}
	r.Drift = compare.Sorted(r.Drift)
	return r, nil
}
