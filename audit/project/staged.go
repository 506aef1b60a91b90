package project

import (
	"errors"
	"path/filepath"

	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// openStaged reads the project as the next commit would have it.
func (p *Project) openStaged(layout tree.Layout, start, top string) (*Project, error) {
	switch {
	case p.Options.Global:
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
	if err := p.load(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// WorkTree returns the files as they are on the disk, whatever is staged.
func (p *Project) WorkTree() *tree.Tree { return tree.New(p.Tree.Layout, tree.NewDisk(nil)) }

// WithWorkTreeLock swaps the staged lock for the file, if there is one. That is the one that `lock` replaces,
// and it may hold approvals and captured tools that are not staged yet.
func (p Project) WithWorkTreeLock() (*Project, error) {
	p.LockText = ""
	err := p.readLock(p.WorkTree())
	return &p, err
}
