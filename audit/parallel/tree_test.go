package parallel

import (
	"sync/atomic"
	"testing"
)

func TestTreeVisitsEveryNodeOnce(t *testing.T) {
	var visits [1000]atomic.Int32
	Tree(1, func() func(int) []int {
		return func(node int) []int {
			if visits[node].Add(1); 2*node >= len(visits) {
				return nil
			}
			return []int{2 * node, 2*node + 1}
		}
	})
	for node := 1; node < len(visits); node++ {
		if n := visits[node].Load(); n != 1 {
			t.Errorf("node %d was visited %d times", node, n)
		}
	}
}
