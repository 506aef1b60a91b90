package tree

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/git"
	"integrity/audit/jsonc"
)

const modules = "node_modules"

// Tracked reports whether git tracks what a place leads to, or would after `git add`, so that every clone has it.
// All else is installed content.
func (t *Tree) Tracked(place Place) bool {
	route := t.Resolve(place)
	return t.tracksRoute(place, route) && t.tracks(route.Real)
}

// TrackedLink is Tracked for a link itself, wherever it leads.
func (t *Tree) TrackedLink(link Place) bool {
	parent := t.Resolve(Place{link.Name, filepath.Dir(link.Path)})
	return t.tracksRoute(link, parent) && t.tracks(filepath.Join(parent.Real, filepath.Base(link.Path)))
}

// EmptyToGit reports whether a place leads to a folder in which git would track no file, so that a clone lacks the folder.
func (t *Tree) EmptyToGit(place Place) bool {
	route := t.Resolve(place)
	return route.Kind == Dir && !t.InIndex(route.Real) && t.emptyToGit(Place{place.Name, route.Real}, 0)
}

func (t *Tree) emptyToGit(dir Place, depth int) bool {
	entries := t.list(dir)
	for i, tracked := range t.trackedAmong(dir.Path, entries) {
		if tracked && (entries[i].Kind != Dir || t.tooDeep(dir, depth) || !t.emptyToGit(dir.Child(entries[i].Name), depth+1)) {
			return false
		}
	}
	return true
}

func (t *Tree) tracksRoute(place Place, route Route) bool {
	if t.Personal {
		return !jsonc.HasReference(place.Name)
	}
	return relative(place.Name) && Within(place.Path, t.top) &&
		!slices.ContainsFunc(route.Links, func(link string) bool { return !t.tracks(link) })
}

func (t *Tree) inRepository(real string) bool { return t.Repo != nil && Within(real, t.top) }

// gitPath is a real path inside the repository, as the index spells it.
func (t *Tree) gitPath(real string) string {
	path, _ := Relative(real, t.top)
	return path
}

// InIndex reports whether the index holds the file at a real path, or any file below it.
func (t *Tree) InIndex(real string) bool {
	if !t.inRepository(real) {
		return false
	}
	return real == t.top || t.Repo.Index.Child(0, t.gitPath(real)).Tracked()
}

// tracks takes a real path.
func (t *Tree) tracks(real string) bool {
	parent, name := filepath.Dir(real), filepath.Base(real)
	switch {
	case real == t.top || real == t.Root || t.Personal && parent == real || t.InIndex(real):
		return true
	case !t.Personal && !Within(real, t.top):
		return false
	}
	if known, ok := t.tracked.load(real); ok {
		return known
	}
	tracked := t.tracks(parent) && t.trackedAmong(parent, []Entry{{name, Dir}})[0]
	t.tracked.store(real, tracked)
	return tracked
}

// trackedAmong says which entries of a tracked folder are tracked too.
func (t *Tree) trackedAmong(dir string, entries []Entry) []bool {
	tracked := make([]bool, len(entries))
	for i, status := range t.statuses(dir, entries) {
		tracked[i] = status == indexed || status == untracked && !t.isCheckout(filepath.Join(dir, entries[i].Name), entries[i].Kind)
	}
	return tracked
}

// isCheckout reports whether an untracked folder is a submodule or a clone, of which git would track no file.
func (t *Tree) isCheckout(real string, kind Kind) bool {
	if kind != Dir || !t.inRepository(real) {
		return false
	}
	_, submodule := t.Repo.Index.Find(t.gitPath(real))
	return submodule || git.IsMarker(filepath.Join(real, ".git"))
}

type status uint8

const (
	untracked status = iota
	indexed
	ignored
)

// statuses looks up the entries of a real folder, and asks git only about those that the index lacks.
// An untracked node_modules counts as ignored, in or out of a repository.
func (t *Tree) statuses(dir string, entries []Entry) []status {
	statuses := make([]status, len(entries))
	var index git.Span
	prefix := 0
	if t.inRepository(dir) {
		if prefix, index = len(t.gitPath(dir)), t.Repo.Index.Below(t.gitPath(dir)); prefix > 0 {
			prefix++
		}
	}
	var questions []string
	var asked []int
	for i, entry := range entries {
		switch child := index.Child(prefix, entry.Name); {
		case child.Tracked():
			statuses[i] = indexed
		case entry.Name == modules || entry.Name == ".git":
			statuses[i] = ignored
		case t.inRepository(dir) && child.Entry == nil && !strings.Contains(entry.Name, "\x00"):
			questions, asked = append(questions, path.Join(t.gitPath(dir), entry.Name)), append(asked, i)
		}
	}
	if len(questions) > 0 {
		answers, err := t.Repo.Ignored(questions)
		t.Fail(err)
		for n, i := range asked {
			if answers[n] {
				statuses[i] = ignored
			}
		}
	}
	return statuses
}

// Ignores reports whether git ignores the entry at a place, be it a link, a file or a folder.
func (t *Tree) Ignores(place Place) bool {
	parent := t.Resolve(Place{place.Name, filepath.Dir(place.Path)})
	return t.statuses(parent.Real, []Entry{{filepath.Base(place.Path), Dir}})[0] == ignored
}

// GitPath is what a place leads to, as the index spells it. It reports false outside a repository.
func (t *Tree) GitPath(place Place) (string, bool) {
	if t.Repo == nil {
		return "", false
	}
	return Relative(t.Resolve(place).Real, t.top)
}
