package tree

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Most of a check's time goes into the system calls for each file. On Linux, os.File would add
// several of its own, to find out that a regular file cannot be polled.

// uninterrupted repeats a system call that a signal cut short.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return max(n, 0), err
		}
	}
}

func openAt(folder int, path string, flags int) (int, error) {
	return uninterrupted(func() (int, error) { return unix.Openat(folder, path, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0) })
}

// shortcut is the repository's root, held open for as long as its Disk is in use.
type shortcut struct {
	Folder
	// prefix is empty if there is none.
	prefix string
}

func (d *Disk) openShortcut(root string) {
	if folder, err := openFolder(root); err == nil {
		d.shortcut = shortcut{folder, root + "/"}
		runtime.AddCleanup(d, Folder.Close, folder)
	}
}

// from returns the nearest open folder, and the way from there to a path.
func (s *shortcut) from(path string) (Folder, string) {
	if below, ok := strings.CutPrefix(path, s.prefix); ok && s.prefix != "" {
		return s.Folder, below
	}
	return Folder{fd: unix.AT_FDCWD}, path
}

// Open implements Source.
func (d *Disk) Open(path string) (io.ReadCloser, error) {
	defer runtime.KeepAlive(d)
	folder, path := d.from(path)
	return folder.Open(path)
}

// descriptor keeps its own offset, which spares the kernel a lock at each read.
type descriptor struct {
	fd     int
	offset int64
	// local is that of Folder.
	local bool
}

// Read takes a short read for the end only on a local file system: /proc, FUSE and network ones give some before it.
func (d *descriptor) Read(buf []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Pread(d.fd, buf, d.offset) })
	d.offset += int64(n)
	if err == nil && n < len(buf) && (n == 0 || d.local) {
		return n, io.EOF
	}
	return n, err
}

func (d *descriptor) Close() error { return unix.Close(d.fd) }

var direntModes = [...]fs.FileMode{
	unix.DT_DIR: fs.ModeDir, unix.DT_LNK: fs.ModeSymlink, unix.DT_FIFO: fs.ModeNamedPipe, unix.DT_SOCK: fs.ModeSocket,
	unix.DT_CHR: fs.ModeDevice, unix.DT_BLK: fs.ModeDevice, unix.DT_WHT: fs.ModeDevice,
}

// List implements Source.
func (d *Disk) List(dir string) ([]Entry, error) {
	defer runtime.KeepAlive(d)
	folder, path := d.from(dir)
	fd, err := openAt(folder.fd, path, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	return d.entries(fd, dir)
}

func (d *Disk) entries(fd int, dir string) ([]Entry, error) {
	var buf [16 << 10]byte
	entries := make([]Entry, 0, 64)
	for {
		n, err := uninterrupted(func() (int, error) { return unix.Getdents(fd, buf[:]) })
		if err != nil {
			return nil, err
		} else if n == 0 {
			slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
			return slices.Clone(entries), nil
		}
		const lengthAt, typeAt, nameAt = 16, 18, 19 // in struct linux_dirent64
		for rest := buf[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			name := string(rest[nameAt : nameAt+bytes.IndexByte(rest[nameAt:], 0)])
			if name == "." || name == ".." {
				continue
			}
			kind := d.kindOf(dir, name, direntModes[rest[typeAt]])
			if rest[typeAt] == unix.DT_UNKNOWN { // some file systems do not say
				if kind, err = d.Kind(dir + "/" + name); err != nil {
					return nil, err
				}
			}
			entries = append(entries, Entry{name, kind})
		}
	}
}
