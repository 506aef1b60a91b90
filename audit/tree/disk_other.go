//go:build !linux

package tree

import (
	"io"
	"os"
	"runtime"
	"syscall"
)

// errInvalidName is what the system says of a name that no file can have.
var errInvalidName = func() syscall.Errno {
	if runtime.GOOS == "windows" {
		return 123 // ERROR_INVALID_NAME
	}
	return syscall.EILSEQ
}()

// Open implements Source.
func (*Disk) Open(path string) (io.ReadCloser, error) { return os.Open(path) }

// List implements Source.
func (d *Disk) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	entries := make([]Entry, len(found))
	for i, entry := range found {
		entries[i] = Entry{entry.Name(), d.kindOf(dir, entry.Name(), entry.Type())}
	}
	return entries, err
}
