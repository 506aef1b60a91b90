package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/project"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// withMergedLock returns a project whose lock is conflicted as if it had the merge of the two sides.
func withMergedLock(p *project.Project, hashing snapshot.Hashing) (*project.Project, error) {
	ancestor, ours, theirs := p.ConflictSides()
	if ours == nil || theirs == nil {
		return nil, fmt.Errorf("%s has merge-conflict markers, and its two sides cannot be read; "+
			"take one with `git checkout REF -- %[1]s` and lock again, or start anew with --force", p.LockPlace.Name)
	}
	our, ourErr := compareSide(*p, ours, hashing)
	their, theirErr := compareSide(*p, theirs, hashing)
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return nil, err
	}
	merged, undecided := lockfile.Merge(ancestor, our, their)
	for _, a := range merged.Assets {
		a.Accepted = inspect.Findings(nil).Acceptance(a.Accepted...)
	}
	p = p.WithLock(merged)
	for _, key := range undecided {
		message := "both branches changed what %s %s has installed, which is not here to compare; ours is kept"
		if key.Kind == lockfile.MCP {
			message = "the branches locked different things for %s %s; the tools of both are kept until `integrity lock --live` asks it again"
		}
		p.Layers.Warnings = append(p.Layers.Warnings, asset.Warning{Path: p.LockPlace.Name, Message: fmt.Sprintf(message, key.Kind, key.ID)})
	}
	return p, p.LockErr
}

// compareSide compares the files with one side of a conflict.
func compareSide(p project.Project, lock *lockfile.Lock, hashing snapshot.Hashing) (lockfile.Side, error) {
	p.Locked = lock
	r, err := newPass(&p, p.WrittenSettings(), Options{Hashing: hashing}).compare()
	if err != nil {
		return lockfile.Side{}, err
	}
	return lockfile.Side{Lock: lock, Differs: compare.Owners(r.Drift)}, checkResolved(p.Tree, r.Assets)
}

// checkResolved keeps the markers of another file's conflict from being approved along with the merge.
func checkResolved(t *tree.Tree, assets snapshot.Assets) error {
	for _, a := range assets {
		if t.Repo == nil || a.Content == nil {
			continue
		}
		for _, file := range a.Content.Files {
			if !t.Unmerged(file.Path) {
				continue
			}
			if text, _ := t.Read(file.Place, scan.MaxSize); bytes.Contains(text, []byte("\n>>>>>>> ")) {
				return errors.New(file.Name + " still has merge-conflict markers; resolve them, then lock again")
			}
		}
	}
	return t.Err()
}
