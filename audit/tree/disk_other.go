//go:build !linux

package tree

import (
	"io"
	"os"
)

// shortcut pays only on Linux.
type shortcut struct{}

func (*Disk) openShortcut(string) {}

// Open implements Source.
func (*Disk) Open(path string) (io.ReadCloser, error) { return os.Open(verbatim(path)) }

// List implements Source.
func (d *Disk) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(verbatim(dir))
	entries := make([]Entry, len(found))
	for i, entry := range found {
		entries[i] = Entry{entry.Name(), d.kindOf(dir, entry.Name(), entry.Type())}
	}
	return entries, err
}
