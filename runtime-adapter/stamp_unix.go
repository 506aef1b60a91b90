//go:build unix

package adapter

import "golang.org/x/sys/unix"

func stampOf(path string) (stamp, bool) {
	var info unix.Stat_t
	err := unix.Lstat(path, &info)
	return stamp{size: info.Size, inode: info.Ino, changed: info.Ctim.Nano()}, err == nil
}
