package tree

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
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

func open(path string, flags int) (int, error) {
	return uninterrupted(func() (int, error) { return unix.Open(path, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0) })
}

// Open implements Source.
func (*Disk) Open(path string) (io.ReadCloser, error) {
	fd, err := open(path, unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	return &descriptor{fd: fd}, nil
}

// descriptor keeps its own offset, which spares the kernel a lock at each read.
type descriptor struct {
	fd     int
	offset int64
}

// Read takes only an empty read for the end: /proc, FUSE and network file systems give short ones before it.
func (d *descriptor) Read(buf []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Pread(d.fd, buf, d.offset) })
	d.offset += int64(n)
	if n == 0 && err == nil && len(buf) > 0 {
		return 0, io.EOF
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
	fd, err := open(dir, unix.O_DIRECTORY)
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
