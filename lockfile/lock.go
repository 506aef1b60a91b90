package lockfile

import (
	"slices"
)

const (
	// FileName is the lock's default name.
	FileName = "opencode.lock.json"
	// SchemaVersion is the format that this release writes.
	SchemaVersion = 3
	// oldestVersion is the first that it reads. Each later one only added classes and members.
	oldestVersion = 2
	// MaxSize is the largest lock that is read or written.
	MaxSize = 256 << 20
)

// Lock is the content of a lock file.
type Lock struct {
	// Assets are in the order of Key.Compare.
	Assets []*Asset
	// IncludeGlobal says that the lock covers the user's global assets too.
	IncludeGlobal bool
	// Outdated says that it was read from an earlier format, which covered less.
	Outdated bool
}

// New returns a lock of the given assets, in any order.
func New(assets []*Asset) *Lock {
	slices.SortFunc(assets, func(a, b *Asset) int { return a.Compare(b.Key) })
	return &Lock{Assets: assets}
}

// Find returns the asset with a key, or nil. A nil lock is an empty one.
func (l *Lock) Find(key Key) *Asset {
	all := l.All()
	if i, ok := slices.BinarySearchFunc(all, key, func(a *Asset, key Key) int { return a.Compare(key) }); ok {
		return all[i]
	}
	return nil
}

// All returns the assets. A nil lock has none.
func (l *Lock) All() []*Asset {
	if l == nil {
		return nil
	}
	return l.Assets
}

// ByClass groups values by class, then id, as the lock and the JSON report do.
func ByClass[A any](assets []A, key func(A) Key) map[string]map[string]A {
	classes := map[string]map[string]A{}
	for _, asset := range assets {
		k := key(asset)
		if classes[k.Kind.Class()] == nil {
			classes[k.Kind.Class()] = map[string]A{}
		}
		classes[k.Kind.Class()][k.ID] = asset
	}
	return classes
}
