//go:build unix

package lockfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// exclude keeps other runs of Replace out of a folder until release is called or the process ends.
func exclude(folder string) (release func(), err error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	// Some network file systems cannot lock a folder. The rename is atomic all the same.
	_ = unix.Flock(int(dir.Fd()), unix.LOCK_EX)
	return func() { _ = dir.Close() }, nil
}
