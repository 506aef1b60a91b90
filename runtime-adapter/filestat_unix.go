//go:build unix

package adapter

import "golang.org/x/sys/unix"

func statFile(path string) (fileStat, bool) {
	var info unix.Stat_t
	err := unix.Lstat(path, &info)
	return fileStat{size: info.Size, inode: info.Ino, changed: info.Ctim.Nano()}, err == nil
}
