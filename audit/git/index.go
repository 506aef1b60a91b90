package git

import (
	"crypto/sha1" //nolint:gosec // git names objects by it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"
	"sort"
	"strings"
)

// The modes that are not plain files.
const (
	ModeLink      = "120000"
	ModeSubmodule = "160000"
)

// Entry is one line of the index. Its path is relative to the root and uses slashes.
type Entry struct {
	Path string
	// info is "TAG MODE OBJECT STAGE".
	info string
}

// Mode is the entry's octal mode.
func (e Entry) Mode() string { return e.info[2:8] }

// Object is the id of the entry's content.
func (e Entry) Object() string { return e.info[9 : len(e.info)-2] }

// Unmerged reports whether the entry is one side of a conflict.
func (e Entry) Unmerged() bool { return !strings.HasSuffix(e.info, " 0") }

// skipped is git's skip-worktree bit.
func (e Entry) skipped() bool { return e.info[0] == 'S' }

// Holds reports whether the entry's content is exactly data.
func (e Entry) Holds(data []byte) bool { return IsBlobID(e.Object(), data) }

// HoldsStream is Holds for content that is too large to keep.
func (e Entry) HoldsStream(size int64, content io.Reader) bool {
	sum := newSum(e.Object(), "blob", size)
	_, err := io.Copy(sum, content)
	return err == nil && objectID(sum) == e.Object()
}

// newSum starts the id of an object in the repository that another id is from.
func newSum(otherID, kind string, size int64) hash.Hash {
	sum := sha1.New() //nolint:gosec // git names objects by it
	if len(otherID) == 2*sha256.Size {
		sum = sha256.New()
	}
	_, _ = fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

func objectID(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }

func parseIndex(listing string) []Entry {
	entries := make([]Entry, 0, strings.Count(listing, "\x00"))
	for line := range strings.SplitSeq(listing, "\x00") {
		if info, path, ok := strings.Cut(line, "\t"); ok {
			entries = append(entries, Entry{path, info})
		}
	}
	return entries
}

// Span is a sorted run of the index.
type Span []Entry

func (s Span) search(path string) int {
	i, _ := slices.BinarySearchFunc(s, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) })
	return i
}

// Find returns the entry for a path.
func (s Span) Find(path string) (Entry, bool) {
	if i := s.search(path); i < len(s) && s[i].Path == path {
		return s[i], true
	}
	return Entry{}, false
}

// Below returns the entries inside a folder; "" is the root.
func (s Span) Below(folder string) Span {
	if folder == "" {
		return s
	}
	return s.Child(0, folder).Below
}

// Child is what the index has under one name in a folder.
type Child struct {
	// Entry is nil unless the name is a file, a link or a submodule.
	Entry *Entry
	Below Span
}

// Tracked reports whether this repository holds any file there.
func (c Child) Tracked() bool {
	return c.Entry != nil && c.Entry.Mode() != ModeSubmodule || len(c.Below) > 0
}

// Child looks a name up in the span of a folder, whose paths all share their first `prefix` bytes.
func (s Span) Child(prefix int, name string) (child Child) {
	s = s[sort.Search(len(s), func(i int) bool { return s[i].Path[prefix:] >= name }):]
	if len(s) > 0 && s[0].Path[prefix:] == name {
		return Child{Entry: &s[0]}
	}
	// Among the paths that go on from the name, those that go on with a slash are together.
	past := func(next byte) int {
		isPast := func(i int) bool {
			rest, ok := strings.CutPrefix(s[i].Path[prefix:], name)
			return !ok || rest[0] >= next
		}
		near := 1 // most folders are small, and the rest of the index is not
		for near < len(s) && !isPast(near) {
			near *= 4
		}
		return sort.Search(min(near, len(s)), isPast)
	}
	return Child{Below: s[past('/'):past('/'+1)]}
}
