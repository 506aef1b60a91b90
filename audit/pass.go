// Package audit wires the stages into Check and Lock: discover what OpenCode would load, follow what that reaches,
// take a snapshot, compare it with the lock, and inspect what needs it. Every command, and the adapter, renders its Result.
package audit

import (
	"path"
	"slices"
	"sync"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/live"
	"integrity/audit/project"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/relock"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// Options are the choices of one run.
type Options struct {
	// Narrow leaves assets and files out of this run. Lock leaves them as they were.
	Narrow settings.Filter
	// Live, if set, has the MCP servers asked for their tools.
	Live *live.Options
	// Preview, if set beside Live, picks the changed servers that a check pins and asks too, though nobody has approved them.
	Preview *relock.Choice
	// Opened are the real paths of the folders in which OpenCode is opened. A check tries the configs' relative paths from them too.
	Opened []string
	// SkipGlobalCount leaves Result.NotCovered at zero, which saves a second discovery.
	SkipGlobalCount bool
	snapshot.Hashing
}

type predicate = func(*snapshot.Asset) bool

// pass is one way through the stages.
type pass struct {
	project *project.Project
	// layer holds the settings that say what belongs in the lock.
	layer settings.Layer
	snapshot.Options
	// resolver keeps what it parsed for the stages that follow.
	resolver *imports.Resolver
	// opened is set for a check alone, since a lock must not depend on where the user stands.
	opened []string
	// countsGlobal says that Result.NotCovered is wanted.
	countsGlobal bool
	// pinAll is set for a lock alone. It fetches what the snapshot has no bytes of.
	pinAll func(snapshot.Assets) error
}

func newPass(p *project.Project, layer settings.Layer, options Options) pass {
	scope := settings.Scope{Covered: layer.Filter(), Narrow: []settings.Filter{options.Narrow}, Personal: personalPaths(p)}
	if p.Options.OpenCodeOnly {
		scope.Narrow = append(scope.Narrow, settings.Filter{Ignore: settings.Selectors{lockfile.Key{Kind: lockfile.Other, ID: "*"}.String()}})
	}
	taking := snapshot.Options{Hashing: options.Hashing, Scope: scope}
	return pass{project: p, layer: layer, Options: taking, resolver: imports.NewResolver(p.Tree), countsGlobal: !options.SkipGlobalCount}
}

// compare runs the stages up to that one.
func (ps pass) compare() (Result, error) {
	p, t := ps.project, ps.project.Tree
	notCovered := ps.countGlobal()

	locked := p.Locked
	if !ps.Approving {
		locked = t.WithoutJunk(locked)
	}
	t.Outlook = tree.Outlook{Approving: ps.Approving, Lock: locked}
	inventory := p.Discover(ps.resolver, ps.layer, ps.opened...)
	ps.Lock, ps.Skip = snapshot.Baseline(locked, inventory), p.OwnFiles(inventory)
	selection := snapshot.Select(ps.withoutPersonal(inventory.Items), ps.Lock, ps.Scope, ps.Approving)
	reached := reach.All(t, ps.resolver, selection.Items, inventory.Supplied)
	assets := snapshot.Take(t, ps.resolver, selection, reached, ps.Options)
	count, globalWarnings := notCovered()
	if t.Err() == nil && ps.pinAll != nil {
		t.Fail(ps.pinAll(assets))
	}
	if err := t.Err(); err != nil {
		return Result{}, err
	}

	r := Result{
		Project: p, Scope: ps.Scope, Inventory: inventory, LeftOut: selection.LeftOut, Locked: p.Locked != nil, NotCovered: count,
		Comparison: compare.Comparison{Baseline: ps.Lock, Assets: assets},
		Unverified: compare.Unverifiable(assets, ps.Scope),
		Warnings:   slices.Concat(p.Layers.Warnings, inventory.Warnings, assets.OddFiles(), globalWarnings),
	}
	r.Drift = driftFrom(ps.Lock, r)
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w asset.Warning) bool { return ps.Scope.IgnoresPath(w.Path) })
	r.Unverified = slices.DeleteFunc(r.Unverified, r.isAdapterStart)
	maskMessages(&r)
	return r, nil
}

// isAdapterStart reports whether u only says that the adapter computes the path of integrity, a gap that nobody could close.
func (r *Result) isAdapterStart(u compare.Unverified) bool {
	return u.Kind == lockfile.Plugin && u.Reason == compare.Unlockable && path.Base(u.ID) == path.Base(opencode.AdapterFile) &&
		r.Project.StartsOnlyIntegrity(r.Assets.Find(lockfile.Key{Kind: u.Kind, ID: u.ID}).Item)
}

// maskMessages is for the texts in which any stage may have quoted a config or a command line.
func maskMessages(r *Result) {
	for i := range r.Warnings {
		r.Warnings[i].Message = secret.Mask(r.Warnings[i].Message)
	}
	for i := range r.Unverified {
		r.Unverified[i].Message = secret.Mask(r.Unverified[i].Message)
	}
}

func driftFrom(lock *lockfile.Lock, r Result) []compare.Drift {
	return append(compare.Assets(lock, r.Assets, r.LeftOut), compare.Injections(r.Inventory.Injections, r.Scope)...)
}

// countGlobal starts counting the global assets that neither this lock nor the user's own holds, and returns a way to wait for the number.
func (ps pass) countGlobal() func() (int, []asset.Warning) {
	p := ps.project
	count := sync.OnceValues(func() (int, []asset.Warning) {
		if !ps.countsGlobal || p.Tree.Personal || p.IsNested || p.IncludesGlobal(ps.layer) {
			return 0, nil
		}
		items, t := p.GlobalItems()
		items = slices.DeleteFunc(items, func(item *asset.Item) bool { return p.IsOnlyAdapter(t, item) })
		if own := p.UserLock(); own != nil {
			items = slices.DeleteFunc(items, func(item *asset.Item) bool { return own.Find(item.Key) != nil })
		}
		if err := t.Err(); err != nil {
			return len(items), []asset.Warning{{Message: "global assets could not all be counted: " + err.Error()}}
		}
		return len(items), nil
	})
	go count()
	return count
}

// inspect scans the wanted assets of a comparison, gives them their capabilities, and returns the drift with those that were gained.
func (ps pass) inspect(inventory *asset.Inventory, c compare.Comparison, wanted predicate) (inspect.Reports, []compare.Drift) {
	inspector := inspect.Inspector{
		Tree: ps.project.Tree, Resolver: ps.resolver, Supplied: inventory.Supplied, IsAdapter: ps.project.IsAdapter, Approving: ps.Approving,
	}
	reports := inspector.Assets(c.Assets, wanted)
	for a, report := range reports {
		a.Capabilities = report.Capabilities
	}
	return reports, compare.WithGains(c.Baseline, c.Drift, c.Assets, reports.Uses)
}

// Inspect runs that stage for another comparison of a result's assets. Errors are kept by the project's tree.
func Inspect(r *Result, c compare.Comparison, wanted predicate) (inspect.Reports, []compare.Drift) {
	return newPass(r.Project, settings.Layer{}, Options{}).inspect(r.Inventory, c, wanted)
}
