//go:build unix

package mcp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"integrity/audit/mcp/mcptest"
)

// running counts a zombie as ended: in a container, nothing may reap an orphan.
func running(pid string) bool {
	id, _ := strconv.Atoi(pid)
	status, _ := os.ReadFile("/proc/" + pid + "/stat")
	return syscall.Kill(id, 0) == nil && !strings.Contains(string(status), ") Z ")
}

func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

func TestAskLeavesNoProcessWhenInterrupted(t *testing.T) {
	t.Parallel()
	marker := filepath.Join(t.TempDir(), "started")
	started := func() []string {
		lines, _ := os.ReadFile(marker)
		return strings.Fields(string(lines))
	}
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		eventually(func() bool { return len(started()) == 2 })
		interrupt()
	}()
	_, err := Ask(ctx, serve(t, "stdio", mcptest.Script{Stubborn: true, Hang: "initialize", Marker: marker}), v1)
	if !errors.Is(err, context.Canceled) || len(started()) != 2 {
		t.Fatalf("error = %v with processes %v", err, started())
	}
	for _, pid := range started() {
		if !eventually(func() bool { return !running(pid) }) {
			t.Errorf("process %s is still running", pid)
		}
	}
}
