package review

import (
	"cmp"
	"strings"
	"sync"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/project"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Located is one drift, finding or unverified entry at its location. Exactly one of the three is set.
type Located struct {
	Location
	// Drift stands for one of its files alone if File is set.
	Drift      *compare.Drift
	File       *lockfile.PathChange
	Finding    *inspect.Finding
	Unverified *compare.Unverified
}

// mostFilesLocated keeps a rebuilt folder from burying every other result.
const mostFilesLocated = 25

// Locate gives a location to all that a result holds, nested projects included.
// What has no line of its own in the repository stands at its declaration, or else in the lock.
func Locate(r *audit.Result) (located []Located) {
	at := newLocator(HistoryOf(r))
	for i := range r.Drift {
		if d := &r.Drift[i]; r.Locked && d.Project == "" {
			located = append(located, at.drift(d)...)
		}
	}
	for _, a := range r.Assets {
		for _, f := range r.Reports[a].Findings {
			located = append(located, Located{Location: at.finding(a, f), Finding: &f})
		}
	}
	// The entries of nested projects come last.
	own := len(r.Unverified)
	for _, nested := range r.Nested {
		own, located = own-len(nested.Unverified), append(located, Locate(nested)...)
	}
	for _, u := range r.Unverified[:own] {
		location := at.asset(lockfile.Key{Kind: u.Kind, ID: u.ID})
		if u.Path != "" {
			location = cmp.Or(at.file(u.Path, u.Line), location)
		}
		located = append(located, Located{Location: location, Unverified: &u})
	}
	return located
}

// LocateLock returns the start of the lock or, if the repository has none, the declaration of the first asset.
func LocateLock(r *audit.Result) Location { return newLocator(HistoryOf(r)).inLock(1) }

// Locator returns the location of a file and line that a review names. One that is not in the repository stands in the lock.
func (r *Review) Locator() func(key lockfile.Key, path string, line int) Location {
	at := newLocator(r.History)
	return func(key lockfile.Key, path string, line int) Location {
		if location := at.file(path, line); location.Path != "" {
			return location
		}
		return at.asset(key)
	}
}

type locator struct {
	Project *project.Project
	compare.Comparison
	files
	history *History
	lines   func() *lockfile.Lines
}

func newLocator(h *History) locator {
	lines := sync.OnceValue(func() *lockfile.Lines { return lockfile.NewLines(h.project.LockText) })
	return locator{h.project, h.Comparison, files{h.project.Tree, map[string][]int{}}, h, lines}
}

func (at locator) inLock(line int) Location {
	if location := at.place(at.Project.LockPlace, line); location.Path != "" {
		return location
	}
	for _, a := range at.Assets {
		if location := at.file(a.Where()); location.Path != "" {
			return location
		}
	}
	return Location{Path: lockfile.FileName, Line: 1}
}

func (at locator) asset(key lockfile.Key) Location {
	if a := at.Assets.Find(key); a != nil && a.Item != nil {
		if location := at.file(a.Where()); location.Path != "" {
			return location
		}
		// A plugin that is a folder starts at its entry point.
		for _, entry := range a.Reach.Entries {
			if location := at.place(entry, 1); location.Path != "" {
				return location
			}
		}
	}
	return at.inLock(at.lines().Asset(key))
}

func (at locator) listed(server lockfile.Key, part lockfile.Part, name string) Location {
	if location := at.place(at.Project.LockPlace, at.lines().Descriptor(server.ID, part, name)); location.Path != "" &&
		at.Baseline.Find(server) != nil {
		return location
	}
	return at.asset(server)
}

func (at locator) drift(d *compare.Drift) (located []Located) {
	whole := Located{Drift: d}
	switch {
	case d.Listed != nil:
		whole.Location = at.listed(d.Owner(), d.Listed.Part, d.Listed.Name)
	case d.Change == lockfile.Removed:
		whole.Location = at.inLock(at.lines().Asset(d.Key()))
	default:
		whole.Location = at.file(d.Path, d.Line)
		if whole.Path == "" {
			whole.Location = at.asset(d.Key())
		}
	}
	if d.Change != lockfile.Changed || d.Cached || len(d.Paths) == 0 {
		return []Located{whole}
	}
	for i, change := range d.Paths[:min(len(d.Paths), mostFilesLocated)] {
		location := at.file(change.Path, 1)
		if _, isLink := at.tree.LinkTarget(at.tree.Named(change.Path)); location.Path == "" && !isLink && change.Change == lockfile.Added {
			location = whole.Location
		} else if location.Path == "" || change.Change == lockfile.Removed {
			location = at.inLock(at.lines().File(d.Key(), change.Path))
		} else if change.Change == lockfile.Changed {
			location = at.file(change.Path, firstChangedLine(at.history.File(*d, change)))
		}
		located = append(located, Located{Location: location, Drift: d, File: &d.Paths[i]})
	}
	if len(d.Paths) > mostFilesLocated {
		located = append(located, whole)
	}
	return located
}

// firstChangedLine is 1 if the texts are withheld, and the last line if lines were only cut from the end.
func firstChangedLine(texts Texts) int {
	same := 0
	for same < min(len(texts.Old), len(texts.New)-1) && texts.Old[same] == texts.New[same] {
		same++
	}
	return 1 + strings.Count(texts.New[:same], "\n")
}

func (at locator) finding(a *snapshot.Asset, f inspect.Finding) Location {
	if f.Kind == lockfile.MCPTool {
		return at.listed(a.Key, lockfile.PartTool, strings.TrimPrefix(f.ID, a.ID+":"))
	}
	location := at.file(f.Path, f.Line)
	if location.Path == "" {
		return at.asset(a.Key)
	}
	location.Column = f.Column
	return location
}
