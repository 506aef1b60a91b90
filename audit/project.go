// Package audit does the main job: it discovers what OpenCode would load, hashes it, compares it with
// the lock and updates the lock. Every command, and the runtime adapter, renders the one Result that it gives.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"integrity/audit/git"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Options are the choices of one run. The zero value looks at the project around the working directory.
type Options struct {
	// Directory is any folder of the project.
	Directory string
	Home      string
	// Lockfile is relative to the project, and may start with "~/".
	Lockfile string
	// Narrow leaves assets and files out of this run. Lock leaves them as they were.
	Narrow settings.Filter
	// IncludeGlobal, unless nil, says whether global assets belong in the project's lock.
	IncludeGlobal *bool
	// Global opens the user's own lock instead of the project's.
	Global bool
	// Staged reads the assets, the settings and the lock from git's index.
	Staged bool
	// Env defaults to os.Getenv.
	Env func(name string) string
	// IsAdapter, if set, recognises the source of integrity's own plugin, which alone may have its id. Otherwise its file name does.
	IsAdapter func(source []byte) bool
	// Live, if set, has the MCP servers asked for their tools.
	Live *Live
	// Progress, if set, is kept up to date while files are hashed.
	Progress *Progress
	// Remember, if set, stands around the hashing of each file, and may answer without calling read.
	Remember func(real string, read func() (hash.Digest, error)) (hash.Digest, error)
}

// Project is one look at a project and its lock. It must be closed. To look again, open it again.
type Project struct {
	Tree *tree.Tree
	// LockPlace is where the lock is, or would be.
	LockPlace tree.Place
	// Locked is nil if there is no lock, or if LockErr says why it could not be read.
	Locked   *lockfile.Lock
	LockErr  error
	LockText string
	// Settings has the project's part as it was locked, so that an edit cannot take effect unreviewed.
	Settings settings.Settings

	options Options
	layers  layers
	// above are the folders around the project whose configuration no lock of the repository covers.
	above []string
	// borrowed says that the repository belongs to an outer project.
	borrowed bool
}

// Open finds the project, and reads its settings and its lock.
// A lock that cannot be read is no error yet, since Lock can replace it.
func Open(options Options) (*Project, error) {
	start, err := realDirectory(cmp.Or(options.Directory, "."))
	if err != nil {
		return nil, err
	}
	layout, top := machine(options), git.FindRoot(start)
	layout.Root = findRoot(start, top, options.Lockfile)
	layout.Env = openedIn(layout.Root, layout.Env)
	p := &Project{options: options, above: foldersAbove(layout.Root, top)}
	if options.Staged {
		return p.openStaged(layout, start, top)
	}
	if options.Global {
		if layout.Home == "" {
			return nil, errors.New("the home folder is not known; set HOME or pass --home")
		}
		layout, top = personal(layout), ""
	}
	// The index and the lock are both long, and neither needs the other.
	var repo *git.Repo
	var gitErr error
	var index sync.WaitGroup
	if top != "" {
		index.Go(func() { repo, gitErr = git.Open(top) })
	}
	err = p.load(tree.New(layout, tree.NewDisk(nil)))
	index.Wait()
	if err = cmp.Or(err, gitErr); err != nil {
		return nil, err
	}
	layout.Repo = repo
	p.Tree = tree.New(layout, tree.NewDisk(repo))
	return p, nil
}

// HasLock reports whether there is a lock, be it one that cannot be read.
func (p *Project) HasLock() bool { return p.Locked != nil || p.LockErr != nil }

// HomeEnv is the variables that give a program the home folder of Options.Home, if that is set.
func (p *Project) HomeEnv() []string {
	if p.options.Home == "" {
		return nil
	}
	return []string{"HOME=" + p.Tree.Home, "USERPROFILE=" + p.Tree.Home}
}

// Close ends the git processes that the project started.
func (p *Project) Close() {
	if !p.borrowed {
		p.Tree.Repo.Close()
	}
}

// load reads the settings and the lock.
func (p *Project) load(t *tree.Tree) error {
	if err := p.layers.read(t); err != nil {
		return err
	}
	p.LockPlace = p.wantedLock(t)
	// A lock in the usual place holds until `lock` moves it, so that an edited setting cannot point away from it.
	if usual := t.Project().Child(lockfile.FileName); p.options.Lockfile == "" && !t.Personal && t.Is(usual, tree.File) {
		p.LockPlace = usual
	}
	if err := p.readLock(t); err != nil {
		return err
	}
	if p.LockErr == nil {
		p.LockErr = p.layers.readLocked(p.Locked)
	}
	if p.LockErr != nil {
		p.Locked, p.LockErr = nil, &LockError{p.LockPlace.Name, p.LockErr}
		p.layers.locked = p.layers.written // a broken lock must not switch the adapter's settings off
	}
	p.Settings = settings.Resolve(p.layers.user, p.layers.locked, p.layers.env)
	return t.Err()
}

// wantedLock is where the flags and today's settings put the lock.
func (p *Project) wantedLock(t *tree.Tree) tree.Place {
	name := cmp.Or(p.options.Lockfile, p.layers.own(t).Lockfile, lockfile.FileName)
	place := t.Locate(t.Project(), name, name)
	if t.Personal {
		return t.Outside(place.Path)
	}
	return place
}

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
		p.LockErr = lockfile.ErrConflicted
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read %s: %w", p.LockPlace.Name, tree.Cause(err))
	}
	p.LockText = text.String()
	p.Locked, p.LockErr = lockfile.Parse(p.LockText)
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
