package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"integrity/audit/compare"
	"integrity/audit/snapshot"
	"integrity/audit/store/pin"
	"integrity/lockfile"
)

// fetched is one tree, set of wheels or image that a lock holds for an asset.
type fetched struct {
	// key is that of a pin, and spec that of a package plugin.
	key, spec string
	lockfile.Pin
}

// pairs returns what was fetched for an asset beside what is now, where the two differ. A side that did not exist is empty.
func pairs(old, now *lockfile.Asset) (list [][2]fetched) {
	old = cmp.Or(old, &lockfile.Asset{})
	was, is := fetched{spec: old.Spec, Pin: lockfile.Pin{Tree: old.Tree}}, fetched{spec: now.Spec, Pin: lockfile.Pin{Tree: now.Tree}}
	if len(now.Tree) > 0 && was.Digest() != is.Digest() {
		list = append(list, [2]fetched{was, is})
	}
	// A launcher whose spec changed has another key.
	var replaced []string
	changes := lockfile.DiffPins(old.Pins, now.Pins)
	for _, change := range changes {
		if change.Change == lockfile.Removed {
			replaced = append(replaced, change.Key)
		}
	}
	for _, change := range changes {
		oldKey := change.Key
		if change.Change == lockfile.Added && len(replaced) > 0 {
			oldKey, replaced = replaced[0], replaced[1:]
		}
		if change.Change != lockfile.Removed {
			list = append(list, [2]fetched{{key: oldKey, Pin: old.Pins[oldKey]}, {key: change.Key, Pin: now.Pins[change.Key]}})
		}
	}
	return list
}

// folderOf returns the store's verified folder for a side, or "". With fetch, what the store lacks is fetched by the lock's checksums.
func (h *History) folderOf(ctx context.Context, a *snapshot.Asset, f fetched, fetch bool) (string, error) {
	runner := h.runner()
	switch {
	case f.Size() == 0:
		return "", nil
	case f.key == "":
		return runner.PluginFolder(ctx, f.spec, f.Tree, fetch)
	case len(f.Tree) > 0:
		return runner.Folder(ctx, f.key, f.Pin, fetch)
	}
	// Wheels are installed for one Python, which the command names.
	for _, launched := range a.Reach.Fetches {
		if !pin.Fits(launched.Command, f.Pin) {
			continue
		} else if fetch {
			return runner.Fetch(ctx, launched.Command, f.Pin)
		} else if entry, err := pin.Read(runner.Store, launched.Command, f.Pin, nil); entry.Intact() {
			return entry.Dir, err
		}
	}
	return "", nil
}

func (h *History) runner() pin.Runner {
	runner := h.project.Runner(h.project.Layers.Locked)
	runner.Step = h.step
	return runner
}

// sidesOf finds the files of both sides: in one of OpenCode's caches, which this run has read already, or else in the store.
func (h *History) sidesOf(a *snapshot.Asset) (list [][2]side) {
	old, now := h.Baseline.Find(a.Key), *a.Asset
	differs := func(c *snapshot.Copy) bool { return old != nil && len(lockfile.DiffPackages(old.Tree, c.Tree)) > 0 }
	if i := slices.IndexFunc(a.Copies, differs); i >= 0 {
		now.Tree = a.Copies[i].Tree
	}
	for _, pair := range pairs(old, &now) {
		var sides [2]side
		for i, f := range pair {
			sides[i].Pin = f.Pin
			same := func(c *snapshot.Copy) bool { return len(lockfile.DiffPackages(f.Tree, c.Tree)) == 0 }
			if at := slices.IndexFunc(a.Copies, same); at >= 0 {
				sides[i].dir = a.Copies[at].Dir
			} else {
				sides[i].dir, _ = h.folderOf(context.Background(), a, f, false) // a side that cannot be read is named as missing
			}
		}
		list = append(list, sides)
	}
	return list
}

// Fetch gets the locked sides of every changed package that the store lacks, and verifies each against its lock.
// It tells step of each download, and reports whether there was one.
func (h *History) Fetch(ctx context.Context, step func(what string)) (fetchedAny bool, err error) {
	h.step = func(what string) { fetchedAny = true; step(what) }
	for _, a := range h.Assets {
		for _, pair := range pairs(h.Baseline.Find(a.Key), a.Asset) {
			for i, f := range pair {
				if i == 1 && !h.BothLocked {
					continue
				}
				if _, err := h.folderOf(ctx, a, f, true); err != nil {
					return fetchedAny, fmt.Errorf("cannot fetch %s %s: %w", a.Kind, a.ID, err)
				}
			}
		}
	}
	for _, nested := range h.nested {
		more, err := nested.Fetch(ctx, step)
		if fetchedAny = fetchedAny || more; err != nil {
			return fetchedAny, err
		}
	}
	return fetchedAny, nil
}

// AskAges asks the registry when each new version of an npm package was published. A registry need not say.
func (h *History) AskAges(ctx context.Context, drift []compare.Drift) {
	byName := map[string][]*PackageChange{}
	for _, d := range h.Only(drift) {
		for _, diff := range h.Packages(d) {
			for i, c := range diff.Packages {
				if c.now.path != "" {
					byName[c.Name] = append(byName[c.Name], &diff.Packages[i])
				}
			}
		}
	}
	const atOnce = 8
	var asking errgroup.Group
	asking.SetLimit(atOnce)
	for name, changes := range byName {
		asking.Go(func() error {
			dates, _ := h.runner().Published(ctx, name)
			for _, c := range changes {
				c.Published = dates[c.New]
			}
			return nil
		})
	}
	_ = asking.Wait()
}
