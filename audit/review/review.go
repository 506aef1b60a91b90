// Package review helps a person judge a change: the old texts from git, what a branch approves, and the line that each result is at.
package review

import (
	"errors"
	"fmt"
	"path"

	"integrity/audit"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/jsonc"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Review is what today's lock approves that the lock of another commit did not.
type Review struct {
	Project *project.Project
	// Comparison is the step from that lock to this one.
	compare.Comparison
	// Base is the other commit, as the user named it. Locked and BaseLocked say whether each side has a lock.
	Base               string
	Locked, BaseLocked bool
	// Findings are those that were accepted on the way: all that are new in the files, whatever the lock lists.
	Findings inspect.Findings
	// Loosened are the ways in which less is checked or forbidden than before.
	// Unpinned are the packages and tool lists that the lock no longer pins, or that are new and not pinned.
	Loosened, Unpinned []Concern
	// Unapproved is how the files differ from today's lock, which the rest of a review does not show.
	Unapproved []compare.Drift
	// Check is the whole result of that comparison.
	Check    *audit.Result
	Warnings []asset.Warning
	History  *History
}

// Since compares the lock at a commit with today's, and each nested lock likewise.
func Since(ref string, p *project.Project, options audit.Options) (*Review, error) {
	if p.Tree.Repo == nil {
		return nil, errors.New("--base needs a lock in a git repository, and this one is in none")
	}
	commit, err := p.Tree.Repo.Commit(ref)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	today, err := audit.Check(p, options)
	if err != nil {
		return nil, err
	}
	review, err := step(commit, today, options.Narrow)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", ref, err)
	}
	review.Base, review.Check = ref, today
	if today.Locked {
		review.Unapproved = today.Drift
	}
	return review, nil
}

// step is narrowed only by the flags. The project's own `ignore` is part of what is reviewed.
func step(commit string, today *audit.Result, narrow settings.Filter) (*Review, error) {
	p := today.Project
	if p.LockErr != nil {
		return nil, p.LockErr
	}
	old, err := lockAt(p, commit)
	r := &Review{Project: p, Locked: today.Locked, BaseLocked: old != nil}
	if errors.Is(err, lockfile.ErrOlder) {
		r.Warnings = []asset.Warning{{Path: p.LockPlace.Name,
			Message: "the base has the lock of opencode-integrity, so everything counts as added"}}
	} else if err != nil {
		return nil, err
	}
	r.Baseline = snapshot.Baseline(old, today.Inventory)
	if r.Comparison, r.Findings, err = fromFiles(today, r.Baseline, narrow); err != nil {
		return nil, err
	}
	r.Unpinned = unpinned(today, r.Comparison)
	r.History = newHistory(p, r.Comparison, commit)
	r.History.BothLocked = true
	if r.Loosened, err = loosened(r.History); err != nil {
		return nil, err
	}
	for _, nested := range today.Nested {
		folder := p.FolderOf(nested.Project)
		inner, err := step(commit, nested, narrow)
		if err != nil {
			return nil, &project.NestedError{Folder: folder, Err: err}
		}
		r.Drift = append(r.Drift, asset.AllFrom(folder, inner.Drift)...)
		r.Findings = append(r.Findings, asset.AllFrom(folder, inner.Findings)...)
		r.Warnings = append(r.Warnings, asset.AllFrom(folder, inner.Warnings)...)
		r.History.nested[folder] = inner.History
		r.Loosened = append(r.Loosened, asset.AllFrom(folder, inner.Loosened)...)
		r.Unpinned = append(r.Unpinned, asset.AllFrom(folder, inner.Unpinned)...)
	}
	r.Findings = r.Findings.BySeverity()
	return r, nil
}

// lockAt finds a commit's lock as Open would have found it then. It returns nil if there was none.
func lockAt(p *project.Project, commit string) (*lockfile.Lock, error) {
	t := p.Tree
	root, _ := t.GitPath(t.Project())
	paths := []string{path.Join(root, lockfile.FileName)}
	if p.Options.Lockfile != "" {
		given, inRepository := t.GitPath(p.LockPlace)
		paths[0] = given
		if !inRepository {
			return nil, fmt.Errorf("%s is outside the repository, so no commit has it", p.LockPlace.Name)
		}
	} else {
		text, _, _ := t.Repo.Blob(commit+":"+path.Join(root, settings.ProjectFile), jsonc.MaxSize) // no settings name no lock
		if layer, err := settings.Parse(settings.ProjectFile, text); err == nil && layer.Lockfile != "" {
			paths = append(paths, path.Join(root, layer.Lockfile))
		}
		if today, inRepository := t.GitPath(p.LockPlace); inRepository && today != paths[0] {
			paths = append(paths, today)
		}
	}
	for _, name := range paths {
		text, found, err := t.Repo.FileAt(commit, name, lockfile.MaxSize)
		if err != nil {
			return nil, err
		}
		if found {
			lock, err := lockfile.Parse(string(text))
			if err != nil {
				return nil, fmt.Errorf("%s: %w; choose another base", name, err)
			}
			return lock, nil
		}
	}
	return nil, nil
}
