// Package project finds the project around a folder, and reads and writes its settings and its lock.
package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/git"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// Options say which project and which lock are meant. The zero value is the project around the working directory.
type Options struct {
	// Directory is any folder of the project.
	Directory string
	Home      string
	// Lockfile is relative to the project, and may start with "~/".
	Lockfile string
	// IncludeGlobal, unless nil, says whether global assets belong in the project's lock.
	IncludeGlobal *bool
	// Global opens the user's own lock instead of the project's.
	Global bool
	// Staged reads the assets, the settings and the lock from git's index.
	Staged bool
	// OpenCodeOnly leaves other agents' files unread, and the lock's record of them as it is.
	OpenCodeOnly bool
	// Env defaults to os.Getenv.
	Env func(name string) string
	// IsAdapter, if set, recognises the source of integrity's own plugin, which alone may have its id.
	// Otherwise its file name does.
	IsAdapter func(source []byte) bool
	// RememberIndex, if set, can spare the git process that lists the index.
	RememberIndex git.RememberIndex
}

// Project is a project and its lock at one moment. It must be closed. To read it again, open it again.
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

	Options Options
	Layers  Layers
	// IsNested says that the repository belongs to an outer project.
	IsNested bool

	// above are the folders around the project whose configuration no lock of the repository covers.
	above []string
}

// Open finds the project, and reads its settings and its lock.
// A lock that cannot be read is no error yet, since Lock can replace it.
func Open(options Options) (*Project, error) {
	start, err := RealDirectory(cmp.Or(options.Directory, "."))
	if err != nil {
		return nil, err
	}
	layout, top := Machine(options), git.FindRoot(start)
	layout.Root = findRoot(start, top, options.Lockfile)
	layout.Env = openedIn(layout.Root, layout.Env)
	p := &Project{Options: options, above: foldersAbove(layout.Root, top)}
	if options.Staged {
		return p.openStaged(layout, start, top)
	}
	if options.Global {
		if layout.Home == "" {
			return nil, errors.New("the home folder is not known; set HOME or pass --home")
		}
		if layout.Root == layout.Home {
			p.above = slices.Insert(p.above, 0, layout.Home)
		}
		layout, top = personal(layout), ""
	}
	// The index and the lock are both long, and neither needs the other.
	var repo *git.Repo
	var gitErr error
	var index sync.WaitGroup
	if top != "" {
		index.Go(func() { repo, gitErr = git.OpenRemembering(top, options.RememberIndex) })
	}
	p.Tree = tree.New(layout, tree.NewDisk(nil))
	err = p.load()
	imports.WarmUpFor(p.Locked)
	index.Wait()
	if err = cmp.Or(err, gitErr); err != nil {
		return nil, err
	}
	layout.Repo = repo
	p.Tree = tree.New(layout, tree.NewDisk(repo))
	if p.Tree.OutsideCheckout(p.LockPlace.Name) {
		p.Close()
		return nil, fmt.Errorf("%s is outside this sparse checkout; bring it in with `git sparse-checkout add`", p.LockPlace.Name)
	}
	return p, nil
}

// HomeEnv is the variables that give a program the home folder of Options.Home, if that is set.
func (p *Project) HomeEnv() []string {
	if p.Options.Home == "" {
		return nil
	}
	return []string{"HOME=" + p.Tree.Home, "USERPROFILE=" + p.Tree.Home}
}

// Close ends the git processes that the project started.
func (p *Project) Close() {
	if !p.IsNested {
		p.Tree.Repo.Close()
	}
}

// load reads the settings and the lock.
func (p *Project) load() error {
	t := p.Tree
	if err := p.Layers.read(t); err != nil {
		return err
	}
	p.LockPlace = p.wantedLock()
	// A lock in the usual place holds until `lock` moves it, so that an edited setting cannot point away from it.
	if usual := t.Project().Child(lockfile.FileName); p.Options.Lockfile == "" && !t.Personal && t.Is(usual, tree.File) {
		p.LockPlace = usual
	}
	p.Layers.Locked = p.Layers.written // a broken lock must not switch the adapter's settings off
	if err := p.readLock(t); err != nil {
		return err
	}
	p.Settings = settings.Resolve(p.Layers.User, p.Layers.inEffect(), p.Layers.env)
	return t.Err()
}

// OpenNested opens a folder of the project that has a lock of its own.
func (p *Project) OpenNested(dir tree.Place) (*Project, error) {
	nested := &Project{Options: p.Options, Tree: p.Tree.At(dir), IsNested: true}
	nested.Tree.Env = openedIn(dir.Path, nested.Tree.Env)
	nested.Options.Lockfile, nested.Options.IncludeGlobal = "", nil
	return nested, nested.load()
}

// FolderOf names the folder of a nested project from this one's root. It is "." for the project itself.
func (p *Project) FolderOf(nested *Project) string {
	return p.Tree.Move(p.Tree.Project(), nested.Tree.Root).Name
}

// NestedError is the failure of a folder that has its own lock.
type NestedError struct {
	Folder string
	Err    error
}

func (e *NestedError) Error() string { return "in " + e.Folder + ": " + e.Err.Error() }

// IsOnlyAdapter reports whether an item, found in t, is a plugin with nothing in it but unmodified files of integrity's adapter.
func (p *Project) IsOnlyAdapter(t *tree.Tree, item *asset.Item) bool {
	isOther := func(place tree.Place) bool {
		if t.Is(place, tree.Dir) {
			entries := t.List(place)
			if len(entries) != 1 {
				return true
			}
			place = place.Child(entries[0].Name)
		}
		if !t.Is(place, tree.File) {
			return true
		}
		source, _ := t.Read(place, scan.MaxSize)
		return !p.Options.IsAdapter(source)
	}
	return p.Options.IsAdapter != nil && item.Kind == lockfile.Plugin && len(item.Entries) > 0 && len(item.Declarations) == 0 &&
		!slices.ContainsFunc(slices.Concat(item.Entries, item.Content), isOther)
}

// StartsOnlyIntegrity reports whether an item is the unmodified adapter, and the binary that it starts is the user's choice.
// A project's copy that names a binary may name any program.
func (p *Project) StartsOnlyIntegrity(item *asset.Item) bool {
	findsBinary := func(file tree.Place) bool {
		source, _ := p.Tree.Read(file, scan.MaxSize)
		return bytes.Contains(source, []byte(opencode.AdapterBinarySlot+`"";`))
	}
	return p.IsOnlyAdapter(p.Tree, item) && (p.Tree.Personal || slices.ContainsFunc(item.Entries, findsBinary))
}

// IsAdapter reports whether a file is integrity's own plugin.
func (p *Project) IsAdapter(file tree.Place) bool {
	if recognise := p.Options.IsAdapter; recognise != nil {
		source, _ := p.Tree.Read(file, scan.MaxSize)
		return recognise(source)
	}
	return file.Base() == opencode.AdapterID+".js" && p.Tree.Is(file, tree.File)
}
