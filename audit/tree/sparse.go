package tree

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"integrity/hash"
	"integrity/lockfile"
)

// IsSparse reports whether the tree is in a sparse checkout that leaves files out.
func (t *Tree) IsSparse() bool { return t.Repo != nil && t.Repo.IsSparse() }

// OutsideCheckout reports whether a name from the lock is missing because a sparse checkout leaves it, or a folder around it, out.
func (t *Tree) OutsideCheckout(name string) bool {
	if !t.IsSparse() || !relative(name) {
		return false
	}
	route := t.Resolve(t.asInIndex(t.Named(name)))
	for real := route.Real; route.Kind == Missing && t.inRepository(real); real = filepath.Dir(real) {
		if kind, _ := t.kind(real); kind != Missing { // Resolve reports the errors
			break
		}
		// The index shows all that it can read, so below a folder that is left out, a name that it never had was removed.
		if path := t.gitPath(real); t.Repo.LeavesOut(path) {
			_, staged := t.source.(*Index)
			_, isLink := t.Repo.Index.Find(path)
			return !staged || real == route.Real || isLink
		}
	}
	return false
}

// asInIndex gives a place the Unicode form that it has in the index, since there is no folder to list.
func (t *Tree) asInIndex(place Place) Place {
	path, inside := Relative(place.Path, t.top)
	if !inside || !strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf }) || t.InIndex(place.Path) {
		return place
	}
	for _, entry := range t.Repo.Index {
		if lockfile.Within(hash.Name(entry.Path), path) {
			segments := strings.Split(entry.Path, "/")[:strings.Count(path, "/")+1]
			return Place{place.Name, filepath.Join(t.top, filepath.Join(segments...))}
		}
	}
	return place
}

// Absent lists what a locked asset has and this machine lacks for a good reason, sorted: installed content that is
// not present, and what a sparse checkout leaves out.
func (t *Tree) Absent(locked *lockfile.Asset, present func(name string) bool) []string {
	absent := locked.Absent(present)
	if !t.IsSparse() {
		return absent
	}
	for _, name := range locked.Paths() {
		if covered := len(absent) > 0 && lockfile.Within(name, absent[len(absent)-1]); !covered && t.OutsideCheckout(name) {
			absent = append(absent, name)
		}
	}
	slices.Sort(absent)
	return slices.Compact(absent)
}
