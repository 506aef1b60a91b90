package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/project"
	"integrity/audit/relock"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/store"
	"integrity/audit/store/pin"
	"integrity/lockfile"
)

// Fetching says how Lock gets the packages that are not pinned yet.
type Fetching struct {
	// Offline fetches nothing, as the variable INTEGRITY_OFFLINE does.
	Offline bool
	// AllowScripts names the packages whose install scripts may run, for the bytes that are locked now.
	AllowScripts []string
	// Begin, if set, is called if there is something to fetch. That stops when its context ends. step is told what is being fetched.
	Begin func() (ctx context.Context, step func(what string), end func())
}

// errOffline is the cause of what an offline lock leaves unpinned.
var errOffline = errors.New("this lock was run offline")

// fetcher pins what the picked assets of one Lock would fetch.
type fetcher struct {
	Fetching
	project *project.Project
	runner  pin.Runner
	choice  relock.Choice
}

func newFetcher(p *project.Project, layer settings.Layer, choice relock.Choice, options Fetching) fetcher {
	if on, _ := settings.ParseSwitch(p.Tree.Env("INTEGRITY_OFFLINE")); on {
		options.Offline = true
	}
	return fetcher{options, p, p.Runner(layer), choice}
}

// pinAll gives the assets their pins and trees. What cannot be fetched stays unpinned, with the cause, unless the lock had it pinned.
func (f fetcher) pinAll(all snapshot.Assets) error {
	assets := slices.DeleteFunc(slices.Clone(all), func(a *snapshot.Asset) bool {
		return a.Item == nil || !f.choice.Picks(a.Asset) && (a.Old != nil || !f.choice.Touches(a.Asset))
	})
	f.shareLockedPins(assets)
	if err := f.fetchMissing(assets); err != nil {
		return err
	}
	for _, a := range assets {
		if cause := unpinning(a); cause != nil && !f.Offline {
			return fmt.Errorf("%s %s is pinned and would no longer be, so the lock is as it was (--offline locks it unpinned): %w",
				a.Kind, a.ID, cause)
		}
	}
	return f.allowScripts(assets)
}

// shareLockedPins gives a new asset the pin that the lock has for the same specs, so that renaming a server changes no package.
func (f fetcher) shareLockedPins(assets snapshot.Assets) {
	locked := lockfile.Pins{}
	locked.AddFrom(f.project.Locked.All())
	for _, a := range assets {
		for _, launch := range a.Launches {
			p, shared := locked[launch.Key()]
			if _, own := a.Pins[launch.Key()]; shared && !own && pin.Fits(launch.Command, p) {
				a.SetPin(launch.Key(), p)
			}
			if p, pinned := a.Pins[launch.Key()]; pinned && shared && launch.Entry == nil {
				var err error
				launch.Entry, err = pin.Read(f.runner.Store, launch.Command, p, nil)
				f.project.Tree.Fail(err)
			}
		}
	}
}

func isEdited(launch *snapshot.Launch) bool { return launch.Entry != nil && !launch.Entry.Intact() }

