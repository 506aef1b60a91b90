package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// Spot is a line that a code host can show: its path starts from the top of the repository, and has no link in it.
// Only what `scan` read outside the repository has an absolute one.
type Spot struct {
	Path string
	// Column is 0 where only the line is known.
	Line, Column int
	// Width counts the characters of the line, and is 0 if they were not read.
	Width int
}

// Placed is one drift, finding or unverified entry at its spot. Exactly one of the three is set.
type Placed struct {
	Spot
	// Drift stands for one of its files alone if File is set.
	Drift      *Drift
	File       *lockfile.PathChange
	Finding    *Finding
	Unverified *Unverified
}

// mostFilesPlaced keeps a rebuilt folder from burying every other result.
const mostFilesPlaced = 25

// Placed gives a spot to all that a result holds, nested projects included.
// What has no line of its own in the repository stands at its declaration, or else in the lock.
func (r *Result) Placed() (placed []Placed) {
	at := r.placer()
	for i := range r.Drift {
		if d := &r.Drift[i]; r.Locked && d.Project == "" {
			placed = append(placed, at.drift(d)...)
		}
	}
	for _, a := range r.Assets {
		for i := range a.findings {
			placed = append(placed, Placed{Spot: at.finding(a, a.findings[i]), Finding: &a.findings[i]})
		}
	}
	// The entries of nested projects come last.
	own := len(r.Unverified)
	for _, nested := range r.Nested {
		own, placed = own-len(nested.Unverified), append(placed, nested.Placed()...)
	}
	for i, u := range r.Unverified[:own] {
		placed = append(placed, Placed{Spot: at.asset(lockfile.Key{Kind: u.Kind, ID: u.ID}), Unverified: &r.Unverified[i]})
	}
	return placed
}

// LockSpot is the start of the lock or, if the repository has none, the declaration of the first asset.
func (r *Result) LockSpot() Spot { return r.placer().inLock(1) }

type placer struct {
	*Result
	history *History
	lines   func() *lockfile.Lines
	// widths has the length of each line of the files that were placed so far.
	widths map[string][]int
}

func (r *Result) placer() placer {
	lines := sync.OnceValue(func() *lockfile.Lines { return lockfile.NewLines(r.Project.LockText) })
	return placer{r, r.History(), lines, map[string][]int{}}
}

func (at placer) width(file tree.Place, line int) int {
	widths, known := at.widths[file.Path]
	if !known {
		text, _ := at.Project.Tree.Read(file, scan.MaxSize)
		for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
			widths = append(widths, utf8.RuneCount(bytes.TrimRight(line, "\r\n")))
		}
		at.widths[file.Path] = widths
	}
	if line > len(widths) {
		return 0
	}
	return widths[line-1]
}

// file is the zero Spot unless the name leads to a file of the repository.
func (at placer) file(name string, line int) Spot {
	return at.place(at.Project.Tree.Named(name), line)
}

func (at placer) place(place tree.Place, line int) Spot {
	t := at.Project.Tree
	route := t.Resolve(place)
	if path, err := filepath.Rel(t.Top().Path, route.Real); err == nil && filepath.IsLocal(path) && route.Kind == tree.File {
		return Spot{Path: filepath.ToSlash(path), Line: max(1, line), Width: at.width(place, max(1, line))}
	}
	return Spot{}
}

func (at placer) inLock(line int) Spot {
	if spot := at.place(at.Project.LockPlace, line); spot.Path != "" {
		return spot
	}
	for _, a := range at.Assets {
		if spot := at.file(a.Where()); spot.Path != "" {
			return spot
		}
	}
	return Spot{Path: lockfile.FileName, Line: 1}
}

func (at placer) asset(key lockfile.Key) Spot {
	if a := at.Find(key); a != nil && a.Item != nil {
		if spot := at.file(a.Where()); spot.Path != "" {
			return spot
		}
		// A plugin that is a folder starts at its entry point.
		for _, entry := range a.Closure.Entries {
			if spot := at.place(entry, 1); spot.Path != "" {
				return spot
			}
		}
	}
	return at.inLock(at.lines().Asset(key))
}

