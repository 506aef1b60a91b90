package tree

import (
	"io"
	"slices"

	"golang.org/x/sys/unix"
)

// Folder is an open directory of the disk. Opening its files through it spares the kernel the walk down a long path for each.
type Folder struct {
	fd int
	// local says that its file system gives a short read only at the end of a file, which saves a call for each.
	local bool
}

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
	var system unix.Statfs_t
	local := err == nil && unix.Fstatfs(fd, &system) == nil &&
		slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC}, uint32(system.Type))
	return Folder{fd, local}, entries, err
}

// Open opens a regular file in the folder.
func (f Folder) Open(name string) (io.ReadCloser, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0) })
	if err != nil {
		return nil, err
	}
	if f.local {
		return &localFile{descriptor{fd: fd}}, nil
	}
	return &descriptor{fd: fd}, nil
}

type localFile struct{ descriptor }

func (f *localFile) Read(buf []byte) (int, error) {
	n, err := f.descriptor.Read(buf)
	if err == nil && n < len(buf) {
		err = io.EOF
	}
	return n, err
}

// Close closes the folder.
func (f Folder) Close() { _ = unix.Close(f.fd) }
