package audit

import (
	"errors"
	"path/filepath"
	"slices"

	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// openStaged reads the project as the next commit would have it.
func (p *Project) openStaged(layout tree.Layout, start, top string) (*Project, error) {
	switch {
	case p.options.Global:
		return nil, errors.New("--staged and --global contradict each other: your own lock is in no repository")
	case top == "":
		return nil, errors.New("--staged needs a git repository, and this folder is in none")
	}
	repo, err := git.Open(top)
	if err == nil {
		err = repo.DropIntentToAdd()
	}
	if err != nil {
		return nil, err
	}
	layout.Repo = repo
	source := tree.NewIndex(repo)
	// A lock that is only in the work tree still marks the project, so that we can say that it is not staged.
	for dir := start; len(dir) > len(layout.Root); dir = filepath.Dir(dir) {
		if kind, _ := source.Kind(filepath.Join(dir, lockfile.FileName)); kind == tree.File {
			layout.Root = dir
		}
	}
	p.Tree, p.above = tree.New(layout, source), foldersAbove(layout.Root, top)
	if err := p.load(p.Tree); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Staged reports whether the project is read from git's index.
func (p *Project) Staged() bool { return p.options.Staged }

func (p *Project) workTree() *tree.Tree { return tree.New(p.Tree.Layout, tree.NewDisk(nil)) }

// useWorkTreeLock swaps the staged lock for the file, if there is one. That is the one that Lock replaces,
// and it may hold approvals and captured tools that are not staged yet.
func (p *Project) useWorkTreeLock() error {
	onDisk := Project{LockPlace: p.LockPlace}
	if err := onDisk.readLock(p.workTree()); err != nil {
		return err
	}
	switch p.LockText = onDisk.LockText; {
	case onDisk.LockErr != nil:
		p.Locked, p.LockErr = nil, &LockError{p.LockPlace.Name, onDisk.LockErr}
	case onDisk.Locked != nil:
		return p.adopt(onDisk.Locked)
	}
	return nil
}

// explainStaging tells a forgotten `git add` from a change that nobody approved.
func (r *Result) explainStaging() {
	if !r.Project.Staged() || r.OK() {
		return
	}
	trial := *r.Project
	if trial.useWorkTreeLock() == nil && trial.Locked != nil && trial.LockText != "" && trial.LockText != r.Project.LockText {
		again, err := trial.look(view{layer: trial.layers.locked, narrow: r.view.narrow})
		if r.LockUnstaged = err == nil && again.OK(); r.LockUnstaged {
			r.Warnings = append(r.Warnings, Warning{Path: trial.LockPlace.Name, Message: "it matches what is staged, but is not staged itself; `git add` it"})
			return
		}
	}
	disk := r.Project.workTree()
	for i, d := range r.Drift {
		old := r.baseline.Find(d.Key())
		stale := func(change lockfile.PathChange) bool {
			text, _ := disk.Read(disk.Named(change.Path), maxShownSize)
			digest, locked := old.Files.Find(change.Path)
			return locked != (text != nil) || locked && digest != hash.Content(change.Path, text)
		}
		if old != nil && len(d.Paths) > 0 && !slices.ContainsFunc(d.Paths, stale) {
			r.Drift[i].Hint = "the work tree has what was locked; stage that with `git add`"
		}
	}
}
