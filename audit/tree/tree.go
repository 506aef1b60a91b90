// Package tree is the project's view of the files: it lists and follows them, gives each a name that is
// the same on every machine, and knows which of them git tracks.
//
// Its methods return no errors. The first one is kept, and a caller must ask for it with Err before it
// believes anything: that way no step of discovery can drop an error and go on to report "no drift".
package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"integrity/audit/git"
)

// The limits on what is walked.
const (
	MaxDepth = 128
	MaxFiles = 2_000_000
)

// Kind is the type of a directory entry.
type Kind uint8

// The kinds. Special is a device, a socket or a FIFO, and is never opened.
const (
	Missing Kind = iota
	File
	Dir
	Link
	Special
)

// Entry is one name in a folder.
type Entry struct {
	Name string
	Kind Kind
}

// Source is where the files come from: the disk, or git's index. It takes absolute paths, and follows no link.
type Source interface {
	// List returns a folder's entries, sorted by name.
	List(dir string) ([]Entry, error)
	// Kind is Missing, with no error, for a path that is not there.
	Kind(path string) (Kind, error)
	Readlink(path string) (string, error)
	Open(path string) (io.ReadCloser, error)
}

// Layout says where a tree stands on this machine.
type Layout struct {
	// Root is the project's folder, with links resolved. Relative names start from it.
	Root string
	// Repo is the repository around the root, or nil.
	Repo *git.Repo
	Home string
	Env  func(name string) string
	// Personal is set for the user's own lock, in which the files of this machine play the project's part.
	Personal bool
}

// Tree is safe for concurrent use. It remembers what it has seen, so it serves one look at the project.
type Tree struct {
	Layout
	// Outlook is set before a look at the project, and not during one.
	Outlook
	source Source
	// top is the repository's root, or else the project's.
	top string

	// listings are by real path.
	listings memo[[]Entry]
	routes   memo[Route]
	tracked  memo[bool]
	entries  atomic.Int64
	err      atomic.Pointer[error]
}

// New returns a tree that reads from source.
func New(layout Layout, source Source) *Tree {
	t := &Tree{Layout: layout, source: source, top: layout.Root}
	if layout.Repo != nil {
		t.top = layout.Repo.Root
	}
	return t
}

// At returns a tree of the same files for the project in a folder below this one's root.
func (t *Tree) At(dir Place) *Tree {
	layout := t.Layout
	layout.Root = dir.Path
	return New(layout, t.source)
}

