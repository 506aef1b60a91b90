package program

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Prepare readies a command whose program has been found. A batch file is run through cmd.exe, with its
// arguments quoted for that. If they cannot be, starting the command fails.
func Prepare(cmd *exec.Cmd) {
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); cmd.Err != nil || ext != ".cmd" && ext != ".bat" {
		return
	}
	line, lineErr := batchLine(filepath.FromSlash(cmd.Path), cmd.Args[1:])
	system, err := windows.GetSystemDirectory()
	cmd.Path, cmd.Err = filepath.Join(system, "cmd.exe"), cmp.Or(lineErr, err)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CmdLine = line
}
