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
	npm store.NPM
}

func (in *installer) step(format string, args ...any) {
	if in.Step != nil {
		in.Step(fmt.Sprintf(format, args...))
	}
}

// stage prepares a folder for each cache that does not hold the right tree yet.
func (in *installer) stage(ctx context.Context, w wish) (Installed, error) {
	pkg := w.Item.Package
	done := Installed{Kind: w.Kind, ID: w.ID, Spec: w.Spec, Caches: []Filled{}, Project: w.folder}
	if !opencode.StaysInCache(pkg) {
		return done, errors.New("OpenCode uses the spec as a path in its cache, and this one is empty or leads out of its folder; " +
			`write it without ".."`)
	}
	source, fetched, err := in.source(ctx, w)
	if err != nil {
		return done, err
	}
	for _, slot := range opencode.Slots(pkg, in.dirs) {
		host, had := slot.Host, w.CopyIn(slot)
		other := had != nil && len(lockfile.DiffPackages(source.Tree, had.Tree)) > 0
		if had != nil && !had.Refetched && !other || in.planned(slot) {
			continue
		}
		dir := source.Dir
		if !fetched || len(done.Caches) > 0 || slot.Pin != "" {
			if dir, err = in.duplicate(w, source, slot); err != nil {
				return done, err
			}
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

// source returns a copy of the tree that the caches are to hold: one that a cache has, or else one that it fetched.
func (in *installer) source(ctx context.Context, w wish) (source *snapshot.Copy, fetched bool, err error) {
	pkg, locked := w.Item.Package, w.LockedTree()
	want := locked
	if in.Update && store.Floats(pkg.Spec) {
		want, locked = nil, nil
	} else if len(locked) == 0 {
		want = w.Tree // what OpenCode has installed is what `lock` would adopt
	}
	for _, c := range w.Copies {
		if differing, _ := against(c, want); len(want) > 0 && len(differing) == 0 && c.HasRoot() {
			return c, false, nil
		}
	}
	in.step("fetching %s", w.Spec)
	dir, err := in.folder()
	if err == nil {
		err = in.npm.Fill(ctx, dir, pkg, locked)
	}
	if err == nil {
		source, err = snapshot.ReadCopy(w.project.Tree.Layout, opencode.Cache{Dir: dir}, pkg)
	}
	if err != nil {
		return nil, false, err
	}
	if len(locked) == 0 {
		source.Tree.Complete(w.LockedTree())
		return source, true, checkWhole(source)
	}
	differing, _ := against(source, locked)
	return source, true, mismatch(differing)
}

// checkWhole refuses a new tree from which npm has silently left out a package that is not optional.
func checkWhole(c *snapshot.Copy) error {
	for path, entry := range c.Tree {
		if entry.Digest.IsZero() && !entry.Optional() {
			return fmt.Errorf("npm left out %s; run the command again", path)
		}
	}
	return nil
}

func mismatch(differing []lockfile.PathChange) error {
	switch n := len(differing); n {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%w: %s %s; find out why before you lock it again", store.ErrDiffers, differing[0].Path, differing[0].Change)
	default:
		return fmt.Errorf("%w: %s %s, and %d more; find out why before you lock it again", store.ErrDiffers, differing[0].Path,
			differing[0].Change, n-1)
	}
}

// duplicate stages a verified copy of a wrapper folder for a host.
func (in *installer) duplicate(w wish, source *snapshot.Copy, slot opencode.Cache) (string, error) {
	pkg := w.Item.Package
	in.step("copying %s for %s", w.Spec, strings.ToUpper(string(slot.Host)))
	dir, err := in.folder()
	if err == nil {
		err = copyWrapper(dir, source, pkg)
	}
	if err == nil && slot.Pin != "" && store.Pin(dir, slot.Pin, source.Root) != nil {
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
	return dir, mismatch(differing)
}

func copyWrapper(dir string, source *snapshot.Copy, pkg *asset.Package) error {
	if source.Linked() {
		return store.LinkFolder(dir, pkg) // npm's link is relative, and would lead elsewhere from here
	}
	err := os.CopyFS(dir, os.DirFS(source.Dir))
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
