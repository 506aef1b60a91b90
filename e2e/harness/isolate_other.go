//go:build !linux

package harness

import (
	"errors"
	"syscall"
)

func isolated() *syscall.SysProcAttr { return nil }

func canIsolate() error { return errors.New("real OpenCode runs only in a Linux network namespace") }

func finishIsolation() error { return canIsolate() }
