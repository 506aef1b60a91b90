package git

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// widen lets git write a long listing on while our cores are busy with the lock.
func widen(pipe io.Reader) {
	const mostForAnyUser = 1 << 20
	if conn, err := pipe.(*os.File).SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, mostForAnyUser) }) // a narrow pipe is only slower
	}
}
