package tree

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"integrity/audit/git"
)

// ErrUnmerged is the error of reading a file that has no staged content, since a merge left it in conflict.
var ErrUnmerged = errors.New("git has it as unmerged; resolve the conflict and `git add` it")

// largestHeld is the largest file that is read whole before it is used.
const largestHeld = 4 << 20

// Index is the files that the next commit would have. Whatever is untracked, or outside the repository, is Missing.
//
// Inflating a blob costs several times more than reading a file. So content comes from the work tree
// wherever its bytes hash to the staged object's id, and from git only where they do not. No mtime is trusted.
type Index struct {
	repo *git.Repo
	// entries are those whose content this clone has. What a sparse checkout never fetched is Missing.
	entries git.Span
	disk    *Disk
	buffers sync.Pool
}

// NewIndex returns the staged files of a repository.
func NewIndex(repo *git.Repo) *Index {
	entries := repo.Index
	if repo.IsSparse() {
		entries = slices.DeleteFunc(slices.Clone(entries), repo.Unfetched)
	}
	disk := &Disk{}
	disk.openShortcut(repo.Root)
	return &Index{repo: repo, entries: entries, disk: disk, buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }}}
}

func (x *Index) find(path string) (git.Entry, bool) {
	if name, ok := Relative(path, x.repo.Root); ok {
		return x.entries.Find(name)
	}
	return git.Entry{}, false
}

// stagedKind takes a submodule for the empty folder that a fresh clone has.
func stagedKind(entry git.Entry) Kind {
	switch entry.Mode() {
	case git.ModeLink:
		return Link
	case git.ModeSubmodule:
		return Dir
	default:
		return File
	}
}

// Kind implements Source.
func (x *Index) Kind(path string) (Kind, error) {
	if entry, ok := x.find(path); ok {
		return stagedKind(entry), nil
	}
	if name, ok := Relative(path, x.repo.Root); Within(x.repo.Root, path) || ok && len(x.entries.Below(name)) > 0 {
		return Dir, nil
	}
	return Missing, nil
}

// List implements Source.
func (x *Index) List(dir string) (entries []Entry, _ error) {
	folder, ok := Relative(dir, x.repo.Root)
	if !ok {
		return nil, nil
	}
	start := len(folder) + min(1, len(folder))
	for rest := x.entries.Below(folder); len(rest) > 0; {
		name, _, isFolder := strings.Cut(rest[0].Path[start:], "/")
		if isFolder {
			entries, rest = append(entries, Entry{name, Dir}), rest[len(rest.Below(rest[0].Path[:start+len(name)])):]
		} else {
			entries, rest = append(entries, Entry{name, stagedKind(rest[0])}), rest[1:]
		}
	}
	// The index sorts a folder as if it ended in a slash, and has an unmerged file once for each side.
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }), nil
}

func (x *Index) staged(path string) (git.Entry, error) {
	entry, ok := x.find(path)
	switch {
	case !ok:
		return entry, fs.ErrNotExist
	case entry.Unmerged():
		return entry, ErrUnmerged
	}
	return entry, nil
}

// Readlink implements Source.
func (x *Index) Readlink(path string) (string, error) {
	entry, err := x.staged(path)
	if err != nil {
		return "", err
	}
	if target, err := os.Readlink(path); err == nil && entry.Holds([]byte(target)) {
		return target, nil
	}
	blob := x.repo.OpenBlob(entry)
	const longestTarget = 32 << 10
	target, err := io.ReadAll(io.LimitReader(blob, longestTarget))
	return string(target), errors.Join(err, blob.Close())
}

// Open implements Source.
func (x *Index) Open(path string) (io.ReadCloser, error) {
	entry, err := x.staged(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Lstat(path)
	onDisk := err == nil && info.Mode().IsRegular()
	if onDisk && info.Size() <= largestHeld {
		if file := x.hold(entry, path, info.Size()); file != nil {
			return file, nil
		}
	} else if onDisk && x.streams(path, func(file io.Reader) bool { return entry.HoldsStream(info.Size(), file) }) {
		return x.disk.Open(path)
	}
	// Every checkout has such a file in its working-tree-encoding, and those are the bytes that OpenCode reads.
	if attributes, err := x.repo.Attributes([]string{entry.Path}); err != nil {
		return nil, err
	} else if attributes[0].Encoding != "" && attributes[0].Filter == "" {
		text, err := x.repo.CheckedOut(entry)
		return io.NopCloser(strings.NewReader(text)), err
	}
	blob := x.repo.OpenBlob(entry)
	content := bufio.NewReader(blob)
	head, err := content.Peek(git.LongestPointer)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if git.IsPointer(head) {
		return x.behindPointer(path, string(head), onDisk)
	}
	return struct {
		io.Reader
		io.Closer
	}{content, blob}, nil
}

// behindPointer opens what a Git LFS pointer stands for, or the pointer if the work tree has no such file.
func (x *Index) behindPointer(path, pointer string, onDisk bool) (io.ReadCloser, error) {
	if !onDisk {
		return io.NopCloser(strings.NewReader(pointer)), nil
	} else if x.streams(path, func(file io.Reader) bool {
		found, err := git.PointerTo(file)
		return err == nil && string(found) == pointer
	}) {
		return x.disk.Open(path)
	}
	return nil, errors.New("it is staged in Git LFS, and the work tree has other content; stage or stash that change")
}

// streams puts a file of the work tree to a test, which one that cannot be opened fails.
func (x *Index) streams(path string, test func(io.Reader) bool) bool {
	file, err := x.disk.Open(path)
	if err != nil {
		return false
	}
	passed := test(file)
	return file.Close() == nil && passed
}

// hold returns the work tree's bytes if they are the staged ones, or would be with LF for CRLF. Else it returns nil.
func (x *Index) hold(entry git.Entry, path string, size int64) io.ReadCloser {
	buffer := x.buffers.Get().(*bytes.Buffer)
	buffer.Grow(int(size))
	data := buffer.AvailableBuffer()[:size]
	if x.streams(path, func(file io.Reader) bool {
		if _, err := io.ReadFull(file, data); err != nil || entry.Holds(data) {
			return err == nil
		}
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		return int64(len(data)) < size && entry.Holds(data)
	}) {
		return &held{*bytes.NewReader(data), buffer, &x.buffers}
	}
	x.buffers.Put(buffer)
	return nil
}

// held is a file in a borrowed buffer.
type held struct {
	bytes.Reader
	buffer *bytes.Buffer
	lender *sync.Pool
}

func (h *held) Close() error {
	h.lender.Put(h.buffer)
	return nil
}

// Unmerged reports whether a merge left the file at a real path in conflict.
func (t *Tree) Unmerged(real string) bool {
	if !t.inRepository(real) {
		return false
	}
	entry, ok := t.Repo.Index.Find(t.gitPath(real))
	return ok && entry.Unmerged()
}

// Visible reports whether the tree would know of anything at a place. The index knows only what git tracks.
func (t *Tree) Visible(place Place) bool {
	_, staged := t.source.(*Index)
	return !staged || t.Tracked(place)
}
