package pin

import (
	"context"
	"os"
	"strings"
	"time"

	"integrity/audit/asset"
	"integrity/audit/store"
	"integrity/audit/store/launcher"
	"integrity/audit/store/node"
	"integrity/lockfile"
)

// PluginTree returns a package plugin's tree and its verified folder: the locked tree or, if there is none, what the spec allows today.
// For a spec that names a folder there is only a link to it, and no tree.
func (r Runner) PluginTree(ctx context.Context, pkg *asset.Package, locked lockfile.Packages) (lockfile.Packages, string, error) {
	if info, err := os.Stat(pkg.Path); err == nil && info.IsDir() {
		dir, err := r.Store.Scratch()
		if err == nil {
			err = store.LinkFolder(dir, pkg)
		}
		return nil, dir, err
	}
	if len(locked) > 0 {
		if err := store.CheckRoots(locked, pkg); err != nil {
			return nil, "", err
		}
		dir, err := r.Store.Ensure(ctx, store.Want{Pin: lockfile.Pin{Tree: locked}}, func(dir string, edited bool) error {
			r.fetching(pkg.Shown, edited)
			return r.npm().Fetch(ctx, dir, locked, pkg)
		})
		return locked, dir, err
	}
	r.step("fetching %s", pkg.Shown)
	pin, dir, err := r.Store.Add(ctx, func(dir string) (lockfile.Pin, error) {
		tree, err := r.npm().Resolve(ctx, dir, r.before(), pkg)
		return lockfile.Pin{Tree: tree}, err
	})
	return pin.Tree, dir, err
}

// Prefetch is that of the store.
func (r Runner) Prefetch(ctx context.Context, trees []store.LockedTree) {
	r.Store.Prefetch(ctx, r.npm(), trees, func(what string) { r.step("%s", what) })
}

// Folder returns the store's folder with the verified node_modules of a server's pin, from any lock.
// If the store lacks it and fetch is not set, or if the pin is no npm tree, it returns "".
func (r Runner) Folder(ctx context.Context, key string, pin lockfile.Pin, fetch bool) (string, error) {
	if specs := node.Roots(key, pin); fetch && len(specs) > 0 {
		return r.Fetch(ctx, launcher.Command{Ecosystem: launcher.NPM, Specs: specs}, pin)
	}
	return r.stored(pin.Tree)
}

// PluginFolder is Folder for the spec and the tree that a lock holds of a package plugin. A file: spec is never fetched.
func (r Runner) PluginFolder(ctx context.Context, spec string, tree lockfile.Packages, fetch bool) (string, error) {
	name, rest := store.SplitSpec(spec)
	if isLocal := strings.HasPrefix(rest, "file:") || strings.HasPrefix(rest, "."); !fetch || isLocal || len(tree) == 0 {
		return r.stored(tree)
	}
	_, dir, err := r.PluginTree(ctx, &asset.Package{Spec: spec, Shown: spec, Name: name}, tree)
	return dir, err
}

func (r Runner) stored(tree lockfile.Packages) (string, error) {
	if len(tree) == 0 {
		return "", nil
	}
	entry, err := r.Store.Read(store.Want{Pin: lockfile.Pin{Tree: tree}}, nil)
	if !entry.Intact() {
		return "", err
	}
	return entry.Dir, nil
}

// Published asks the user's registry when each version of an npm package was published. A registry need not say.
func (r Runner) Published(ctx context.Context, name string) (map[string]time.Time, error) {
	dir, err := r.Store.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the store collects what stays
	return r.npm().Published(ctx, dir, name)
}
