package audit

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Check compares the project with its lock, and each nested project with its own.
// It looks for findings only in what has drifted.
func (p *Project) Check() (*Result, error) { return p.verify(false) }

// Audit is Check with the findings of every asset.
func (p *Project) Audit() (*Result, error) { return p.verify(true) }

func (p *Project) verify(examineAll bool) (*Result, error) {
	if p.LockErr != nil && (!p.hasOlderLock() || p.options.Live != nil) {
		return nil, p.LockErr
	}
	v := view{layer: p.layers.locked, narrow: []settings.Filter{p.options.Narrow}}
	if p.Tree.Personal {
		v.layer = p.layers.user
	} else {
		// The user's own filter narrows what they are told, unless the project has one.
		user := p.layers.user
		if v.layer.Ignore != nil {
			user.Ignore = nil
		}
		if v.layer.Include != nil {
			user.Include = nil
		}
		v.narrow = append(v.narrow, user.Filter())
	}
	r, err := p.look(v)
	if err == nil && p.hasOlderLock() {
		err = r.compareOlder()
	}
	if err != nil {
		return nil, err
	}
	if p.options.Live != nil {
		if err := r.checkLive(); err != nil {
			return nil, err
		}
	}
	drifted := map[lockfile.Key]bool{}
	for _, drift := range r.Drift {
		drifted[drift.Owner()] = r.Locked
	}
	r.examine(func(a *Asset) bool { return examineAll || drifted[a.Key] })
	if !examineAll {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Accepted })
	}
	if err := p.Tree.Err(); err != nil {
		return nil, err
	}
	r.explainStaging()
	return r, r.verifyNested(examineAll)
}

// view is which assets a look takes in.
type view struct {
	// layer holds the settings that say what belongs in the lock.
	layer settings.Layer
	// narrow leaves things out of this run alone.
	narrow []settings.Filter
	// approving is set when the look is for a new lock.
	approving bool
	// prunes, if set, picks the assets whose absent content counts as removed.
	prunes func(*lockfile.Asset) bool
}

func (v view) narrowsOut(a *lockfile.Asset) bool {
	return slices.ContainsFunc(v.narrow, func(f settings.Filter) bool { return f.Excludes(a) })
}

func (v view) narrowsOutPath(name string) bool {
	return slices.ContainsFunc(v.narrow, func(f settings.Filter) bool { return f.Ignore.Path(name) })
}

func (v view) ignoresPath(name string) bool {
	return settings.Selectors(v.layer.Ignore).Path(name) || v.narrowsOutPath(name)
}

func (v view) hasPaths() bool {
	return settings.Selectors(v.layer.Ignore).HasPaths() || slices.ContainsFunc(v.narrow, func(f settings.Filter) bool { return f.Ignore.HasPaths() })
}

// includesGlobal says whether the project's lock takes in the global assets. Once it has, it goes on doing so until told otherwise.
func (p *Project) includesGlobal(layer settings.Layer) bool {
	if choice := cmp.Or(p.options.IncludeGlobal, layer.IncludeGlobal); choice != nil || p.Tree.Personal {
		return !p.Tree.Personal && *choice
	}
	return p.Locked != nil && p.Locked.IncludeGlobal && p.layers.locked.IncludeGlobal == nil
}

// look discovers, hashes and compares.
func (p *Project) look(v view) (*Result, error) {
	t := p.Tree
	r := &Result{Project: p, Locked: p.Locked != nil, resolver: imports.NewResolver(t), view: v}
	scope := opencode.Scope{Project: !t.Personal, Global: t.Personal || p.includesGlobal(v.layer), Guard: settings.IsOn(v.layer.Guard), Lock: p.LockPlace}
	var globalWarnings []Warning
	var counting sync.WaitGroup
	if scope.Global {
		scope.Above = slices.Concat(p.placesAbove(t), opencode.FoldersAbove(t, p.Locked))
	} else if !p.borrowed {
		counting.Go(func() { r.NotCovered, globalWarnings = p.countGlobal() })
	}
	r.Inventory = opencode.Discover(t, r.resolver, scope)
	r.baseline = p.Locked.Renamed(renamedConfigs(p.Locked, r.Inventory))
	r.choose(v)
	r.gather(v)
	r.hashFiles()
	counting.Wait()
	if err := t.Err(); err != nil {
		return nil, err
	}
	r.reconcile(v)
	r.Drift = append(compareAssets(r.baseline, r.Assets, r.leftOut), r.injections()...)
	r.Warnings = slices.DeleteFunc(slices.Concat(p.layers.warnings, r.Inventory.Warnings, r.Warnings, globalWarnings), func(w Warning) bool {
		return v.ignoresPath(w.Path)
	})
	return r, t.Err()
}

func (p *Project) placesAbove(t *tree.Tree) (places []tree.Place) {
	for _, dir := range slices.Backward(p.above) {
		places = append(places, t.Outside(dir))
	}
	return places
}

func (p *Project) countGlobal() (int, []Warning) {
	items, t := p.GlobalItems()
	count := len(items)
	if err := t.Err(); err != nil {
		return count, []Warning{{Message: "global assets could not all be counted: " + err.Error()}}
	}
	return count, nil
}

// renamedConfigs finds each config that only changed its extension between .json and .jsonc, which OpenCode reads alike.
func renamedConfigs(lock *lockfile.Lock, inventory *asset.Inventory) map[string]string {
	locked, present, renamed := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, asset := range lock.All() {
		for source := range asset.Fields {
			locked[source] = true
		}
	}
	for _, config := range inventory.Configs {
		present[config.Name] = true
	}
	for name := range present {
		twin, ok := strings.CutSuffix(name, "c")
		if !ok {
			twin = name + "c"
		}
		if locked[twin] && !locked[name] && !present[twin] {
			renamed[twin] = name
		}
	}
	return renamed
}
