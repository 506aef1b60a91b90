// Package parallel spreads independent work over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const largestBatch = 64

// Batches calls a worker's function for each index below n, with one worker per core.
// Workers take `batch` indices at a time, and more as the list goes on: neighbours are cheaper on one core, and the first may be huge.
func Batches(n, batch int, newWorker func() func(i int)) {
	if n > 0 && n <= batch { // a new goroutine would only have to grow its stack
		work := newWorker()
		for i := range n {
			work(i)
		}
		return
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+batch-1)/batch) {
		workers.Go(func() {
			work := newWorker()
			for start := 0; start < n; {
				size := max(batch, min(start/largestBatch, largestBatch))
				start = int(next.Add(int64(size))) - size
				for i := start; i < min(start+size, n); i++ {
					work(i)
				}
				// A goroutine that never yields has Go's monitor thread wake every 20 µs to interrupt its system calls.
				runtime.Gosched()
			}
		})
	}
	workers.Wait()
}

// Each calls work for every element of a list.
func Each[T any](list []T, work func(i int, element T)) {
	Batches(len(list), 1, func() func(int) { return func(i int) { work(i, list[i]) } })
}
