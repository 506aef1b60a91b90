package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"integrity/audit/program"
)

// become runs the command on this console and ends with its exit code, since Windows cannot replace a process.
func become(path string, command []string) error {
	child := exec.Command(path, command[1:]...)
	program.Prepare(child)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	// The console sends Ctrl-C to the command too, which decides whether to end.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	var exit *exec.ExitError
	if err := child.Run(); errors.As(err, &exit) {
		return exitCode(exit.ExitCode())
	} else if err != nil {
		return fmt.Errorf("cannot launch %s: %w", command[0], err)
	}
	return nil
}
