package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"integrity/audit/opencode"
	"integrity/audit/packages"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// ErrDiffers is wrapped by the error of an install that fetched other bytes than the lock has.
var ErrDiffers = packages.ErrDiffers

// InstallOptions say what Install fetches.
type InstallOptions struct {
	// Selectors pick the packages. With none, all are.
	Selectors settings.Selectors
	// Update fetches the newest that a floating spec allows, whatever is locked.
	Update bool
	// Step, if set, is told of each slow step as it starts.
	Step func(what string)
}

// Installed is what Install did for one package.
type Installed struct {
	Kind    lockfile.Kind `json:"asset"`
	ID      string        `json:"id"`
	Spec    string        `json:"spec"`
	Version string        `json:"version"`
	// Locked says that the caches now hold what the lock does. Otherwise it is for a person to review.
	Locked bool `json:"locked"`
	// Unhashed are the packages for this platform that the lock holds by npm's checksum alone.
	Unhashed []string `json:"unhashed,omitempty"`
	// Caches are those that were written.
	Caches []Filled `json:"caches"`
	// Project is the folder of the nested lock that the package belongs to, if any.
	Project string `json:"project,omitempty"`
}

// Filled is one cache that Install wrote.
type Filled struct {
	Host lockfile.Host `json:"host"`
	// Replaced says that it held another copy, and Was is that copy's version.
	Replaced bool   `json:"replaced"`
	Was      string `json:"was,omitempty"`
}

// wish is one package to install.
type wish struct {
	*Asset
	project *Project
	folder  string
}

// Install puts the package plugins of checked projects, nested ones included, into V1's and V2's caches. It runs
// none of them. Everything is staged and verified before anything is moved, so a failure leaves the caches as they were.
func Install(ctx context.Context, options InstallOptions, results ...*Result) ([]Installed, error) {
	wishes, err := options.choose(results)
	if err != nil || len(wishes) == 0 {
		return nil, err
	}
	t := results[0].Project.Tree
	if t.Home == "" {
		return nil, errors.New("the home folder is not known; set HOME or pass --home")
	}
	in := &installer{InstallOptions: options, staging: staging{dirs: opencode.UserDirs(t.Home, t.Env)}}
	if results[0].Project.options.Home != "" {
		in.npm.Env = []string{"HOME=" + t.Home, "USERPROFILE=" + t.Home}
	}
	defer in.discard()
	done := make([]Installed, len(wishes))
	for i, w := range wishes {
		if done[i], err = in.stage(ctx, w); err != nil || ctx.Err() != nil {
			if ctx.Err() != nil {
				return nil, errors.New("interrupted; the cache is as it was")
			}
			return nil, fmt.Errorf("%s %s was not installed, and the cache is as it was: %w", w.Kind, w.ID, withoutPaths(err))
		}
	}
	if err := in.commit(); err != nil {
		return nil, fmt.Errorf("cannot write OpenCode's cache, which is as it was: %w", withoutPaths(err))
	}
	return done, nil
}

// withoutPaths is tree.Cause for renames and links too. A path in the cache holds a spec, with any secret in it.
func withoutPaths(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return packages.ErrDiskFull
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return tree.Cause(err)
}

// choose returns the packages to install, each spec once.
func (o InstallOptions) choose(results []*Result) (wishes []wish, err error) {
	var all []wish
	for _, outer := range results {
		for _, r := range outer.WithNested() {
			folder, _ := filepath.Rel(outer.Project.Tree.Root, r.Project.Tree.Root) // both are absolute
			if r == outer {
				folder = ""
			}
			for _, a := range r.Assets {
				if a.Item != nil && a.Item.Package != nil {
					all = append(all, wish{a, r.Project, filepath.ToSlash(folder)})
				}
			}
		}
	}
	for _, selector := range o.Selectors {
		if !slices.ContainsFunc(all, func(w wish) bool { return settings.Selectors{selector}.Asset(w.Key, w.Names) }) {
			return nil, fmt.Errorf("no package plugin matches %q; `integrity audit` lists the ids", selector)
		}
	}
	// A lock outranks a project that has not locked the same spec.
	slices.SortStableFunc(all, func(a, b wish) int { return min(1, len(b.lockedTree())) - min(1, len(a.lockedTree())) })
	byFolder := map[string]wish{}
	for _, w := range all {
		selected, locked := o.Selectors.Asset(w.Key, w.Names), w.lockedTree()
		// OpenCode may bundle a provider's package, and then never looks in the cache.
		if !selected && (len(o.Selectors) > 0 || w.Item.Package.Lazy && len(locked) == 0) {
			continue
		}
		folder := w.Item.Package.V1Dir(opencode.Dirs{})
		first, shared := byFolder[folder]
		if shared && (len(locked) > 0 && !o.Update && !sameBytes(first.lockedTree(), locked) || w.Item.Package.Path != first.Item.Package.Path) {
			return nil, fmt.Errorf("two locks hold different bytes for %s, and OpenCode's cache has room for one; write an exact version into each spec, or lock both again", w.Spec)
		}
		if !shared || w.Item.Package.Spec != first.Item.Package.Spec {
			byFolder[folder], wishes = w, append(wishes, w)
		}
	}
	return wishes, nil
}