func (f fetcher) fetchMissing(assets snapshot.Assets) error {
	assets = slices.DeleteFunc(slices.Clone(assets), func(a *snapshot.Asset) bool {
		return !a.LacksTree() && len(a.Unpinned()) == 0 && !slices.ContainsFunc(a.Launches, isEdited)
	})
	if f.Offline || len(assets) == 0 {
		for _, a := range assets {
			a.Unfetched = errOffline
		}
		return nil
	}
	ctx, end := context.Background(), func() {}
	if f.Begin != nil {
		ctx, f.runner.Step, end = f.Begin()
	}
	defer end()
	var group errgroup.Group
	group.SetLimit(pin.AtOnce)
	resolver := pin.Resolver{Runner: f.runner}
	for _, a := range assets {
		group.Go(func() error {
			a.Unfetched = cmp.Or(f.fetchPlugin(ctx, a), f.fetchLaunches(ctx, a, &resolver))
			if errors.Is(a.Unfetched, store.ErrDiskFull) || errors.Is(a.Unfetched, store.ErrDiffers) {
				return fmt.Errorf("%s %s was not pinned, and the lock is as it was: %w", a.Kind, a.ID, a.Unfetched)
			}
			return nil
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return errors.New("interrupted; the lock is as it was")
}

func (f fetcher) fetchPlugin(ctx context.Context, a *snapshot.Asset) error {
	if !a.LacksTree() {
		return nil
	} else if !opencode.StaysInCache(a.Item.Package) {
		return opencode.ErrLeavesCache
	}
	tree, dir, err := f.runner.PluginTree(ctx, a.Item.Package, nil)
	if err != nil {
		return err
	}
	c, err := a.ReadStored(f.project.Tree.Layout, tree, dir)
	if err == nil {
		a.Adopt(c)
	}
	return err
}

func (f fetcher) fetchLaunches(ctx context.Context, a *snapshot.Asset, resolver *pin.Resolver) (failure error) {
	for _, launch := range a.Launches {
		p, pinned := a.Pins[launch.Key()]
		if pinned && isEdited(launch) && f.runner.Install(ctx, launch.Command, p) == nil { // otherwise it stays drift
			launch.Entry, _ = pin.Read(f.runner.Store, launch.Command, p, nil)
		}
		if pinned && launch.Entry == nil {
			launch.Entry, _ = pin.Read(f.runner.Store, launch.Command, p, nil) // an earlier launch may have had the same specs
		}
		if pinned {
			continue
		}
		p, dir, err := resolver.Resolve(ctx, launch.Command)
		if failure = cmp.Or(failure, err); err == nil {
			a.SetPin(launch.Key(), p.WithConsents(cmp.Or(a.Old, a.Asset).Pins))
			launch.Entry = &store.Entry{Dir: dir}
		}
	}
	return failure
}

// unpinning says why an asset that the lock holds the packages of would be locked without them, or nil.
func unpinning(a *snapshot.Asset) error {
	if a.Old == nil {
		return nil
	}
	changes := lockfile.DiffPins(a.Old.Pins, a.Pins)
	dropsPin := slices.ContainsFunc(changes, func(c lockfile.PinChange) bool { return c.Change == lockfile.Removed })
	wasWhole := len(a.Old.Pins) > 0 && !lockfile.Diff(a.Old, a.Asset).Empty()
	if len(a.Old.Tree) > 0 && a.LacksTree() || wasWhole && len(a.Unpinned()) > 0 {
		return a.Unfetched
	}
	for _, fetch := range a.Reach.Fetches {
		if dropsPin && a.Starts() && fetch.Unpinnable != "" {
			return errors.New(fetch.Unpinnable)
		}
	}
	return nil
}

func (f fetcher) allowScripts(assets snapshot.Assets) error {
	for _, name := range f.AllowScripts {
		found := false
		for _, a := range assets {
			for key, p := range a.Pins {
				if allowed, has := p.Allowing(name); has {
					found = true
					a.SetPin(key, allowed)
				}
			}
		}
		if !found {
			return fmt.Errorf("--allow-scripts %s: no selected server has a pinned package of that name with an install script", name)
		}
	}
	return nil
}

// settleUpdates withdraws the updates that a lock has adopted, and names the install scripts that its pins leave out.
func settleUpdates(r Result, next *lockfile.Lock) (warnings []asset.Warning) {
	t := r.Project.Tree
	for _, a := range r.Assets {
		if locked := next.Find(a.Key); len(a.Launches) == 0 || locked == nil || lockfile.DiffPins(locked.Pins, a.Pins) != nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(a.Pins)) {
			a.UpdateOf(t, key).Withdraw(store.Of(t.Layout))
			if notice := pin.ScriptsNotice(a.Pins[key]); notice != "" {
				warnings = append(warnings, a.Warning(notice))
			}
		}
	}
	return warnings
}
