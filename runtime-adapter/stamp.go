package adapter

import (
	"path/filepath"
	"sync"
	"time"

	"integrity/hash"
)

// stamp tells whether a file may have changed. Its time is the ctime, which a program cannot set back.
type stamp struct {
	size, changed int64
	inode         uint64
}

// before reports whether the file last changed clearly before a moment. File systems keep a
// coarse clock, in which a second write just after a read can get the first one's time.
func (s stamp) before(moment time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.changed < moment.Add(-tick).UnixNano()
}

// stillness answers whether paths have been left alone since a moment. It serves one round of questions.
type stillness struct {
	since time.Time
	// root is where the walk up the folders ends: it changes with every file that is saved in it.
	root    string
	folders sync.Map
}

// holds looks at the folders above too, since moving one changes nothing in the files inside.
func (s *stillness) holds(path string) bool {
	stamp, ok := stampOf(path)
	return ok && stamp.before(s.since) && s.holdsAbove(path)
}

func (s *stillness) holdsAbove(path string) bool {
	folder := filepath.Dir(path)
	aroundRoot := len(folder) <= len(s.root) && (folder == s.root || filepath.Dir(folder) == folder || within(s.root, folder))
	if aroundRoot || folder == path {
		return true
	}
	still, known := s.folders.Load(folder)
	if !known {
		still = s.holds(folder)
		s.folders.Store(folder, still)
	}
	return still == true
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	steps, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(steps)
}

// digests spares one check the files that the check before it read, if they have not changed.
type digests struct {
	began time.Time
	// earlier is only read; it is nil in the first check, which takes no stamps so that start-up costs no more than `check`.
	earlier map[string]remembered
	still   stillness

	mu   sync.Mutex
	read map[string]remembered
}

type remembered struct {
	digest hash.Digest
	stamp  stamp
}

// next starts the memory of a check that begins now. The receiver may be nil.
func (d *digests) next(root string) *digests {
	next := &digests{began: time.Now(), read: map[string]remembered{}}
	if d != nil {
		next.earlier, next.read = d.read, make(map[string]remembered, len(d.read))
		next.still.since, next.still.root = d.began, root
	}
	return next
}

// remember is audit.Options.Remember.
func (d *digests) remember(path string, read func() (hash.Digest, error)) (digest hash.Digest, err error) {
	var now stamp
	known, hit := d.earlier[path]
	if d.earlier != nil {
		var ok bool
		if now, ok = stampOf(path); !ok || !now.before(d.began) {
			return read()
		}
		// The first check took no stamps, so what it read holds if nothing has touched it since that check began.
		hit = hit && (known.stamp == now || known.stamp == stamp{} && now.before(d.still.since) && d.still.holdsAbove(path))
	}
	digest = known.digest
	if !hit {
		if digest, err = read(); err != nil {
			return digest, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.read[path] = remembered{digest, now}
	return digest, nil
}
