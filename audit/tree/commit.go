package tree

import (
	"path/filepath"
	"slices"
	"strings"

	"integrity/lockfile"
)

// Outlook tells a tree what is known of the next commit, besides the index.
type Outlook struct {
	// Approving says that a lock is being made, which must hold for all that `git add -A` goes on to commit.
	Approving bool
	// Lock is the one that holds now, or nil. It is all that a source archive can tell of what was committed.
	Lock *lockfile.Lock
}

// InCommit reports whether a file that tools write unasked counts as committed, and so belongs in the lock.
func (t *Tree) InCommit(place Place) bool {
	real := filepath.Join(t.Resolve(Place{place.Name, filepath.Dir(place.Path)}).Real, filepath.Base(place.Path))
	switch pkg, inPackage := lockfile.PackageOf(place.Name); {
	case t.InIndex(real):
		return true
	case t.Personal || !Within(real, t.top) || inPackage && pkg != place.Name && t.Repo != nil:
		return false
	case t.Approving && t.Repo != nil:
		return t.GitAdds(real)
	default:
		return slices.ContainsFunc(t.Lock.All(), func(a *lockfile.Asset) bool { return a.Holds(place.Name) && !a.IsInstalled(place.Name) })
	}
}

// PackageInCommit is InCommit for a package that tools install unasked.
func (t *Tree) PackageInCommit(pkg Place) bool {
	real := t.Resolve(pkg).Real
	switch {
	case t.InIndex(real):
		return true
	case t.Personal || !Within(real, t.top) || t.Repo != nil && !t.GitAdds(real):
		return false
	}
	return t.Approving && t.Repo != nil || slices.ContainsFunc(t.Lock.All(), func(a *lockfile.Asset) bool {
		return a.Holds(pkg.Name) || len(a.Files.Below(pkg.Name)) > 0
	})
}

// UnignoredJunk names the junk inside packages that was left out of their digests, and that would count once git has added it.
func (c *Content) UnignoredJunk() (names []string) {
	for name := range c.junk {
		if pkg, inPackage := lockfile.PackageOf(name); inPackage && pkg != name && MayBeJunk(name) &&
			c.tree.GitAdds(c.tree.Resolve(c.tree.Named(name)).Real) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// GitAdds reports whether `git add -A` takes in a real path. Unlike Tracked, it makes no exception for node_modules.
func (t *Tree) GitAdds(real string) bool {
	if t.InIndex(real) || !t.inRepository(real) {
		return t.InIndex(real)
	}
	for dir := filepath.Dir(real); !t.InIndex(dir); dir = filepath.Dir(dir) {
		if t.isCheckout(dir, Dir) {
			return false
		}
	}
	ignored, err := t.Repo.Ignored([]string{t.gitPath(real)})
	t.Fail(err)
	return !ignored[0]
}

// WithoutJunk returns a lock less the junk that was locked because git would have added it, and that git does not have.
// Such a file changes by itself, and other clones lack it.
func (t *Tree) WithoutJunk(lock *lockfile.Lock) *lockfile.Lock {
	if t.Repo == nil {
		return lock
	}
	plain := New(t.Layout, t.source)
	return lock.Without(func(name string) bool {
		if !MayBeJunk(name) {
			return false
		}
		place := plain.Named(name)
		route := plain.Resolve(place)
		return !plain.InIndex(route.Real) && plain.GitAdds(route.Real) &&
			(route.Kind == Missing && !plain.deleted(place, route.Real) || plain.IsJunk(place))
	})
}

// UnstagedCheckouts lists the repositories that were seen inside the project, and whose commit `git add -A` would stage.
func (t *Tree) UnstagedCheckouts() (places []Place) {
	for real, entries := range t.listings.all() {
		if _, marked := Find(entries, ".git"); !marked || real == t.Root || !Within(real, t.Root) || t.InIndex(real) {
			continue
		}
		entry, staged := t.Repo.Index.Find(t.gitPath(real))
		if !staged && !t.GitAdds(real) {
			continue
		}
		if head := t.Repo.HeadOf(t.gitPath(real)); head != "" && (!staged || head != entry.Object()) {
			places = append(places, t.Move(t.Project(), real))
		}
	}
	slices.SortFunc(places, func(a, b Place) int { return strings.Compare(a.Name, b.Name) })
	return places
}
