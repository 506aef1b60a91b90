package tree

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/git"
)

// bookkeeping is what package managers write directly into node_modules. It holds
// paths and times of the machine, and no import finds it.
var bookkeeping = []string{
	".bin", ".package-lock.json", ".modules.yaml", ".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json",
	".yarn-integrity", ".yarn-state.yml",
}

// IsJunk is IsJunkEntry for a place that may lie behind links.
func (t *Tree) IsJunk(place Place) bool {
	route := t.Resolve(place)
	return t.IsJunkEntry(t.Parent(place), Place{place.Name, route.Real}, Entry{place.Base(), route.Kind})
}

// IsJunkEntry reports whether an entry is something that a machine drops into folders unasked.
// The name only raises the question: the content decides, and whatever is committed is kept.
func (t *Tree) IsJunkEntry(dir, file Place, entry Entry) bool {
	junk := false
	switch name := entry.Name; {
	case name == ".git":
		return entry.Kind != Link && git.IsMarker(file.Path) && !t.InIndex(file.Path)
	case name == ".DS_Store":
		junk = t.startsWith(file, entry, "\x00\x00\x00\x01Bud1")
	case name == "Thumbs.db":
		junk = t.startsWith(file, entry, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
	case strings.HasSuffix(name, ".pyc"):
		junk = entry.Kind == File && t.isTimestampBytecode(dir, file)
	case name[0] == '.' && dir.Base() == modules:
		junk = slices.Contains(bookkeeping, name)
	case name[0] == '.' || name[0] == '#' || name[len(name)-1] == '~':
		return t.isEditorFile(dir, file, entry)
	}
	return junk && !t.InCommit(file)
}

// MayBeJunk reports whether a name is one that a machine drops into folders unasked.
func MayBeJunk(name string) bool {
	return strings.HasSuffix(name, "/.DS_Store") || strings.HasSuffix(name, "/Thumbs.db") || strings.HasSuffix(name, ".pyc") ||
		isBookkeeping(name)
}

func isBookkeeping(name string) bool {
	dir, base := path.Split(name)
	return strings.HasSuffix(dir, modules+"/") && slices.Contains(bookkeeping, base)
}

func (t *Tree) startsWith(file Place, entry Entry, magic string) bool {
	head, _ := t.Read(file, int64(len(magic)))
	return entry.Kind == File && string(head) == magic
}

// isTimestampBytecode recognises the cache that Python writes for a source file and checks against it.
// A hash-based .pyc can be marked "unchecked", and then runs whatever the source says.
func (t *Tree) isTimestampBytecode(dir, file Place) bool {
	const headerSize = 16
	parts := strings.Split(filepath.Base(file.Path), ".") // module.cpython-311[.opt-1].pyc
	if dir.Base() != bytecodeFolder || len(parts) < 3 {
		return false
	}
	header, _ := t.Read(file, headerSize)
	return len(header) == headerSize && bytes.Equal(header[2:8], []byte("\r\n\x00\x00\x00\x00")) &&
		t.Is(t.Parent(dir).Child(parts[0]+".py"), File)
}
