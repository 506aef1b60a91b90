package install

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"integrity/audit/agent/opencode"
	"integrity/audit/tree"
)

const stagingPrefix = ".integrity-staging-"

// staging is a folder in OpenCode's cache in which trees are prepared, so that a rename can put them in place.
type staging struct {
	dirs opencode.Dirs
	root string
	// made are the folders that were created on the way to others.
	made  []string
	moves []move
}

// move is a staged folder and the slot that it is for.
type move struct {
	from string
	slot opencode.Cache
}

// folder returns a new, empty folder.
func (s *staging) folder() (string, error) {
	if s.root == "" {
		s.sweep()
		err := s.makeFolders(s.dirs.Cache)
		if err == nil {
			s.root, err = os.MkdirTemp(s.dirs.Cache, stagingPrefix)
		}
		if err != nil {
			return "", err
		}
		s.root = tree.Resolved(s.root)
	}
	entries, err := os.ReadDir(s.root)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(s.root, strconv.Itoa(len(entries)))
	return dir, os.Mkdir(dir, 0o777)
}

// sweep removes what a run that was killed has left behind.
func (s *staging) sweep() {
	entries, _ := os.ReadDir(s.dirs.Cache) // there may be no cache yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), stagingPrefix) && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(s.dirs.Cache, entry.Name()))
		}
	}
}

func (s *staging) makeFolders(dir string) error {
	for missing := dir; !tree.Exists(missing) && missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		s.made = append(s.made, missing)
	}
	return os.MkdirAll(dir, 0o777)
}

func (s *staging) planned(slot opencode.Cache) bool {
	return slices.ContainsFunc(s.moves, func(m move) bool { return m.slot == slot })
}

// commit moves every planned folder into place or, if one cannot be, moves them all back.
func (s *staging) commit() (err error) {
	var renamed [][2]string
	rename := func(from, to string) error {
		err := robustio.Rename(from, to)
		if err == nil {
			renamed = append(renamed, [2]string{from, to})
		}
		return err
	}
	for _, m := range s.moves {
		if err = s.place(m, rename); err != nil {
			for _, step := range slices.Backward(renamed) {
				_ = robustio.Rename(step[1], step[0]) // the first error is the one to report
			}
			return err
		}
	}
	return nil
}

func (s *staging) place(m move, rename func(from, to string) error) error {
	to, displaced := m.slot.Dir, []string(nil)
	if m.slot.Generations {
		var err error
		if to, displaced, err = opencode.NextGeneration(m.slot.Dir); err != nil {
			return err
		}
	} else if tree.Exists(to) {
		displaced = []string{to}
	}
	for i, old := range displaced {
		if err := rename(old, m.from+".old"+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	if err := s.makeFolders(filepath.Dir(to)); err != nil {
		return err
	}
	return rename(m.from, to)
}

// discard removes the staging folder, and those that were made for nothing.
func (s *staging) discard() {
	if s.root != "" {
		_ = os.RemoveAll(s.root) // sweep gets what stays
	}
	slices.SortFunc(s.made, func(a, b string) int { return len(b) - len(a) })
	for _, dir := range s.made {
		_ = os.Remove(dir) // which fails, as it should, on one that is in use
	}
}
