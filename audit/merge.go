package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"integrity/lockfile"
	"integrity/scan"
)

// mergeLock replaces a conflicted lock, in memory, by the merge of its two sides.
func (p *Project) mergeLock() error {
	ancestor, ours, theirs := p.conflictSides()
	if ours == nil || theirs == nil {
		return fmt.Errorf("%s has merge-conflict markers, and its two sides cannot be read; take one with `git checkout REF -- %[1]s` and lock again, or start anew with --force", p.LockPlace.Name)
	}
	our, ourErr := p.judge(ours)
	their, theirErr := p.judge(theirs)
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return err
	}
	merged, undecided := lockfile.Merge(ancestor, our, their)
	for _, a := range merged.Assets {
		a.Accepted = sortAccepted(a.Accepted)
	}
	for _, key := range undecided {
		message := "both branches changed what %s %s has installed, which is not here to compare; ours is kept"
		if key.Kind == lockfile.MCP {
			message = "the branches locked different things for %s %s; the tools of both are kept until `integrity lock --live` asks it again"
		}
		p.layers.warnings = append(p.layers.warnings, Warning{Path: p.LockPlace.Name, Message: fmt.Sprintf(message, key.Kind, key.ID)})
	}
	return p.adopt(merged)
}

// adopt makes a lock the one that the project is compared with, and its settings those that apply.
func (p *Project) adopt(lock *lockfile.Lock) error {
	locked := layers{written: p.layers.written}
	if err := locked.readLocked(lock); err != nil {
		return &LockError{p.LockPlace.Name, err}
	}
	p.Locked, p.LockErr, p.layers.locked = lock, nil, locked.locked
	return nil
}

// conflictSides prefers the sides in the file, which hold all that git merged cleanly. Git merges by line,
// though, so they may be no locks at all; the index then has each branch's own.
func (p *Project) conflictSides() (ancestor, ours, theirs *lockfile.Lock) {
	parse := func(text string) *lockfile.Lock {
		lock, _ := lockfile.Parse(text) // nil says enough
		return lock
	}
	ourText, theirText := lockfile.Sides(p.LockText)
	ours, theirs = parse(ourText), parse(theirText)
	path, inRepository := p.Tree.GitPath(p.LockPlace)
	if ours != nil && theirs != nil || !inRepository {
		return nil, ours, theirs
	}
	stage := func(number string) *lockfile.Lock {
		text, _, _ := p.Tree.Repo.Blob(":"+number+":"+path, lockfile.MaxSize) // no text parses as no lock
		return parse(string(text))
	}
	return stage("1"), stage("2"), stage("3")
}

// judge compares the files with one side of a conflict.
func (p *Project) judge(lock *lockfile.Lock) (lockfile.Side, error) {
	side, trial := lockfile.Side{Lock: lock, Differs: map[lockfile.Key]bool{}}, *p
	trial.Locked, trial.options.Live = lock, nil
	r, err := trial.look(view{layer: p.layers.own(p.Tree)})
	if err != nil {
		return side, err
	}
	for _, drift := range r.Drift {
		side.Differs[drift.Owner()] = true
	}
	return side, r.unresolvedFile()
}

// unresolvedFile keeps the markers of another file's conflict from being approved along with the merge.
func (r *Result) unresolvedFile() error {
	t := r.Project.Tree
	if t.Repo == nil {
		return nil
	}
	for _, a := range r.Assets {
		if a.Content == nil {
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
