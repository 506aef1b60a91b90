package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"integrity/audit/asset"
	"integrity/audit/project"
	"integrity/audit/store"
	"integrity/audit/store/node"
	"integrity/audit/store/pin"
)

// stageAll stages several packages at a time. What it returns is in their order, as if it had taken them one by one.
func (in *installer) stageAll(ctx context.Context, wishes []wish) ([]Installed, error) {
	if !in.Update {
		prefetch(ctx, wishes)
	}
	staged, failures := make([][]Installed, len(wishes)), make([]error, len(wishes))
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(pin.AtOnce)
	last := map[string]chan struct{}{}
	for i, w := range wishes {
		if failed.Load() {
			break
		}
		var earlier []chan struct{}
		finished := make(chan struct{})
		for _, key := range w.shares() {
			if other, ok := last[key]; ok && other != finished {
				earlier = append(earlier, other)
			}
			last[key] = finished
		}
		group.Go(func() error {
			defer close(finished)
			for _, other := range earlier {
				if <-other; failed.Load() {
					return nil
				}
			}
			if staged[i], failures[i] = in.stage(ctx, w); failures[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	if _ = group.Wait(); ctx.Err() != nil {
		return nil, errors.New("interrupted; the cache is as it was")
	}
	for i, err := range failures {
		if err != nil {
			return nil, fmt.Errorf("%s %s was not installed, and the cache is as it was: %w", wishes[i].Kind, wishes[i].ID, withoutPaths(err))
		}
	}
	return slices.Concat(staged...), nil
}

func (in *installer) stage(ctx context.Context, w wish) ([]Installed, error) {
	if w.Item.Package == nil {
		return in.stageLaunches(ctx, w)
	}
	done, err := in.stagePlugin(ctx, w)
	return []Installed{done}, err
}

// shares names what a wish must take turns at with others: the staging folder for a plugin, and each of a server's pins.
func (w wish) shares() (keys []string) {
	if w.Item.Package != nil {
		return []string{stagingPrefix}
	}
	for _, launch := range w.Launches {
		keys = append(keys, launch.Key())
	}
	return keys
}

// prefetch downloads, for each project, the locked npm trees that its check found nowhere on this machine.
func prefetch(ctx context.Context, wishes []wish) {
	lacked := map[*project.Project][]store.LockedTree{}
	for _, w := range wishes {
		if pkg, locked := w.Item.Package, w.LockedTree(); pkg != nil && len(w.Copies) == 0 && len(locked) > 0 && !w.runner.Store.Has(locked) {
			lacked[w.project] = append(lacked[w.project], store.LockedTree{Packages: locked, Roots: []*asset.Package{pkg}})
		}
		for _, launch := range w.Launches {
			if locked := w.Pins[launch.Key()].Tree; launch.Entry == nil && len(locked) > 0 {
				lacked[w.project] = append(lacked[w.project], store.LockedTree{Packages: locked, Roots: node.Packages(launch.Specs)})
			}
		}
	}
	for _, w := range wishes {
		w.runner.Prefetch(ctx, lacked[w.project])
		delete(lacked, w.project)
	}
}
