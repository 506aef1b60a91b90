package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tidwall/gjson"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/store/tarball"
	"integrity/lockfile"
)

// npm spends most of an install on unpacking, and would do it again for each tree that has a package.
// So a tree whose tarballs are all in npm's cache is unpacked from there. Only npm ever talks to a registry.

// releases are the packages of a tree that npm would unpack on this machine, by install path.
type releases map[string]tarball.Release

// missing returns those that a cache lacks.
func (all releases) missing(cache tarball.Cache) []tarball.Release {
	return slices.DeleteFunc(slices.Collect(maps.Values(all)), cache.Has)
}

// plainTree returns the releases of a recipe, and npm's cache. It returns none for a tree that only npm can make:
// one with a package that is bundled, is not from a registry, or depends on the C library, and any on Windows, where programs get shims.
func (n NPM) plainTree(ctx context.Context, dir string, r *recipe) (releases, tarball.Cache) {
	all := releases{}
	for path, members := range r.entries {
		pkg := r.tree[path]
		name, _ := members["name"].(string)
		release, ok := tarball.NewRelease(cmp.Or(name, lockfile.PackageName(path)), pkg.Version(), pkg.Checksum())
		has := func(member string) bool { return members[member] != nil }
		if !ok || !has("version") || slices.ContainsFunc([]string{"resolved", "inBundle", "bundleDependencies", "libc"}, has) ||
			runtime.GOOS == "windows" {
			return nil, ""
		}
		all[path] = release
	}
	config, err := n.config(ctx, dir)
	// npm reports a broken config better when it installs.
	if err != nil || !filepath.IsAbs(config["cache"]) || config["umask"] != "0" || config["force"] != "false" ||
		config["os"] != "null" || config["cpu"] != "null" {
		return nil, ""
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(r.entries)), func(m map[string]any) bool { return m["os"] != nil || m["cpu"] != nil }) {
		cpu, err := n.cpu(ctx, dir)
		foreign := func(path string) bool { return !r.tree[path].RunsOn(runtime.GOOS, cpu) }
		if err != nil || !r.canLeaveOut(foreign) {
			return nil, ""
		}
		maps.DeleteFunc(all, func(path string, _ tarball.Release) bool { return foreign(path) })
	}
	return all, tarball.Cache(config["cache"])
}

// unpackCached makes the node_modules of a recipe in dir, and reports whether it could. If not, there is none.
func (n NPM) unpackCached(ctx context.Context, dir string, r *recipe) bool {
	all, cache := n.plainTree(ctx, dir, r)
	missing := all.missing(cache)
	// npm unpacks whatever it downloads, so with much missing it may as well make the tree.
	if 2*len(missing) >= len(all) || n.download(ctx, dir, missing) != nil || len(missing) > 0 && len(all.missing(cache)) > 0 {
		return false
	}
	paths, bins := slices.Sorted(maps.Keys(all)), map[string]gjson.Result{}
	for _, path := range paths {
		bins[path] = gjson.GetBytes(r.tree[path].Entry, "bin")
	}
	failures := make([]error, len(paths))
	parallel.Each(paths, func(i int, path string) {
		if failures[i] = ctx.Err(); failures[i] == nil {
			failures[i] = cache.Unpack(all[path], filepath.Join(dir, path))
		}
	})
	if errors.Join(failures...) != nil || tarball.LinkPrograms(dir, bins) != nil {
		discard(filepath.Join(dir, modulesDir)) // `npm ci` removes what stays
		return false
	}
	return true
}

// download has npm bring releases into its cache, by installing them in dir. Its other ways would take them on the command line.
func (n NPM) download(ctx context.Context, dir string, wanted []tarball.Release) error {
	if len(wanted) == 0 {
		return nil
	}
	defer discard(filepath.Join(dir, modulesDir))
	aliases, entries, seen := map[string]string{}, map[string]map[string]any{}, map[tarball.Release]bool{}
	for i, release := range wanted {
		if alias := fmt.Sprint("package-", i); !seen[release] {
			seen[release], aliases[alias] = true, "*"
			entries[modulesDir+"/"+alias] = map[string]any{"name": release.Name, "version": release.Version, "integrity": release.Integrity()}
		}
	}
	if err := writeWrapper(dir, aliases, entries); err != nil {
		return err
	}
	return n.install(ctx, dir, nil)
}

// LockedTree is a tree from a lock, and the packages that it was resolved for.
type LockedTree struct {
	Packages lockfile.Packages
	Roots    []*asset.Package
}

// Prefetch has one npm download what its cache lacks of several trees, which mostly share their packages.
// It only saves time: whatever goes wrong, fetching each tree will report.
func (s Store) Prefetch(ctx context.Context, n NPM, trees []LockedTree, step func(what string)) {
	if len(trees) < 2 {
		return
	}
	defer s.tidy()
	dir, err := s.Scratch()
	if err != nil {
		return
	}
	defer discard(dir)
	var missing []tarball.Release
	for _, locked := range trees {
		if r, err := lockedRecipe(locked.Packages, locked.Roots); err == nil {
			all, cache := n.plainTree(ctx, dir, r)
			missing = append(missing, all.missing(cache)...)
		}
	}
	if len(missing) > 0 {
		step(fmt.Sprintf("downloading the packages of %d trees", len(trees)))
		_ = n.download(ctx, dir, missing)
	}
}