// Err is the first error that any method met.
func (t *Tree) Err() error {
	if err := t.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Fail records an error, if it is the first.
func (t *Tree) Fail(err error) {
	if err != nil {
		t.err.CompareAndSwap(nil, &err)
	}
}

// Unreadable records that something could not be read. It gives the name, never the path,
// which may have a variable's value in it.
func (t *Tree) Unreadable(name string, err error) {
	t.Fail(fmt.Errorf("cannot read %s: %w", name, Cause(err)))
}

// Cause drops the operation and the path from a file-system error, for a message that has its own.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// List returns the entries of the folder at a place, or nothing if it is not a folder.
func (t *Tree) List(place Place) []Entry {
	if entries, ok := t.listings.load(place.Path); ok {
		return entries
	}
	if route := t.Resolve(place); route.Kind == Dir {
		return t.list(Place{place.Name, route.Real})
	}
	return nil
}

// list takes a folder by its real path.
func (t *Tree) list(dir Place) []Entry {
	if entries, ok := t.listings.load(dir.Path); ok {
		return entries
	}
	if t.Err() != nil {
		return nil
	}
	entries, err := t.source.List(dir.Path)
	if err != nil {
		t.Unreadable(dir.Name, err)
	}
	if t.listings.store(dir.Path, entries) && t.entries.Add(int64(len(entries))) > MaxFiles {
		t.Fail(errTooManyFiles)
	}
	return entries
}

var errTooManyFiles = errors.New("there are more files than the limit of 2,000,000; " +
	"have git ignore the folders that hold no OpenCode configuration")

func (t *Tree) tooDeep(dir Place, depth int) bool {
	if depth > MaxDepth {
		t.Fail(fmt.Errorf("%s: folders nest deeper than the limit of %d", dir.Name, MaxDepth))
	}
	return depth > MaxDepth
}

// Route is where a path leads.
type Route struct {
	// Real has every link resolved, as far as the path exists.
	Real string
	// Kind is that of Real, so never Link.
	Kind Kind
	// Links are the real paths of the links on the way.
	Links []string
}

// maxHops is the number of links that Linux follows before it calls it a loop.
const maxHops = 40

// Resolve follows every link in a place's path. A loop leads to Missing.
func (t *Tree) Resolve(place Place) Route {
	hops := 0
	return t.resolve(place.Name, place.Path, &hops)
}

// Is reports whether a place leads to something of a kind.
func (t *Tree) Is(place Place, kind Kind) bool { return t.Resolve(place).Kind == kind }

// CheckRegular refuses a config that is there and is no regular file. OpenCode would read a FIFO, and get what we cannot see.
func (t *Tree) CheckRegular(config Place) error {
	if kind := t.Resolve(config).Kind; kind != Special && kind != Dir {
		return nil
	}
	return ErrorIn(config.Name, errors.New("it is not a regular file, so it cannot be checked; replace it with one, or remove it"))
}

func (t *Tree) resolve(name, path string, hops *int) Route {
	if kind, ok := t.listedKind(path); ok && kind != Link {
		return Route{Real: path, Kind: kind}
	}
	if route, ok := t.routes.load(path); ok {
		return route
	}
	parent := filepath.Dir(path)
	if parent == path {
		return t.volumeRoot(name, path)
	}
	const longestPath = 32 << 10 // prose where a path should be
	if len(path) > longestPath {
		return Route{Real: path}
	}
	route := t.step(name, t.resolve(name, parent, hops), filepath.Base(path), hops)
	if route.Kind == Dir {
		t.routes.store(path, route)
	}
	return route
}

func (t *Tree) step(name string, from Route, segment string, hops *int) Route {
	next := Route{Real: filepath.Join(from.Real, segment), Links: from.Links}
	if from.Kind != Dir {
		return next
	}
	kind, err := t.kind(next.Real)
	// Someone else's home folder is as absent to OpenCode as it is to us.
	if err != nil && (!errors.Is(err, fs.ErrPermission) || Within(next.Real, t.top)) {
		t.Unreadable(name, err)
	}
	next.Kind = kind
	if kind != Link {
		return next
	}
	link := next.Real
	if *hops++; *hops > maxHops {
		return Route{Real: link, Links: from.Links}
	}
	target := filepath.FromSlash(t.readlink(Place{name, link}))
	route := Route{Real: from.Real, Kind: Dir, Links: append(from.Links[:len(from.Links):len(from.Links)], link)}
	if volume := filepath.VolumeName(target); volume != "" || strings.HasPrefix(target, separator) {
		root := t.volumeRoot(name, cmp.Or(volume, filepath.VolumeName(link))+separator)
		route.Real, route.Kind, target = root.Real, root.Kind, target[len(volume):]
	}
	for segment := range strings.SplitSeq(target, separator) {
		route = t.step(name, route, segment, hops)
	}
	return route
}

// kind saves the system call where the folder was listed and has the name. A name that it lacks
// may still be there in another case or Unicode form, which only the file system knows.
func (t *Tree) kind(real string) (Kind, error) {
	if kind, ok := t.listedKind(real); ok {
		return kind, nil
	}
	return t.source.Kind(real)
}

// listedKind finds a path in the listing of its folder, if there is one. That folder is then real.
func (t *Tree) listedKind(path string) (Kind, bool) {
	dir, name := filepath.Split(path)
	listing, _ := t.listings.load(strings.TrimSuffix(dir, separator))
	entry, found := Find(listing, name)
	return entry.Kind, found
}

// Find looks a name up in a folder's entries.
func Find(entries []Entry, name string) (Entry, bool) {
	if i, ok := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) }); ok {
		return entries[i], true
	}
	return Entry{}, false
}

func (t *Tree) readlink(link Place) string {
	target, err := t.source.Readlink(link.Path)
	if err != nil {
		t.Unreadable(link.Name, err)
	}
	return filepath.ToSlash(target)
}
