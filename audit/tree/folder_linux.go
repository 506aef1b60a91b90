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
	folder, err := openFolder(dir)
	if err != nil {
		return Folder{}, nil, err
	}
	entries, err := new(Disk).entries(folder.fd, dir)
	if err != nil {
		folder.Close()
	}
	return folder, entries, err
}

func openFolder(dir string) (Folder, error) {
	fd, err := openAt(unix.AT_FDCWD, dir, unix.O_DIRECTORY|unix.O_NOFOLLOW)
	var system unix.Statfs_t
	local := err == nil && unix.Fstatfs(fd, &system) == nil &&
		slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC}, uint32(system.Type))
	return Folder{fd, local}, err
}

// Open opens a regular file in or below the folder.
func (f Folder) Open(path string) (io.ReadCloser, error) {
	if f.local {
		how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_LARGEFILE, Resolve: unix.RESOLVE_NO_XDEV}
		// It fails for a file of another file system that is mounted below, and on Linux before 5.6.
		if fd, err := unix.Openat2(f.fd, path, &how); err == nil {
			return &descriptor{fd: fd, local: true}, nil
		}
	}
	fd, err := openAt(f.fd, path, unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	return &descriptor{fd: fd}, nil
}

// Close closes the folder.
func (f Folder) Close() { _ = unix.Close(f.fd) }