// sameBytes compares two locked trees, which may have been seen on different platforms.
func sameBytes(a, b lockfile.Packages) bool {
	return !a.OtherVersions(b) && !slices.ContainsFunc(lockfile.DiffPackages(a, b), func(c lockfile.PathChange) bool { return c.Change == lockfile.Changed })
}

// against compares a copy with a tree. unhashed are the optional packages that the tree lists and has no digest for.
func (c *Copy) against(want lockfile.Packages) (differing []lockfile.PathChange, unhashed []string) {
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

// copyIn returns the copy that OpenCode would take from a slot, or nil.
func (a *Asset) copyIn(slot opencode.Cache) *Copy {
	for _, c := range a.Copies {
		if c.Host == slot.Host && (c.Host == lockfile.HostV2 || c.Dir == slot.Dir) {
			return c
		}
	}
	return nil
}

type installer struct {
	InstallOptions
	staging
	npm packages.NPM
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
	if !pkg.StaysInCache() {
		return done, errors.New(`OpenCode uses the spec as a path in its cache, and this one is empty or leads out of its folder; write it without ".."`)
	}
	source, fetched, err := in.source(ctx, w)
	if err != nil {
		return done, err
	}
	for _, slot := range pkg.Slots(in.dirs) {
		host, had := slot.Host, w.copyIn(slot)
		other := had != nil && len(lockfile.DiffPackages(source.Tree, had.Tree)) > 0
		if had != nil && !had.refetched && !other || in.planned(slot) {
			continue
		}
		dir := source.Dir
		if !fetched || len(done.Caches) > 0 || host == lockfile.HostV1 && pkg.V1Pin() != "" {
			if dir, err = in.duplicate(w, source, host); err != nil {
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
	differing, unhashed := source.against(w.lockedTree())
	done.Version, done.Unhashed, done.Locked = source.Version(), unhashed, len(differing)+len(unhashed) == 0
	return done, nil
}

// source returns a copy of the tree that the caches are to hold: one that a cache has, or else one that it fetched.
func (in *installer) source(ctx context.Context, w wish) (source *Copy, fetched bool, err error) {
	pkg, locked := w.Item.Package, w.lockedTree()
	want := locked
	if in.Update && pkg.Floats() {
		want, locked = nil, nil
	} else if len(locked) == 0 {
		want = w.Tree // what OpenCode has installed is what `lock` would adopt
	}
	for _, c := range w.Copies {
		if differing, _ := c.against(want); len(want) > 0 && len(differing) == 0 && c.hasRoot() {
			return c, false, nil
		}
	}
	in.step("fetching %s", w.Spec)
	dir, err := in.folder()
	if err == nil {
		err = in.npm.Fill(ctx, dir, pkg, locked)
	}
	if err == nil {
		source, err = w.project.readCopy(opencode.Cache{Host: lockfile.HostV2, Dir: dir}, pkg)
	}
	if err != nil {
		return nil, false, err
	}
	if len(locked) == 0 {
		source.Tree.Complete(w.lockedTree())
		return source, true, source.checkWhole()
	}
	differing, _ := source.against(locked)
	return source, true, mismatch(differing)
}

// checkWhole refuses a new tree from which npm has silently left out a package that is not optional.
func (c *Copy) checkWhole() error {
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
		return fmt.Errorf("%w: %s %s; find out why before you lock it again", ErrDiffers, differing[0].Path, differing[0].Change)
	default:
		return fmt.Errorf("%w: %s %s, and %d more; find out why before you lock it again", ErrDiffers, differing[0].Path, differing[0].Change, n-1)
	}
}

// duplicate stages a verified copy of a wrapper folder for a host.
func (in *installer) duplicate(w wish, source *Copy, host lockfile.Host) (string, error) {
	pkg := w.Item.Package
	in.step("copying %s for %s", w.Spec, strings.ToUpper(string(host)))
	dir, err := in.folder()
	if err == nil {
		err = copyWrapper(dir, source, pkg)
	}
	if err == nil && host == lockfile.HostV1 && pkg.V1Pin() != "" && packages.Pin(dir, pkg, source.Root) != nil {
		err = errors.New("V1 fetches a spec with no name anew at every start, and the link that prevents it cannot be made here; write the spec as NAME@ADDRESS")
	}
	if err != nil {
		return "", err
	}
	staged, err := w.project.readCopy(opencode.Cache{Host: host, Dir: dir}, pkg)
	if err != nil {
		return "", err
	}
	differing, _ := staged.against(source.Tree)
	return dir, mismatch(differing)
}

func copyWrapper(dir string, source *Copy, pkg *opencode.Package) error {
	if _, linked := source.known[source.Root]; linked {
		return packages.LinkFolder(dir, pkg) // npm's link is relative, and would lead elsewhere from here
	}
	err := os.CopyFS(dir, os.DirFS(source.Dir))
	if err == nil && source.Host == lockfile.HostV1 && pkg.V1Pin() != "" && !source.refetched {
		err = os.Remove(filepath.Join(dir, pkg.V1Pin()))
	}
	return err
}
