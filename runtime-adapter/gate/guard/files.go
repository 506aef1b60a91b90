package guard

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/shell"
)

const removeSafer = "mv PATH /tmp/, from where it can be brought back"

var (
	removeRootHome = Rule{"core.filesystem:rm-rf-root-home",
		"recursive rm of an absolute or home path can destroy the system or the user's files", removeSafer}
	removeGeneral  = Rule{"core.filesystem:rm-rf-general", "rm -rf deletes a whole tree without asking", removeSafer}
	removeSeparate = Rule{"core.filesystem:rm-r-f-separate", "rm -r -f deletes a whole tree without asking", removeSafer}
	removeLong     = Rule{"core.filesystem:rm-recursive-force-long", "rm --recursive --force deletes a whole tree without asking",
		removeSafer}
	findDelete = Rule{"core.filesystem:find-delete", "find -delete deletes everything that it matches",
		"the same find with -print in place of -delete"}
	deviceWrite = Rule{"system.disk:write-device", "writing to a device destroys the data on it",
		"lsblk to check the device, or write to an image file"}
	deviceDD     = Rule{"system.disk:dd-device", "dd onto a device destroys the data on it", "dd of=disk.img"}
	deviceFormat = Rule{"system.disk:mkfs", "making a file system erases the device",
		"lsblk -f to check the device, or mkfs on an image file"}
)

// scratch knows the folders in which anything may be deleted.
type scratch struct{ tmpdirUnset, tmpdirChanged bool }

func newScratch(script *shell.Script, tmpdir string) scratch {
	return scratch{tmpdirUnset: tmpdir == "", tmpdirChanged: slices.Contains(script.Assigned, "TMPDIR")}
}

// holds reports whether word is under /tmp, /var/tmp or $TMPDIR.
func (s scratch) holds(word shell.Word) bool {
	if word.Substituted || slices.ContainsFunc(strings.Split(word.Text, "/"), func(name string) bool {
		return mayBeParent(name, word.Glob)
	}) {
		return false
	}
	if word.Base != "TMPDIR" {
		return strings.HasPrefix(word.Text, "/tmp/") || strings.HasPrefix(word.Text, "/var/tmp/")
	}
	// Where TMPDIR is not set, $TMPDIR/usr is /usr.
	vanishes := s.tmpdirUnset && !strings.HasPrefix(word.Text, "${TMPDIR:")
	return !s.tmpdirChanged && strings.HasPrefix(word.Rest, "/") && (!vanishes || !isSystemPath(word.Rest))
}

func mayBeParent(name string, glob bool) bool {
	matched, _ := path.Match(name, "..")
	return name == ".." || glob && matched && name[0] == '.' && name != ".*"
}

// isSystemPath reports whether name is the root, a home, or in a folder of the system.
func isSystemPath(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path.Clean(name), "/"), "/")
	return strings.HasPrefix(name, "~") || strings.HasPrefix(name, "/") &&
		(top == "" || slices.Contains([]string{
			"*", "bin", "boot", "dev", "etc", "home", "lib", "lib64", "opt", "proc", "root", "sbin", "srv", "sys", "usr", "var",
			"Users", "System", "Library", "Applications",
		}, top))
}

func checkRemove(words []shell.Word, scratch scratch) *Rule {
	args := shell.Split(words, "")
	if !args.Has("-r -R --recursive") {
		return nil
	}
	if !args.Has("-f --force") {
		// With no terminal to ask at, rm -r is as thorough as rm -rf.
		return when(slices.ContainsFunc(args.Operands, isRootOrHome), &removeRootHome)
	}
	doomed := slices.DeleteFunc(slices.Clone(args.Operands), scratch.holds)
	switch {
	case len(doomed) == 0 && len(args.Operands) > 0:
		return nil
	case args.Has("--recursive") && args.Has("--force"):
		return &removeLong
	case !slices.ContainsFunc(words, isRecursiveForceCluster):
		return &removeSeparate
	case slices.ContainsFunc(doomed, func(word shell.Word) bool { return word.Base == "HOME" || strings.IndexAny(word.Text, "/~") == 0 }):
		return &removeRootHome
	}
	return &removeGeneral
}

func isRootOrHome(word shell.Word) bool {
	rest := word.Text
	if word.Base == "HOME" {
		rest = "/" + word.Rest
	}
	return slices.Contains([]string{"/", "/*"}, path.Clean(rest))
}

func isRecursiveForceCluster(word shell.Word) bool {
	text := word.Text
	return len(text) > 2 && text[0] == '-' && text[1] != '-' && strings.ContainsAny(text, "rR") && strings.Contains(text, "f")
}

func checkFind(words []shell.Word, scratch scratch) *Rule {
	roots, expression := shell.FindRoots(words)
	for i := 0; i < len(expression); i++ {
		switch text := expression[i].Text; {
		case slices.Contains([]string{"-name", "-iname", "-path", "-ipath", "-regex", "-iregex", "-printf"}, text):
			i++
		case text == "-delete":
			return when(slices.ContainsFunc(roots, func(root shell.Word) bool {
				root.Text, root.Rest = root.Text+"/x", root.Rest+"/x"
				return !scratch.holds(root)
			}), &findDelete)
		}
	}
	return nil
}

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
