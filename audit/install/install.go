// Package install puts locked packages into the store, and those of plugins into OpenCode's caches too, without running them.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/store"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Options say what Run fetches.
type Options struct {
	// Selectors pick the packages. With none, all are.
	Selectors settings.Selectors
	// Update fetches the newest that a floating spec allows, whatever is locked.
	Update bool
	// Step, if set, is told of each slow step as it starts. It may be called concurrently.
	Step func(what string)
}

// Installed is what Run did for one package.
type Installed struct {
	Kind    lockfile.Kind `json:"asset"`
	ID      string        `json:"id"`
	Spec    string        `json:"spec"`
	Version string        `json:"version"`
	// Locked says that the caches now hold what the lock does. Otherwise it is for a person to review.
	Locked bool `json:"locked"`
	// InLock says that the lock has the asset, in whatever version, so that diff has something to compare it with.
	InLock bool `json:"-"`
	// Unhashed are the packages for this platform that the lock holds by npm's checksum alone.
	Unhashed []string `json:"unhashed,omitempty"`
	// Caches are those that were written.
	Caches []Filled `json:"caches"`
	// Server says that it is what a launcher would fetch, which goes into the store alone. Version then has the package's name too.
	Server bool `json:"-"`
	// Stored says that the store was written for it.
	Stored bool `json:"stored,omitempty"`
	// Failure is why a server that the lock holds unpinned could not be fetched.
	Failure string `json:"failure,omitempty"`
	// Project is the folder of the nested lock that the package belongs to, if any.
	Project string `json:"project,omitempty"`

	// settle proposes or withdraws a server's resolution, once all else is done.
	settle func() error
}

// Filled is one cache that Run wrote.
type Filled struct {
	Host lockfile.Host `json:"host"`
	// Replaced says that it held another copy, and Was is that copy's version.
	Replaced bool   `json:"replaced"`
	Was      string `json:"was,omitempty"`
}

// wish is one package to install.
type wish struct {
	*snapshot.Asset
	project *project.Project
	folder  string
	runner  pin.Runner
}

// Run puts the packages of checked projects, nested ones included, into the store, and those of plugins into V1's and V2's caches.
// It runs none of them. Everything is staged and verified before anything is moved, so a failure leaves the caches as they were.
func Run(ctx context.Context, options Options, results ...*audit.Result) ([]Installed, error) {
	wishes, err := options.choose(results)
	if err != nil || len(wishes) == 0 {
		return nil, err
	}
	t := results[0].Project.Tree
	if t.Home == "" {
		return nil, errors.New("the home folder is not known; set HOME or pass --home")
	}
	in := &installer{Options: options, staging: staging{dirs: opencode.UserDirs(t.Home, t.Env)}}
	defer in.discard()
	done, err := in.stageAll(ctx, wishes)
	if err != nil {
		return nil, err
	}
	if err := in.commit(); err != nil {
		return nil, fmt.Errorf("cannot write OpenCode's cache, which is as it was: %w", withoutPaths(err))
	}
	for _, one := range done {
		if one.settle == nil {
			continue
		} else if err := one.settle(); err != nil {
			return nil, fmt.Errorf("cannot write to the store: %w", withoutPaths(err))
		}
	}
	return done, nil
}

// withoutPaths is tree.Cause for renames and links too. A path in the cache holds a spec, with any secret in it.
func withoutPaths(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return store.ErrDiskFull
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return tree.Cause(err)
}

// choose returns the packages to install, each spec once.
func (o Options) choose(results []*audit.Result) (wishes []wish, err error) {
	var all []wish
	for _, outer := range results {
		for _, r := range outer.WithNested() {
			folder, _ := filepath.Rel(outer.Project.Tree.Root, r.Project.Tree.Root) // both are absolute
			if r == outer {
				folder = ""
			}
			runner := r.Project.Runner(r.Project.Layers.Locked)
			runner.Step = o.Step
			for _, a := range r.Assets {
				if a.Item != nil && a.Item.Package != nil || len(a.Launches) > 0 {
					all = append(all, wish{a, r.Project, filepath.ToSlash(folder), runner})
				}
			}
		}
	}
	for _, selector := range o.Selectors {
		if !slices.ContainsFunc(all, func(w wish) bool { return settings.Selectors{selector}.Asset(w.Key, w.Names) }) {
			return nil, fmt.Errorf("no package plugin matches %q, and no server with a launcher; `integrity audit` lists the ids", selector)
		}
	}
	// A lock outranks a project that has not locked the same spec.
	slices.SortStableFunc(all, func(a, b wish) int { return min(1, len(b.LockedTree())) - min(1, len(a.LockedTree())) })
	byFolder := map[string]wish{}
	for _, w := range all {
		selected, locked := o.Selectors.Asset(w.Key, w.Names), w.LockedTree()
		if w.Item.Package == nil {
			if selected || len(o.Selectors) == 0 {
				wishes = append(wishes, w)
			}
			continue
		}
		// OpenCode may bundle a provider's package, and then never looks in the cache.
		if !selected && (len(o.Selectors) > 0 || w.Item.Package.Lazy && len(locked) == 0) {
			continue
		}
		folder := opencode.V1Dir(w.Item.Package, opencode.Dirs{})
		first, shared := byFolder[folder]
		otherBytes := shared && len(locked) > 0 && !o.Update && !sameBytes(first.LockedTree(), locked)
		if shared && (otherBytes || w.Item.Package.Path != first.Item.Package.Path) {
			return nil, fmt.Errorf("two locks hold different bytes for %s, and OpenCode's cache has room for one; "+
				"write an exact version into each spec, or lock both again", w.Spec)
		}
		if !shared || w.Item.Package.Spec != first.Item.Package.Spec {
			byFolder[folder], wishes = w, append(wishes, w)
		}
	}
	return wishes, nil
}

// sameBytes compares two locked trees, which may have been seen on different platforms.
func sameBytes(a, b lockfile.Packages) bool {
	changed := func(c lockfile.PathChange) bool { return c.Change == lockfile.Changed }
	return !a.OtherVersions(b) && !slices.ContainsFunc(lockfile.DiffPackages(a, b), changed)
}

// AfterLock puts the plugins that a lock has just fetched into OpenCode's caches.
func AfterLock(u *audit.Update) error {
	var fetched settings.Selectors
	for _, a := range u.Assets {
		locked := u.Project.Locked.Find(a.Key)
		if locked != nil && locked.Spec == a.Spec && len(locked.Tree) > 0 && len(a.Copies) == 1 && a.Copies[0].Host == snapshot.InStore {
			fetched = append(fetched, a.Key.String())
		}
	}
	if len(fetched) == 0 {
		return nil
	}
	_, err := Run(context.Background(), Options{Selectors: fetched}, &u.Result)
	return err
}
