package install

import (
	"cmp"
	"context"
	"maps"

	"integrity/audit/store/pin"
)

// stageLaunches puts what an asset's launchers would fetch into the store: its locked pins, or else a resolution for review.
func (in *installer) stageLaunches(ctx context.Context, w wish) (done []Installed, err error) {
	runner, seen := w.runner, map[string]bool{}
	for _, launch := range w.Launches {
		key := launch.Key()
		if seen[key] {
			continue
		}
		seen[key] = true
		update := w.UpdateOf(w.project.Tree, key)
		p, pinned := w.Pins[key]
		one := Installed{Kind: w.Kind, ID: w.ID, Spec: pin.Shown(key), Caches: []Filled{}, Project: w.folder, Server: true}
		one.InLock = w.Old != nil
		switch locked := update.Locked; {
		case in.Update || !pinned:
			p, _, err = runner.Resolve(ctx, launch.Command)
			p, one.Stored = p.WithConsents(cmp.Or(w.Old, w.Asset.Asset).Pins), true
		case pin.Fits(launch.Command, locked):
			p = locked
			fallthrough
		default:
			runner.Step = func(what string) { one.Stored = true; in.step("%s", what) }
			err = runner.Install(ctx, launch.Command, p)
		}
		// A lock that does without this pin must not keep everything else from being installed.
		if err != nil && ctx.Err() == nil && !pinned && !in.Update && len(in.Selectors) == 0 && w.Old != nil && len(w.Old.Pins) == 0 {
			one.Stored, one.Failure = false, err.Error()
			done = append(done, one)
			continue
		} else if err != nil {
			return nil, err
		}
		if p.Tree = maps.Clone(p.Tree); p.Tree != nil {
			p.Tree.Complete(update.Locked.Tree)
		}
		one.Version, one.Locked = pin.Describe(key, p), p.Digest() == update.Locked.Digest()
		one.settle = func() error {
			if one.Locked {
				update.Withdraw(runner.Store)
				return nil
			}
			return update.Propose(runner.Store, p)
		}
		done = append(done, one)
	}
	return done, nil
}
