package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

const (
	npmLock    = "package-lock.json"
	modulesDir = "node_modules"
)

// Resolve makes the empty folder dir into what npm would install for some packages today, and returns npm's entries for that.
// Unless before is zero, it takes only versions that were published by then. It runs nothing that it fetches.
func (n NPM) Resolve(ctx context.Context, dir string, before time.Time, pkgs ...*asset.Package) (lockfile.Packages, error) {
	roots := make([]root, len(pkgs))
	for i, pkg := range pkgs {
		if err := checkPath(pkg); err != nil {
			return nil, err
		}
		roots[i] = root{pkg, cmp.Or(pkg.Name, "integrity-unnamed")}
	}
	found, addresses, err := n.resolveAged(ctx, dir, roots, before)
	// Only npm's answer tells the name of a package whose spec has none.
	if first := &roots[0]; err == nil && first.Name == "" {
		first.name = gjson.GetBytes(found["node_modules/"+first.name].Entry, "name").Str
		found, addresses, err = n.resolveAged(ctx, dir, roots, before)
	}
	if err != nil {
		return nil, err
	}
	r, err := newRecipe(roots, found, addresses)
	if err == nil {
		err = n.follow(ctx, dir, r)
	}
	if err != nil {
		return nil, err
	}
	t, wrapper := diskAt(dir)
	entries := Entries(t, wrapper)
	if !ByName(pkgs[0]) {
		_, entries[RootKey] = Root(t, wrapper)
	}
	return entries, t.Err()
}

// Fetch makes the empty folder dir into a locked tree of some packages. It runs nothing that it fetches.
// npm may leave a package out and still succeed, so the caller must verify the folder.
func (n NPM) Fetch(ctx context.Context, dir string, locked lockfile.Packages, pkgs ...*asset.Package) error {
	r, err := lockedRecipe(locked, pkgs)
	if err = cmp.Or(checkPath(pkgs[0]), err); err != nil {
		return err
	}
	return n.follow(ctx, dir, r)
}

func checkPath(pkg *asset.Package) error {
	if pkg.Path != "" && !tree.Exists(pkg.Path) {
		return errors.New("the file or folder that it names is not there; npm looks for it from the folder that OpenCode is opened in")
	}
	return nil
}

func lockedRecipe(locked lockfile.Packages, pkgs []*asset.Package) (*recipe, error) {
	r, err := newRecipe(rootsIn(locked, pkgs), locked, nil)
	if err != nil {
		return nil, uninstallable(err)
	}
	return r, nil
}

func uninstallable(cause error) error {
	return fmt.Errorf("the lock cannot be installed: %w; restore the lock from git, or fetch it anew with `integrity install --update`", cause)
}

// CheckRoots refuses a locked tree that holds other packages, or other versions, than those that are asked for.
func CheckRoots(locked lockfile.Packages, pkgs ...*asset.Package) error {
	for _, root := range rootsIn(locked, pkgs) {
		if err := root.check(locked); err != nil {
			return uninstallable(err)
		}
	}
	return nil
}

func rootsIn(locked lockfile.Packages, pkgs []*asset.Package) (roots []root) {
	for _, pkg := range pkgs {
		roots = append(roots, root{pkg, cmp.Or(pkg.Name, gjson.GetBytes(locked[RootKey].Entry, "name").Str)})
	}
	return roots
}

// follow makes the folder dir into the tree of a recipe.
func (n NPM) follow(ctx context.Context, dir string, r *recipe) error {
	if !n.unpackCached(ctx, dir, r) {
		anything := r.roots.dependencies()
		for name := range anything {
			anything[name] = "*"
		}
		if err := writeWrapper(dir, anything, r.loose()); err != nil {
			return err
		}
		if err := n.install(ctx, dir, r.repositories()); err != nil {
			return err
		}
	}
	// Another project may lock this folder, and must find the edges as they were published.
	return writeWrapper(dir, r.roots.dependencies(), r.entries)
}

// Rewrap gives a copy of a store's entry the manifest and the npm lock for one spec. Several specs may share the entry.
func Rewrap(dir string, locked lockfile.Packages, pkg *asset.Package) error {
	r, err := lockedRecipe(locked, []*asset.Package{pkg})
	if err != nil {
		return err
	}
	return writeWrapper(dir, r.roots.dependencies(), r.entries)
}

// diskAt returns a fresh tree of a folder, and its root.
func diskAt(dir string) (*tree.Tree, tree.Place) {
	t := tree.New(tree.Layout{Root: dir}, tree.NewDisk(nil))
	return t, t.Project()
}

func writeWrapper(dir string, dependencies map[string]string, entries map[string]map[string]any) error {
	manifest := map[string]any{"dependencies": dependencies}
	all := map[string]any{"": manifest}
	for path, members := range entries {
		all[path] = members
	}
	lock := map[string]any{"lockfileVersion": 3, "requires": true, "packages": all}
	return cmp.Or(os.WriteFile(filepath.Join(dir, RootKey), marshal(manifest), 0o666),
		os.WriteFile(filepath.Join(dir, npmLock), marshal(lock), 0o666))
}

// LinkFolder does what npm does for a file: spec that names a folder. The link is absolute, so that dir can move.
func LinkFolder(dir string, pkg *asset.Package) error {
	t, folder := diskAt(pkg.Path)
	name := cmp.Or(pkg.Name, readJSON(t, folder.Child("package.json")).Get("name").Str, filepath.Base(pkg.Path))
	if !packageName().MatchString(name) {
		return errors.New("its name is not that of an npm package; correct its package.json")
	}
	link := filepath.Join(dir, modulesDir, name)
	return cmp.Or(t.Err(), os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(pkg.Path, link),
		writeWrapper(dir, map[string]string{name: Wanted(pkg)}, nil))
}

// PinForV1 adds to a wrapper folder the link that keeps V1 from fetching a package whose spec has no name.
func PinForV1(dir, pin, rootPath string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	up := strings.Repeat("../", strings.Count(filepath.ToSlash(pin), "/"))
	return cmp.Or(root.MkdirAll(filepath.Dir(pin), 0o777), root.Symlink(filepath.FromSlash(up+rootPath), pin))
}
