package tree

import "integrity/audit/git"

// isWorkTree reports whether a real folder is another work tree of git's, and so a project of its own.
// One that holds a tracked file is not, whatever its .git file says.
func (t *Tree) isWorkTree(dir Place, entries []Entry) bool {
	_, marked := Find(entries, ".git")
	return marked && dir.Path != t.Root && t.inRepository(dir.Path) && !t.InIndex(dir.Path) && git.IsLinkedWorkTree(dir.Path)
}

// IsWorkTree is isWorkTree for any place.
func (t *Tree) IsWorkTree(place Place) bool {
	return t.isWorkTree(Place{place.Name, t.Resolve(place).Real}, t.List(place))
}