func (at placer) offer(server lockfile.Key, part lockfile.Part, name string) Spot {
	if spot := at.place(at.Project.LockPlace, at.lines().Offer(server.ID, part, name)); spot.Path != "" && at.baseline.Find(server) != nil {
		return spot
	}
	return at.asset(server)
}

func (at placer) drift(d *Drift) (placed []Placed) {
	whole := Placed{Drift: d}
	switch {
	case d.Offer != nil:
		whole.Spot = at.offer(d.Owner(), d.Offer.Part, d.Offer.Name)
	case d.Change == lockfile.Removed:
		whole.Spot = at.inLock(at.lines().Asset(d.Key()))
	default:
		whole.Spot = at.file(d.Path, d.Line)
		if whole.Path == "" {
			whole.Spot = at.asset(d.Key())
		}
	}
	if d.Change != lockfile.Changed || d.Cached || len(d.Paths) == 0 {
		return []Placed{whole}
	}
	for i, change := range d.Paths[:min(len(d.Paths), mostFilesPlaced)] {
		spot := at.file(change.Path, 1)
		if _, isLink := at.Project.Tree.LinkTarget(at.Project.Tree.Named(change.Path)); spot.Path == "" && !isLink && change.Change == lockfile.Added {
			spot = whole.Spot
		} else if spot.Path == "" || change.Change == lockfile.Removed {
			spot = at.inLock(at.lines().File(d.Key(), change.Path))
		} else if change.Change == lockfile.Changed {
			spot = at.file(change.Path, firstChangedLine(at.history.File(*d, change)))
		}
		placed = append(placed, Placed{Spot: spot, Drift: d, File: &d.Paths[i]})
	}
	if len(d.Paths) > mostFilesPlaced {
		placed = append(placed, whole)
	}
	return placed
}

// firstChangedLine is 1 if the texts are withheld, and the last line if lines were only cut from the end.
func firstChangedLine(texts Texts) int {
	same := 0
	for same < min(len(texts.Old), len(texts.New)-1) && texts.Old[same] == texts.New[same] {
		same++
	}
	return 1 + strings.Count(texts.New[:same], "\n")
}

func (at placer) finding(a *Asset, f Finding) Spot {
	if f.Kind == lockfile.MCPTool {
		return at.offer(a.Key, lockfile.PartTool, strings.TrimPrefix(f.ID, a.ID+":"))
	}
	spot := at.file(f.Path, f.Line)
	if spot.Path == "" {
		return at.asset(a.Key)
	}
	spot.Column = f.Column
	return spot
}

// SpotsFrom places files that are named from a folder, with no project to go by.
func SpotsFrom(directory string) func(name string, line int) Spot {
	here := tree.Resolved(cmp.Or(directory, "."))
	t := tree.New(tree.Layout{Root: cmp.Or(git.FindRoot(here), here)}, tree.NewDisk(nil))
	at := (&Result{Project: &Project{Tree: t}}).placer()
	return func(name string, line int) Spot {
		if !filepath.IsAbs(name) {
			name = filepath.Join(here, name)
		}
		path := tree.Resolved(name)
		if below, err := filepath.Rel(t.Root, path); err == nil && filepath.IsLocal(below) {
			path = below
		}
		return cmp.Or(at.place(tree.Place{Name: name, Path: name}, line), Spot{Path: filepath.ToSlash(path), Line: max(1, line)})
	}
}

// FailureSpot places an error that ended a run: at the file and line that it starts with, or else at the lock.
func FailureSpot(options Options, failure error) Spot {
	start := tree.Resolved(cmp.Or(options.Directory, "."))
	root := findRoot(start, git.FindRoot(start), options.Lockfile)
	message := failure.Error()
	for nested, ok := failure.(*NestedError); ok; nested, ok = nested.Err.(*NestedError) { //nolint:errorlint // it wraps only directly
		root, message = filepath.Join(root, nested.Folder), nested.Err.Error()
	}
	name, rest, _ := strings.Cut(message, ":")
	if !filepath.IsLocal(name) || !tree.Exists(root, name) {
		return SpotsFrom(root)(lockfile.FileName, 1)
	}
	if _, after, ok := strings.Cut(rest, " line "); ok {
		rest = after
	}
	line := 0
	_, _ = fmt.Sscanf(rest, "%d", &line) // with no number, the first line will do
	return SpotsFrom(root)(name, line)
}
