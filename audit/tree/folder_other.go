//go:build !linux

package tree

import (
	"io"
	"path/filepath"
)

// Folder is a directory of the disk whose files are about to be read.
type Folder struct{ path string }

// OpenFolder lists a directory. If there is no error, it must be closed.
func OpenFolder(dir string) (Folder, []Entry, error) {
	entries, err := new(Disk).List(dir)
	return Folder{dir}, entries, err
}

// Open opens a regular file in the folder.
func (f Folder) Open(name string) (io.ReadCloser, error) {
	return new(Disk).Open(filepath.Join(f.path, name))
}

// Close closes the folder.
func (Folder) Close() {}
