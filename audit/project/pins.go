package project

import (
	"cmp"
	"path/filepath"

	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// PinsAround returns the pins of the locks that cover a folder: the nearest, those around it in the repository, and the user's own.
// Of two pins for the same specs, the first stands. A server's start waits for it, so it reads nothing but locks and settings.
func PinsAround(options Options) (lockfile.Pins, error) {
	dir, err := RealDirectory(cmp.Or(options.Directory, "."))
	if err != nil {
		return nil, err
	}
	pins, layout, top := lockfile.Pins{}, Machine(options), git.FindRoot(dir)
	read := func(layout tree.Layout) error {
		p := &Project{Options: options, Tree: tree.New(layout, tree.NewDisk(nil))}
		err := p.load()
		pins.AddFrom(p.Locked.All())
		if options.Lockfile = ""; p.HasLegacyLock() {
			return err
		}
		return cmp.Or(err, p.LockErr)
	}
	for more := !options.Global; more; dir = filepath.Dir(layout.Root) {
		layout.Root = findRoot(dir, top, options.Lockfile)
		if err := read(layout); err != nil {
			return nil, err
		}
		more = top != "" && len(layout.Root) > len(top)
	}
	if layout.Home == "" {
		return pins, nil
	}
	return pins, read(personal(layout))
}
