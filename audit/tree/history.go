package tree

import (
	"path/filepath"

	"integrity/audit/git"
)

// Submodule is a folder of which the repository holds only a commit's id.
type Submodule struct {
	Place
	Commit string
}

// Submodules lists those that the index has below the project's root, fetched or not.
func (t *Tree) Submodules() (list []Submodule) {
	if !t.inRepository(t.Root) {
		return nil
	}
	for _, entry := range t.Repo.Index.Below(t.gitPath(t.Root)) {
		if entry.Mode() == git.ModeSubmodule {
			list = append(list, Submodule{t.Move(t.Project(), filepath.Join(t.top, entry.Path)), entry.Object()})
		}
	}
	return list
}

// Committed reports whether the index holds what a place leads to, so that every clone of the next commit has it.
func (t *Tree) Committed(place Place) bool {
	return t.InIndex(t.Resolve(place).Real) && t.Tracked(place)
}

// deleted reports whether git tracked what is now missing at a place. A lock's word that it is merely not installed counts for
// nothing then. Only git's own records tell a deletion from a file that another machine excludes for itself.
func (t *Tree) deleted(place Place, real string) bool {
	if !t.inRepository(real) || Exists(real) { // `git rm --cached` leaves it on the disk
		return false
	}
	path := t.gitPath(real)
	inHead, err := t.Repo.InHead(path)
	t.Fail(err)
	// The child stands in for a pattern that matches folders only.
	return inHead || t.Tracked(place) && t.Tracked(place.Child("any")) && t.Repo.OnceHeld(path)
}
