package project

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// HasLock reports whether there is a lock, be it one that cannot be read.
func (p *Project) HasLock() bool { return p.Locked != nil || p.LockErr != nil }

// wantedLock is where the flags and today's settings put the lock.
func (p *Project) wantedLock() tree.Place {
	t := p.Tree
	name := cmp.Or(p.Options.Lockfile, p.WrittenSettings().Lockfile, lockfile.FileName)
	place := t.Locate(t.Project(), name, name)
	if t.Personal {
		return t.Outside(place.Path)
	}
	return place
}

// readLock leaves the project as it is if there is no lock.
func (p *Project) readLock(t *tree.Tree) error {
	route := t.Resolve(p.LockPlace)
	if route.Kind == tree.Missing {
		return nil
	} else if route.Kind != tree.File {
		return fmt.Errorf("%s is not a regular file", p.LockPlace.Name)
	}
	var text strings.Builder
	if info, err := os.Stat(route.Real); err == nil {
		if info.Size() > lockfile.MaxSize {
			return fmt.Errorf("%s is larger than the limit of %d MiB for a lock", p.LockPlace.Name, lockfile.MaxSize>>20)
		}
		text.Grow(int(info.Size()))
	}
	file, err := t.Open(route.Real)
	if err == nil {
		_, err = io.Copy(&text, io.LimitReader(file, lockfile.MaxSize))
		_ = file.Close()
	}
	if errors.Is(err, tree.ErrUnmerged) {
		p.adopt(nil, lockfile.ErrConflicted)
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read %s: %w", p.LockPlace.Name, tree.Cause(err))
	}
	p.LockText = text.String()
	p.adopt(lockfile.Parse(p.LockText))
	return nil
}

// LockError says why a lock cannot be read, and what to do about it.
type LockError struct {
	Path string
	Err  error
}

func (e *LockError) Unwrap() error { return e.Err }

func (e *LockError) Error() string {
	next := "restore it from git, or replace it with `integrity lock --force`"
	if errors.Is(e.Err, lockfile.ErrNewer) {
		next = "upgrade integrity"
	} else if errors.Is(e.Err, lockfile.ErrOlder) {
		next = "run `integrity check`, then `integrity lock` to upgrade it"
	} else if errors.Is(e.Err, lockfile.ErrConflicted) {
		next = "run `integrity lock` to merge its two sides, then `git add` it"
	}
	return fmt.Sprintf("%s: %v; %s", e.Path, e.Err, next)
}

// Position implements tree.Positioned.
func (e *LockError) Position() (name string, line int) {
	if at, ok := errors.AsType[*lockfile.LineError](e.Err); ok {
		line = at.Line
	}
	return e.Path, line
}

// adopt makes a lock the one that the project is compared with, and its settings those that apply.
func (p *Project) adopt(lock *lockfile.Lock, err error) {
	var layer settings.Layer
	if err == nil {
		layer, err = SettingsIn(lock)
	}
	if err != nil {
		p.Locked, p.LockErr = nil, &LockError{p.LockPlace.Name, err}
		return
	}
	p.Locked, p.LockErr, p.Layers.Locked = lock, nil, layer
}

// HasLegacyLock reports whether the lock is opencode-integrity's.
func (p *Project) HasLegacyLock() bool { return errors.Is(p.LockErr, lockfile.ErrOlder) }

// WithLock returns the project as if it had another lock.
func (p Project) WithLock(lock *lockfile.Lock) *Project {
	p.adopt(lock, nil)
	return &p
}

// WithoutLock returns the project as if it had no lock.
func (p Project) WithoutLock() *Project {
	p.Locked, p.LockErr, p.Layers.Locked = nil, nil, p.Layers.written
	return &p
}

// Write replaces the lock, and returns the project with the new one. With move, the lock goes where today's settings put it.
// written is false if the file already said the same.
func (p Project) Write(next *lockfile.Lock, move bool) (_ *Project, written bool, err error) {
	text, err := next.Marshal()
	from, was := p.LockPlace, p.LockText
	if wanted := p.wantedLock(); err == nil && move && wanted.Path != from.Path {
		if p.LockPlace, was = wanted, ""; tree.Exists(wanted.Path) {
			err = errors.New(`it exists already; remove it, or correct the "lockfile" setting`)
		}
	}
	if err == nil {
		written, err = lockfile.Replace(p.LockPlace.Path, was, text)
	}
	if err == nil && from != p.LockPlace {
		err = os.Remove(from.Path)
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot write %s: %w", p.LockPlace.Name, tree.Cause(err))
	}
	p.LockText = string(text)
	return p.WithLock(next), written, nil
}

// ConflictSides returns the locks behind a merge conflict.
// It prefers the sides in the file, which hold all that git merged cleanly. Git merges by line,
// though, so they may be no locks at all; the index then has each branch's own.
func (p *Project) ConflictSides() (ancestor, ours, theirs *lockfile.Lock) {
	parse := func(text string) *lockfile.Lock {
		lock, _ := lockfile.Parse(text) // nil says enough
		return lock
	}
	ourText, theirText := lockfile.Sides(p.LockText)
	ours, theirs = parse(ourText), parse(theirText)
	path, inRepository := p.Tree.GitPath(p.LockPlace)
	if ours != nil && theirs != nil || !inRepository {
		return nil, ours, theirs
	}
	stage := func(number string) *lockfile.Lock {
		text, _, _ := p.Tree.Repo.Blob(":"+number+":"+path, lockfile.MaxSize) // no text parses as no lock
		return parse(string(text))
	}
	return stage("1"), stage("2"), stage("3")
}
