package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

func peakMemory(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return usage.Maxrss << 10
	}
	return 0
}

// forgetOwnPeak resets this process's peak memory, which Linux makes the starting peak of every child.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
