package adapter

import (
	"path/filepath"
	"sync"
	"time"

	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/hash"
)

// fileStat tells whether a file may have changed. Its time is the ctime, which a program cannot set back.
type fileStat struct {
	size, changed int64
	inode         uint64
}

// before reports whether the file last changed clearly before a moment. File systems keep a
// coarse clock, in which a second write just after a read can get the first one's time.
func (s fileStat) before(moment time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.changed < moment.Add(-tick).UnixNano()
}

// unchangedFiles answers whether paths have been left alone since a moment. It serves one round of questions.
type unchangedFiles struct {
	since time.Time
	// root is where the walk up the folders ends: it changes with every file that is saved in it.
	root    string
	folders sync.Map
}

// covers looks at the folders above too, since moving one changes nothing in the files inside.
func (s *unchangedFiles) covers(path string) bool {
	stat, ok := statFile(path)
	return ok && stat.before(s.since) && s.coversFolders(path)
}

func (s *unchangedFiles) coversFolders(path string) bool {
	folder := filepath.Dir(path)
	aroundRoot := len(folder) <= len(s.root) && (folder == s.root || filepath.Dir(folder) == folder || tree.Within(s.root, folder))
	if aroundRoot || folder == path {
		return true
	}
	same, known := s.folders.Load(folder)
	if !known {
		same = s.covers(folder)
		s.folders.Store(folder, same)
	}
	return same == true
}

// digestCache spares one check the files that the check before it read, if they have not changed.
type digestCache struct {
	began time.Time
	// earlier is only read; it is nil in the first check, which stats no file so that start-up costs no more than `check`.
	earlier   map[string]cachedDigest
	unchanged unchangedFiles

	mu   sync.Mutex
	read map[string]cachedDigest
}

type cachedDigest struct {
	digest hash.Digest
	stat   fileStat
}

// next starts the cache of a check that begins now. The receiver may be nil.
func (d *digestCache) next(root string) *digestCache {
	next := &digestCache{began: time.Now(), read: map[string]cachedDigest{}}
	if d != nil {
		next.earlier, next.read = d.read, make(map[string]cachedDigest, len(d.read))
		next.unchanged.since, next.unchanged.root = d.began, root
	}
	return next
}

// remember is snapshot.Hashing.Remember.
func (d *digestCache) remember(path string, read func() (hash.Digest, error)) (digest hash.Digest, err error) {
	var now fileStat
	known, hit := d.earlier[path]
	if d.earlier != nil {
		var ok bool
		if now, ok = statFile(path); !ok || !now.before(d.began) {
			return read()
		}
		// The first check has no stats, so what it read holds if nothing has touched it since that check began.
		hit = hit && (known.stat == now || known.stat == fileStat{} && now.before(d.unchanged.since) && d.unchanged.coversFolders(path))
	}
	digest = known.digest
	if !hit {
		if digest, err = read(); err != nil {
			return digest, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.read[path] = cachedDigest{digest, now}
	return digest, nil
}

// indexCache spares a check the git process that lists an index which has not changed. Checks use it one at a time.
type indexCache struct {
	file    string
	stat    fileStat
	entries git.Span
}

// remember is a git.RememberIndex.
func (c *indexCache) remember(file string, read func() (git.Span, error)) (git.Span, error) {
	file = tree.Resolved(file) // a link's own times say nothing of its target
	stat, ok := statFile(file)
	if ok && file == c.file && stat == c.stat {
		return c.entries, nil
	}
	settled := ok && stat.before(time.Now())
	entries, err := read()
	if *c = (indexCache{}); settled && err == nil {
		*c = indexCache{file, stat, entries}
	}
	return entries, err
}
