package imports

import (
	"slices"
	"sync"

	"integrity/lockfile"
)

// esbuild parses its own runtime at the first use, which takes as long as all the rest of a small project's check.
var warmUp = sync.OnceFunc(func() { parse("empty.js", nil, dialect{}) })

// WarmUpFor starts the parser in the background, if a lock says that there will be code to parse.
func WarmUpFor(lock *lockfile.Lock) {
	if slices.ContainsFunc(lock.All(), func(a *lockfile.Asset) bool {
		return a.Kind != lockfile.Skill && slices.ContainsFunc(a.Files, func(file lockfile.FileDigest) bool { return IsCode(file.Path) })
	}) {
		go warmUp()
	}
}
