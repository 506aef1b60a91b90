package tree

import (
	"io"

	"golang.org/x/sys/unix"
)

// Folder is an open directory of the disk. Opening its files through it spares the kernel the walk down a long path for each.
type Folder struct{ fd int }

// OpenFolder opens and lists a directory. If there is no error, it must be closed.
func OpenFolder(dir string) (Folder, []Entry, error) {
	fd, err := open(dir, unix.O_DIRECTORY|unix.O_NOFOLLOW)
	if err != nil {
		return Folder{}, nil, err
	}
	entries, err := new(Disk).entries(fd, dir)
	if err != nil {
		_ = unix.Close(fd)
	}
	return Folder{fd}, entries, err
}

// Open opens a regular file in the folder.
func (f Folder) Open(name string) (io.ReadCloser, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0) })
	if err != nil {
		return nil, err
	}
	return &descriptor{fd: fd}, nil
}

// Close closes the folder.
func (f Folder) Close() { _ = unix.Close(f.fd) }
