package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector suits Go's garbage collector to a run that is short and keeps most of what it allocates, so that collecting
// early only costs time.
func paceCollector() {
	// On large input, it collects sooner rather than let garbage take the machine's memory.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(768 << 20)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	// The percentage also scales the size of the first collection, from 4 MB to 128.
	const untilFirst, afterFirst = 3200, 400
	debug.SetGCPercent(untilFirst)
	runtime.AddCleanup(new(*int), func(percent int) {
		if set := debug.SetGCPercent(percent); set < percent {
			debug.SetGCPercent(set) // the adapter has asked for less meanwhile
		}
	}, afterFirst)
}
