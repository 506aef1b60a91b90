package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What the store keeps. Nothing goes that was used in the last day, since a server may be running from it.
const (
	day       = 24 * time.Hour
	maxUnused = 30 * day
	maxBytes  = 5 << 30
)

// Touch marks something in the store as used.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) } // a store that is read-only is not collected either

// collect removes what was not used for long and then, while the store is too large, what was used least recently.
// It runs whenever the store has grown. What cannot be removed waits for the next time.
func (s Store) collect() { s.collectDownTo(maxBytes) }

func (s Store) collectDownTo(limit int64) {
	for name, age := range map[string]time.Duration{stagingDir: day, notesDir: maxUnused, PlansDir: maxUnused} {
		for _, info := range s.newestFirst(name) {
			if time.Since(info.ModTime()) > age && !strings.HasSuffix(info.Name(), ".lock") {
				discard(filepath.Join(s.Dir, name, info.Name()))
			}
		}
	}
	var total int64
	for _, info := range s.newestFirst(entriesDir) {
		dir, unused := filepath.Join(s.Dir, entriesDir, info.Name()), time.Since(info.ModTime())
		made, ours := s.readReceipt(dir, info.Name())
		if total += made.Bytes; unused > maxUnused || unused > day && (total > limit || !ours) {
			_ = s.remove(dir)
		}
	}
}

func (s Store) newestFirst(name string) (infos []fs.FileInfo) {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, name))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return infos
}
