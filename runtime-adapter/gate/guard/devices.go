package guard

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/shell"
)

var (
	deviceWrite = Rule{ID: "system.disk:write-device", Reason: "writing to a device destroys the data on it",
		Safer: "lsblk to check the device, or write to an image file"}
	deviceDD     = Rule{ID: "system.disk:dd-device", Reason: "dd onto a device destroys the data on it", Safer: "dd of=disk.img"}
	deviceFormat = Rule{ID: "system.disk:mkfs", Reason: "making a file system erases the device",
		Safer: "lsblk -f to check the device, or mkfs on an image file"}
)

func checkDevices(c *shell.Command) *Rule {
	formats := strings.HasPrefix(c.Name, "mkfs") || strings.HasPrefix(c.Name, "newfs") ||
		slices.Contains([]string{"mke2fs", "mkswap", "mkdosfs", "mkntfs"}, c.Name)
	for _, arg := range c.Args() {
		switch {
		case formats && isDevice(arg.Text):
			return &deviceFormat
		case c.Name == "dd" && strings.HasPrefix(arg.Text, "of=") && isDevice(arg.Text[len("of="):]):
			return &deviceDD
		case slices.Contains([]string{"shred", "blkdiscard", "tee"}, c.Name) && isDisk(arg.Text):
			return &deviceWrite
		}
	}
	return nil
}

// isDevice reports whether name is a device that may hold data.
func isDevice(name string) bool {
	rest, ok := strings.CutPrefix(path.Clean(name), "/dev/")
	top, _, _ := strings.Cut(rest, "/")
	return ok && !slices.Contains([]string{
		"null", "zero", "full", "random", "urandom", "stdout", "stderr", "tty", "fd", "pts", "shm",
	}, top)
}

// isDisk is narrower than isDevice: it is ordinary to redirect to a serial port or a socket.
func isDisk(name string) bool {
	rest, ok := strings.CutPrefix(path.Clean(name), "/dev/")
	return ok && slices.ContainsFunc([]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop"},
		func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
}
