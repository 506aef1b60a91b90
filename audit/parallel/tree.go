package parallel

import (
	"runtime"
	"sync"
)

// Tree calls a worker's function for the root, and for each node that such a call returns, with one worker per core.
func Tree[T any](root T, newWorker func() func(node T) (children []T)) {
	var mu sync.Mutex
	changed := sync.NewCond(&mu)
	waiting, busy := []T{root}, 0
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			work := newWorker()
			mu.Lock()
			defer mu.Unlock()
			for len(waiting)+busy > 0 {
				if len(waiting) == 0 {
					changed.Wait()
					continue
				}
				node := waiting[len(waiting)-1]
				waiting, busy = waiting[:len(waiting)-1], busy+1
				mu.Unlock()
				children := work(node)
				mu.Lock()
				waiting, busy = append(waiting, children...), busy-1
				changed.Broadcast()
			}
		})
	}
	workers.Wait()
}
