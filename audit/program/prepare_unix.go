//go:build unix

package program

import "os/exec"

// Prepare readies a command whose program has been found. Only Windows needs anything done.
func Prepare(*exec.Cmd) {}
