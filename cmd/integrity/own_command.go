package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"integrity/audit/report"
)

// ownCommand is how the reader can start this program. pre-commit builds it into a folder that is on PATH for the hook alone.
func ownCommand() string {
	const name = "integrity"
	if os.Getenv("PRE_COMMIT") == "" {
		return name
	}
	path, err := os.Executable()
	if _, notOnPath := exec.LookPath(name); err != nil || notOnPath == nil && !strings.Contains(path, "golangenv-") {
		return name
	}
	return report.ShellWord(filepath.ToSlash(path))
}

// withOwnCommand spells the commands that a message suggests so that they work for its reader.
func withOwnCommand(text string) string {
	return strings.ReplaceAll(text, "`integrity ", "`"+ownCommand()+" ")
}
