//go:build unix

package tree

import (
	"errors"
	"io"
	"syscall"
)

// errInvalidName is what the system says of a name that no file can have.
const errInvalidName = syscall.EILSEQ

// Open implements Source. It goes around os.File, whose set-up costs more system calls than reading a small file.
func (*Disk) Open(path string) (io.ReadCloser, error) {
	// O_NONBLOCK, in case a FIFO has taken the file's place since it was listed.
	fd, err := retry(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	})
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

type descriptor int

func (fd descriptor) Read(buf []byte) (int, error) {
	n, err := retry(func() (int, error) { return syscall.Read(int(fd), buf) })
	if n == 0 && len(buf) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (fd descriptor) Close() error { return syscall.Close(int(fd)) }

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
