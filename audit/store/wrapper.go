package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

const npmLock = "package-lock.json"

// Fill makes the empty folder dir into what OpenCode would have installed for a package. It fetches the
// locked tree or, if there is none, the newest that the spec allows. It runs nothing that it fetches.
// npm may leave a package out and still succeed, so the caller must verify the folder.
func (n NPM) Fill(ctx context.Context, dir string, pkg *asset.Package, locked lockfile.Packages) error {
	if pkg.Path != "" {
		info, err := os.Stat(pkg.Path)
		if err != nil {
			return errors.New("the file or folder that it names is not there; npm looks for it from the folder that OpenCode is opened in")
		} else if info.IsDir() {
			return LinkFolder(dir, pkg)
		}
	}
	r, err := n.recipeFor(ctx, dir, pkg, locked)
	if err != nil {
		return err
	}
	if err := writeWrapper(dir, r.name, "*", r.loose()); err != nil {
		return err
	}
	if err := n.install(ctx, dir, r.repositories()); err != nil {
		return err
	}
	// Another project may lock this folder, and must find the edges as they were published.
	return writeWrapper(dir, r.name, Wanted(pkg), r.entries)
}

func (n NPM) recipeFor(ctx context.Context, dir string, pkg *asset.Package, locked lockfile.Packages) (*recipe, error) {
	if len(locked) > 0 {
		r, err := newRecipe(pkg, cmp.Or(pkg.Name, gjson.GetBytes(locked[RootKey].Entry, "name").Str), locked, nil)
		if err != nil {
			return nil, fmt.Errorf("the lock cannot be installed: %w; restore the lock from git, or fetch the plugin anew with --update", err)
		}
		return r, nil
	}
	// Only npm's answer tells the name of a package whose spec has none.
	name := cmp.Or(pkg.Name, "integrity-unnamed")
	found, addresses, err := n.resolve(ctx, dir, name, Wanted(pkg))
	if own := gjson.GetBytes(found["node_modules/"+name].Entry, "name").Str; err == nil && pkg.Name == "" {
		name = own
		found, addresses, err = n.resolve(ctx, dir, name, Wanted(pkg))
	}
	if err != nil {
		return nil, err
	}
	return newRecipe(pkg, name, found, addresses)
}

// resolve has npm work out a tree without unpacking any of it.
func (n NPM) resolve(ctx context.Context, dir, name, wanted string) (found lockfile.Packages, addresses map[string]string, err error) {
	if !packageName().MatchString(name) {
		return nil, nil, errors.New("its name is not that of an npm package; correct the spec")
	}
	if err := writeWrapper(dir, name, wanted, nil); err != nil {
		return nil, nil, err
	}
	if _, err := n.run(ctx, dir, "install", "--package-lock-only", "--save", "--prefer-online"); err != nil {
		return nil, nil, err
	}
	t, wrapper := diskAt(dir)
	addresses = map[string]string{}
	for path, entry := range readJSON(t, wrapper.Child(npmLock)).Get("packages").Map() {
		if entry.Get("link").Bool() {
			return nil, nil, fmt.Errorf("%s would be a link to a folder, which cannot be installed again", path)
		}
		addresses[path] = entry.Get("resolved").Str
	}
	return Entries(t, wrapper), addresses, t.Err()
}

// diskAt returns a fresh tree of a folder, and its root.
func diskAt(dir string) (*tree.Tree, tree.Place) {
	t := tree.New(tree.Layout{Root: dir}, tree.NewDisk(nil))
	return t, t.Project()
}

func writeWrapper(dir, name, wanted string, entries map[string]map[string]any) error {
	manifest := map[string]any{"dependencies": map[string]string{name: wanted}}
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
	link := filepath.Join(dir, "node_modules", name)
	return cmp.Or(t.Err(), os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(pkg.Path, link), writeWrapper(dir, name, Wanted(pkg), nil))
}

// Pin adds to a wrapper folder the link that keeps V1 from fetching a package whose spec has no name.
func Pin(dir, pin, rootPath string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	up := strings.Repeat("../", strings.Count(filepath.ToSlash(pin), "/"))
	return cmp.Or(root.MkdirAll(filepath.Dir(pin), 0o777), root.Symlink(filepath.FromSlash(up+rootPath), pin))
}
