package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Survey visits, concurrently, every folder of the project that git does not ignore and that is no other work tree.
// It follows no link, and does not go below a folder for which visit returns false.
func (t *Tree) Survey(visit func(dir Place, entries []Entry) bool) {
	t.fanOut(t.Project(), func(dir Place, entries, folders []Entry) (entered []Entry) {
		if t.isWorkTree(dir, entries) || !visit(dir, entries) || len(folders) == 0 {
			return nil
		}
		for i, status := range t.statuses(dir.Path, folders) {
			if status != ignored {
				entered = append(entered, folders[i])
			}
		}
		return entered
	})
}

// Preload lists, on every core, the folders of a large tree that is about to be walked on one.
func (t *Tree) Preload(root Place) {
	if route := t.Resolve(root); route.Kind == Dir {
		t.fanOut(Place{root.Name, route.Real}, func(_ Place, _, folders []Entry) []Entry { return folders })
	}
}

// fanOut lists a real folder and, concurrently, those below it that choose picks from among the folders of each.
func (t *Tree) fanOut(root Place, choose func(dir Place, entries, folders []Entry) []Entry) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var descend func(dir Place, depth int)
	descend = func(dir Place, depth int) {
		if t.tooDeep(dir, depth) {
			return
		}
		entries := t.list(dir)
		var folders []Entry
		for _, entry := range entries {
			if entry.Kind == Dir {
				folders = append(folders, entry)
			}
		}
		// Halves are handed over, not single folders, since waking a core costs more than listing one.
		// The last comes first, so that a Walk which runs meanwhile does not list the same ones.
		var share func(folders []Entry)
		share = func(folders []Entry) {
			for len(folders) > 0 {
				if half := folders[:len(folders)/2]; len(half) > 0 && workers.TryGo(func() error { share(half); return nil }) {
					folders = folders[len(half):]
				}
				last := len(folders) - 1
				descend(dir.Child(folders[last].Name), depth+1)
				folders = folders[:last]
			}
		}
		share(choose(dir, entries, folders))
	}
	workers.Go(func() error { descend(root, 0); return nil })
	_ = workers.Wait() // errors are kept by the tree
}

// maxRoutes is how often one walk enters the same folder. Each pair of links to a further pair doubles that.
const maxRoutes = 10_000

// Found is one entry met by Walk.
type Found struct {
	Place
	// Kind is what the entry leads to.
	Kind Kind
	// IsLink says that it gets there through a link of its own.
	IsLink bool
	// Depth is 1 for the entries of the folder that is walked.
	Depth int
}

// Walk visits the entries below a folder in order, following links as OpenCode's globs do,
// but never into a folder that it is already in. It enters the folders for which visit returns true.
func (t *Tree) Walk(root Place, visit func(Found) bool) {
	visited, throughLinks := 0, map[string]int{}
	var walk func(dir Place, above []string)
	walk = func(dir Place, above []string) {
		real := Place{dir.Name, above[len(above)-1]}
		if t.tooDeep(dir, len(above)-1) || t.forbidden(real) {
			return
		}
		entries := t.list(real)
		// Links can multiply a few folders into very many paths.
		if visited += len(entries); visited > MaxFiles {
			t.Fail(errTooManyFiles)
			return
		}
		if real.Path != dir.Path {
			if throughLinks[real.Path]++; throughLinks[real.Path] > maxRoutes {
				t.Fail(fmt.Errorf("%s: links lead to this folder in more ways than the limit of 10,000; remove the links that lead to more links",
					dir.Name))
				return
			}
		}
		for _, entry := range entries {
			found := Found{Place: dir.Child(entry.Name), Kind: entry.Kind, IsLink: entry.Kind == Link, Depth: len(above)}
			route := Route{Real: found.Path}
			if found.IsLink || real.Path != dir.Path {
				route = t.Resolve(found.Place)
				found.Kind = route.Kind
			}
			if visit(found) && found.Kind == Dir && !slices.Contains(above, route.Real) && t.Err() == nil {
				walk(found.Place, append(above, route.Real))
			}
		}
	}
	if route := t.Resolve(root); route.Kind == Dir {
		walk(root, []string{route.Real})
	}
}

// forbidden holds for someone else's folder outside the repository, in which OpenCode's globs find nothing either.
func (t *Tree) forbidden(dir Place) bool {
	if t.Personal || Within(dir.Path, t.top) {
		return false
	}
	_, err := t.source.List(dir.Path)
	return errors.Is(err, fs.ErrPermission)
}
