package tree

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Most of a check's time goes into the system calls for each file, so on Linux they are made directly:
// os.File would add calls of its own, and hand the thread back to the scheduler around each one.

func openPath(path string, flags int) (int, error) {
	var stack [512]byte
	name, here := append(append(stack[:0], path...), 0), unix.AT_FDCWD
	for {
		fd, _, errno := syscall.RawSyscall6(unix.SYS_OPENAT, uintptr(here), uintptr(unsafe.Pointer(&name[0])), uintptr(flags|unix.O_CLOEXEC|unix.O_LARGEFILE), 0, 0, 0)
		if errno == 0 {
			return int(fd), nil
		} else if errno != syscall.EINTR {
			return 0, errno
		}
	}
}

// readInto makes a call that fills a buffer from a descriptor.
func readInto(call uintptr, fd int, buf []byte) (int, error) {
	for {
		n, _, errno := syscall.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(buf))), uintptr(len(buf)))
		if errno == 0 {
			return int(n), nil
		} else if errno != syscall.EINTR {
			return 0, errno
		}
	}
}

// Open implements Source.
func (*Disk) Open(path string) (io.ReadCloser, error) {
	fd, err := openPath(path, unix.O_RDONLY|unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

type descriptor int

// Read saves the call that would only confirm the end. A regular file gives less than was asked for
// when it ends, or when an error or a signal stops the read, and those stop it between two blocks.
func (fd descriptor) Read(buf []byte) (int, error) {
	const block = 512
	n, err := readInto(unix.SYS_READ, int(fd), buf)
	if err == nil && n < len(buf) && (n == 0 || n%block != 0 && len(buf)%block == 0) {
		return n, io.EOF
	}
	return n, err
}

func (fd descriptor) Close() error {
	_, _, _ = syscall.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0) // nothing was written
	return nil
}

var direntModes = [...]fs.FileMode{
	unix.DT_DIR: fs.ModeDir, unix.DT_LNK: fs.ModeSymlink,
	unix.DT_FIFO: fs.ModeNamedPipe, unix.DT_CHR: fs.ModeDevice, unix.DT_BLK: fs.ModeDevice, unix.DT_SOCK: fs.ModeSocket, unix.DT_WHT: fs.ModeDevice,
}

// List implements Source.
func (d *Disk) List(dir string) ([]Entry, error) {
	fd, err := openPath(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer descriptor(fd).Close() //nolint:errcheck // it returns none
	var buf [16 << 10]byte
	entries := make([]Entry, 0, 64)
	for {
		n, err := readInto(unix.SYS_GETDENTS64, fd, buf[:])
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
