package tree

import (
	"hash/maphash"
	"maps"
	"sync"
)

// memo remembers a value by path, for all cores. A check looks up several for each file, at which sync.Map is three times slower.
type memo[V any] struct {
	shards [32]struct {
		sync.Mutex
		values map[string]V
		_      [48]byte // keeps each lock in a cache line of its own
	}
}

var memoSeed = maphash.MakeSeed()

func (m *memo[V]) load(path string) (V, bool) {
	shard := &m.shards[maphash.String(memoSeed, path)%uint64(len(m.shards))]
	shard.Lock()
	defer shard.Unlock()
	value, ok := shard.values[path]
	return value, ok
}

// store reports whether the path is new.
func (m *memo[V]) store(path string, value V) bool {
	shard := &m.shards[maphash.String(memoSeed, path)%uint64(len(m.shards))]
	shard.Lock()
	defer shard.Unlock()
	if shard.values == nil {
		shard.values = map[string]V{}
	}
	before := len(shard.values)
	shard.values[path] = value
	return len(shard.values) > before
}

// all is a copy, so that its reader may look up more.
func (m *memo[V]) all() map[string]V {
	values := map[string]V{}
	for i := range m.shards {
		shard := &m.shards[i]
		shard.Lock()
		maps.Copy(values, shard.values)
		shard.Unlock()
	}
	return values
}
