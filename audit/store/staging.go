package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/rogpeppe/go-internal/robustio"

	"integrity/audit/tree"
)

// Make returns one of the store's own folders, which only the user can enter: a wrapper folder may hold an address with a token.
func (s Store) Make(name string) (string, error) {
	return s.makeAndUse(name, func(string) error { return nil })
}

// makeAndUse tries again if another process tidies a folder away, as it may at any moment while that is empty.
func (s Store) makeAndUse(name string, use func(dir string) error) (dir string, err error) {
	if s.Dir == "" {
		return "", errors.New("the home folder is not known; set HOME or pass --home")
	}
	dir = filepath.Join(s.Dir, name)
	const attempts = 1000 // Each that fails means that another start has ended, so only a lasting fault uses them up.
	for range attempts {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = use(dir)
		}
		// MkdirAll reports a folder that was there for a moment as one that exists.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return dir, err
}

// Scratch returns an empty folder. If the caller leaves it, it is collected after a day.
func (s Store) Scratch() (dir string, err error) {
	_, err = s.makeAndUse(stagingDir, func(parent string) (err error) {
		dir, err = os.MkdirTemp(parent, "")
		return err
	})
	return tree.Resolved(dir), err // npm writes paths through a link into its lock
}

func (s Store) stage() (string, error) {
	dir, err := s.Scratch()
	if err != nil {
		return "", err
	}
	if err = os.Mkdir(filepath.Join(dir, filesDir), 0o777); err != nil {
		discard(dir)
	}
	return dir, err
}

func discard(dir string) { _ = os.RemoveAll(dir) } // collect gets what stays

// remove takes an entry away in one step.
func (s Store) remove(dir string) error {
	if !tree.Exists(dir) {
		return nil
	}
	trash, err := s.Scratch()
	if err != nil {
		return err
	}
	defer discard(trash)
	return robustio.Rename(dir, filepath.Join(trash, filesDir))
}

// exclude waits until no other process works on an entry.
func (s Store) exclude(ctx context.Context, id string) (release func(), err error) {
	type outcome struct {
		release func()
		err     error
	}
	held := make(chan outcome)
	go func() {
		release, err := s.lock(id)
		select {
		case held <- outcome{release, err}:
		case <-ctx.Done():
			if err == nil {
				release()
			}
		}
	}()
	select {
	case got := <-held:
		return got.release, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lock holds a file that goes with its release. Whoever waited for that file then finds it gone, and starts again.
func (s Store) lock(id string) (release func(), err error) {
	for {
		var file *lockedfile.File
		_, err := s.makeAndUse(stagingDir, func(dir string) (err error) {
			file, err = lockedfile.Edit(filepath.Join(dir, id+".lock"))
			return err
		})
		if err != nil {
			return nil, err
		}
		held, err := file.Stat()
		if named, _ := os.Stat(file.Name()); err == nil && os.SameFile(held, named) {
			return func() { _, _ = os.Remove(file.Name()), file.Close() }, nil
		} else if err = cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
	}
}

// tidy removes the store's folders if they are empty, so that a first fetch which fails leaves nothing.
func (s Store) tidy() {
	if s.Dir != "" {
		_ = cmp.Or(os.Remove(filepath.Join(s.Dir, stagingDir)), os.Remove(s.Dir), os.Remove(filepath.Dir(s.Dir)))
	}
}
