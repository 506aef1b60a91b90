//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

// group is a server with all that it starts: npx, uvx and shells run the real server as a child.
type group struct{ id int }

// startGroup starts cmd in a session of its own, where it cannot reach our terminal either.
func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

// Both signals fail only when the group is empty already.

func (g group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }
func (g group) kill()      { _ = syscall.Kill(-g.id, syscall.SIGKILL) }
