//go:build unix

package main

import (
	"fmt"
	"os"
	"syscall"
)

// become replaces this process, so that the terminal, signals and the exit code are the command's own.
func become(program string, command []string) error {
	return fmt.Errorf("cannot launch %s: %w", command[0], syscall.Exec(program, command, os.Environ()))
}
