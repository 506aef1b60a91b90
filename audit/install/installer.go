package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/snapshot"
	"integrity/audit/store"
	"integrity/lockfile"
)

// installer brings the staging folder to hold what each cache lacks.
type installer struct {
	Options
	staging
}

func (in *installer) step(format string, args ...any) {
	if in.Step != nil {
		in.Step(fmt.Sprintf(format, args...))
	}
}

// stagePlugin prepares a folder for each cache that does not hold the right tree yet.
func (in *installer) stagePlugin(ctx context.Context, w wish) (Installed, error) {
	pkg := w.Item.Package
	done := Installed{Kind: w.Kind, ID: w.ID, Spec: w.Spec, Caches: []Filled{}, Project: w.folder, InLock: w.Old != nil}
	if !opencode.StaysInCache(pkg) {
		return done, opencode.ErrLeavesCache
	}
	source, err := in.source(ctx, w)
	if err != nil {
		return done, err
	}
	for _, slot := range opencode.Slots(pkg, in.dirs) {
		host, had := slot.Host, w.CopyIn(slot)
		other := had != nil && len(lockfile.DiffPackages(source.Tree, had.Tree)) > 0
		if had != nil && !had.Refetched && !other || in.planned(slot) {
			continue
		}
		dir, err := in.duplicate(w, source, slot)
		if err != nil {
			return done, err
		}
		in.moves = append(in.moves, move{dir, slot})
		// V1 may have two slots, which are reported as one.
		if n := len(done.Caches); n == 0 || done.Caches[n-1].Host != host {
			done.Caches = append(done.Caches, Filled{Host: host})
		}
		if other {
			done.Caches[len(done.Caches)-1] = Filled{Host: host, Replaced: true, Was: had.Version()}
		}
	}
	differing, unhashed := against(source, w.LockedTree())
	done.Version, done.Unhashed, done.Locked = source.Version(), unhashed, len(differing)+len(unhashed) == 0
	return done, nil
}

// source returns a copy of the tree that the caches are to hold: one that a cache has, or else the store's.
func (in *installer) source(ctx context.Context, w wish) (*snapshot.Copy, error) {
	pkg, locked := w.Item.Package, w.LockedTree()
	want := locked
	if in.Update && store.Floats(pkg.Spec) {
		want, locked = nil, nil
	} else if len(locked) == 0 {
		want = w.Tree // what OpenCode has installed is what `lock` would adopt
	}
	for _, c := range w.Copies {
		if differing, _ := against(c, want); len(want) > 0 && len(differing) == 0 && c.HasRoot() {
			return c, nil
		}
	}
	tree, dir, err := w.runner.PluginTree(ctx, pkg, locked)
	if err != nil {
		return nil, err
	}
	source, err := w.ReadStored(w.project.Tree.Layout, tree, dir)
	if err != nil {
		return nil, err
	}
	if len(locked) == 0 {
		source.Tree.Complete(w.LockedTree())
		return source, nil
	}
	differing, _ := against(source, locked)
	return source, store.Mismatch(differing)
}

// duplicate stages a verified copy of a wrapper folder for a host.
func (in *installer) duplicate(w wish, source *snapshot.Copy, slot opencode.Cache) (string, error) {
	pkg := w.Item.Package
	if source.Host != snapshot.InStore {
		in.step("copying %s for %s", w.Spec, strings.ToUpper(string(slot.Host)))
	}
	dir, err := in.folder()
	if err == nil {
		err = copyWrapper(dir, source, pkg)
	}
	if err == nil && slot.Pin != "" && store.PinForV1(dir, slot.Pin, source.Root) != nil {
		err = errors.New("V1 fetches a spec with no name anew at every start, and the link that prevents it cannot be made here; " +
			"write the spec as NAME@ADDRESS")
	}
	if err != nil {
		return "", err
	}
	staged, err := snapshot.ReadCopy(w.project.Tree.Layout, opencode.Cache{Dir: dir, Pin: slot.Pin}, pkg)
	if err != nil {
		return "", err
	}
	differing, _ := against(staged, source.Tree)
	return dir, store.Mismatch(differing)
}

func copyWrapper(dir string, source *snapshot.Copy, pkg *asset.Package) error {
	if source.Linked() {
		return store.LinkFolder(dir, pkg) // npm's link is relative, and would lead elsewhere from here
	}
	err := os.CopyFS(dir, os.DirFS(source.Dir))
	if err == nil && source.Host == snapshot.InStore {
		err = store.Rewrap(dir, source.Tree, pkg)
	}
	if err == nil && source.Pin != "" && !source.Refetched {
		err = os.Remove(filepath.Join(dir, source.Pin))
	}
	return err
}

// against compares a copy with a tree. unhashed are the optional packages that the tree lists and has no digest for.
func against(c *snapshot.Copy, want lockfile.Packages) (differing []lockfile.PathChange, unhashed []string) {
	c.Tree.Complete(want)
	awaiting := want.AwaitingDigest()
	for _, change := range lockfile.DiffPackages(want, c.Tree) {
		if change.Change == lockfile.Added && awaiting[change.Path] && c.Tree[change.Path].Checksum() == want[change.Path].Checksum() {
			unhashed = append(unhashed, change.Path)
		} else {
			differing = append(differing, change)
		}
	}
	return differing, unhashed
}
