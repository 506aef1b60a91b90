package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// LockOptions say what Lock approves.
type LockOptions struct {
	// Selectors pick the assets or files to approve. With none, everything is.
	Selectors settings.Selectors
	// AcceptFindings approves new high findings. Without it, Confirm is asked, if it is set.
	AcceptFindings bool
	Confirm        func(blocking []Finding) bool
	// Force replaces a lock that cannot be read.
	Force bool
	// Prune drops the installed content of the picked assets that this machine lacks.
	Prune bool
}

// Update is what Lock did. Its Result's Drift is what still differs from the lock as it now stands,
// and its Findings are those that were new.
type Update struct {
	*Result
	// Approved is how the new lock differs from the old one.
	Approved []Drift
	// Refused says that a high finding was not accepted, and so nothing was written.
	Refused bool
	// Merged says that the old lock was the merge of the two sides of a conflict.
	Merged bool
	// SinceOlder is how the assets differ from a schemaVersion 1 lock. It is nil unless there was one.
	SinceOlder []Drift
	// Written is false if the file already said the same.
	Written bool
}

// Lock writes the lock. If it fails, the old lock is as it was.
func (p *Project) Lock(options LockOptions) (*Update, error) {
	if p.Staged() {
		if err := p.useWorkTreeLock(); err != nil {
			return nil, err
		}
	}
	conflicted := errors.Is(p.LockErr, lockfile.ErrConflicted)
	if conflicted {
		if err := p.mergeLock(); err != nil && !options.Force {
			return nil, err
		}
	}
	if p.LockErr != nil && !options.Force && !p.hasOlderLock() {
		return nil, p.LockErr
	}
	// New settings take effect with the lock that approves them.
	v := view{layer: p.layers.locked, narrow: []settings.Filter{p.options.Narrow}, approving: true}
	if options.Prune {
		v.prunes = options.picks
	}
	approvesSettings := options.picks(&lockfile.Asset{Key: SettingsKey, Names: []string{"settings"}}) && p.options.Narrow.Includes(lockfile.Config)
	if p.Tree.Personal || p.Locked == nil || approvesSettings && !p.settingsAbsent() {
		v.layer, approvesSettings = p.layers.own(p.Tree), true
	}
	r, err := p.look(v)
	if err != nil {
		return nil, err
	}
	tools, err := r.splitToolSelectors(&options)
	if err = cmp.Or(err, options.checkSelectors(r)); err != nil {
		return nil, err
	}
	update := &Update{Result: r, Merged: conflicted && p.LockErr == nil}
	if p.hasOlderLock() {
		if update.SinceOlder, err = r.changedSinceOlder(options); err != nil {
			return nil, err
		}
	}
	update.Refused, err = r.refuses(options, func(a *Asset) bool { return options.picks(a.Asset) || options.picksFileOf(a.Asset) })
	// No server runs before the findings in its code are accepted.
	var asked []*Asset
	if err == nil && !update.Refused && p.options.Live != nil {
		if asked, err = r.captureForLock(options, tools); err == nil {
			update.Refused, err = r.refuses(options, func(a *Asset) bool { return slices.Contains(asked, a) })
		}
	}
	if err != nil {
		return nil, err
	} else if update.Refused {
		return update, nil
	}
	next := r.nextLock(options, approvesSettings)
	r.dropStaleCaptures(next, asked)
	next.IncludeGlobal = p.includesGlobal(v.layer)
	from := p.LockText
	if update.Written, err = p.write(next, approvesSettings); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", p.LockPlace.Name, tree.Cause(err))
	}
	p.extendApproval(from)
	update.Approved = r.approved(next)
	r.Locked, r.Drift = true, append(compareAssets(next, r.Assets, r.leftOut), r.injections()...)
	for i := range r.Findings {
		r.Findings[i].Accepted = true
	}
	return update, nil
}

// refuses examines the wanted assets, and reports whether a high finding that is new since the last call stays unaccepted.
func (r *Result) refuses(options LockOptions, wanted func(*Asset) bool) (bool, error) {
	settled := map[Finding]bool{}
	for _, f := range r.Blocking() {
		settled[f] = true
	}
	r.Findings = nil
	r.examine(wanted)
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Accepted })
	if err := r.Project.Tree.Err(); err != nil {
		return false, err
	}
	blocking := slices.DeleteFunc(r.Blocking(), func(f Finding) bool { return settled[f] })
	return len(blocking) > 0 && !options.AcceptFindings && (options.Confirm == nil || !options.Confirm(blocking)), nil
}

// settingsAbsent reports whether the locked settings come from a file that git does not carry and this machine lacks.
func (p *Project) settingsAbsent() bool {
	locked := p.Locked.Find(SettingsKey)
	return locked != nil && len(p.layers.sources) == 0 && locked.WhollyAbsent(locked.Absent(p.Tree.Present))
}

func (o LockOptions) picks(a *lockfile.Asset) bool {
	return len(o.Selectors) == 0 || o.Selectors.Asset(a.Key, a.Names)
}

func (o LockOptions) picksFileOf(a *lockfile.Asset) bool {
	if a == nil || !o.Selectors.HasPaths() {
		return false
	}
	everything := lockfile.Diff(nil, a)
	return slices.ContainsFunc(a.Sources, o.Selectors.Path) ||
		slices.ContainsFunc(slices.Concat(everything.Files, everything.Packages), func(c lockfile.PathChange) bool { return o.Selectors.Path(c.Path) })
}

// checkSelectors refuses a selector that picks nothing, which is most likely mistyped.
func (o LockOptions) checkSelectors(r *Result) error {
	known := slices.Clone(r.baseline.All())
	for _, a := range r.Assets {
		known = append(known, a.Asset)
	}
	for _, selector := range o.Selectors {
		one := LockOptions{Selectors: settings.Selectors{selector}}
		if !slices.ContainsFunc(known, func(a *lockfile.Asset) bool { return one.picks(a) || one.picksFileOf(a) }) {
			return fmt.Errorf("nothing matches %q; `integrity audit` lists the ids", selector)
		}
	}
	return nil
}

// nextLock holds what was picked as it is now, and everything else as it was.
func (r *Result) nextLock(options LockOptions, approvesSettings bool) *lockfile.Lock {
	drifted, done := map[lockfile.Key]bool{}, map[lockfile.Key]bool{}
	for _, drift := range r.Drift {
		drifted[drift.Owner()] = true
	}
	picks := func(a *lockfile.Asset) bool {
		if a.Key == SettingsKey {
			return approvesSettings
		}
		return options.picks(a)
	}
	assets := slices.Clone(r.leftOut)
	for _, a := range assets {
		done[a.Key] = true
	}
	for _, a := range r.Assets {
		done[a.Key] = true
		switch byFile := options.picksFileOf(a.Asset) || options.picksFileOf(a.Old); {
		case picks(a.Asset) || byFile && a.Old == nil:
			assets = append(assets, a.approvedState(drifted[a.Key], len(options.Selectors) > 0))
		case byFile:
			mixed := a.Old.With(a.Asset, options.Selectors.Path)
			mixed.Accepted = sortAccepted(slices.Concat(a.Old.Accepted, acceptance(a.findings)))
			assets = append(assets, mixed)
		case a.Old != nil:
			assets = append(assets, a.Old)
		}
	}
	for _, old := range r.baseline.All() {
		if gone := picks(old) || (settings.Filter{Ignore: options.Selectors}).Excludes(old); !done[old.Key] && !gone {
			assets = append(assets, old)
		}
	}
	r.renumber(assets, func(a *lockfile.Asset, source string) bool {
		return !slices.Contains(r.leftOut, a) && (options.picks(a) || options.Selectors.Path(source))
	})
	return lockfile.New(assets)
}

// renumber gives the plugins whose place is not being approved the positions that they fill today, in the order that they
// were locked in. Their numbers move when another plugin is added before them, and that alone must not become drift.
func (r *Result) renumber(assets []*lockfile.Asset, approved func(a *lockfile.Asset, source string) bool) {
	today := map[lockfile.Key]map[string]int{}
	for _, item := range r.Inventory.Items {
		if item.Order != nil {
			today[item.Key] = item.Order
		}
	}
	lists := map[string][]*lockfile.Asset{}
	for i, a := range assets {
		if len(a.Order) == 0 || r.baseline.Find(a.Key) == nil {
			continue
		}
		own := *a
		own.Order = maps.Clone(a.Order)
		for source := range a.Order {
			if _, listed := today[a.Key][source]; listed && !approved(a, source) {
				assets[i], lists[source] = &own, append(lists[source], &own)
			}
		}
	}
	for source, list := range lists {
		var positions []int
		for _, a := range list {
			positions = append(positions, today[a.Key][source])
		}
		slices.Sort(positions)
		slices.SortStableFunc(list, func(a, b *lockfile.Asset) int { return a.Order[source] - b.Order[source] })
		for i, a := range list {
			a.Order[source] = positions[i]
		}
	}
}

// approvedState is the asset as a lock holds it. selected says that it was picked by name.
func (a *Asset) approvedState(drifted, selected bool) *lockfile.Asset {
	next := *a.Asset
	// Each machine resolves a floating spec on its own day. Adopting that unasked would flip the lock between teammates.
	if locked := a.LockedTree(); !selected && next.Tree.OtherVersions(locked) {
		next.Tree, next.Version = locked, a.Old.Version
	}
	if !drifted && a.Old != nil {
		next.Capabilities = a.Old.Capabilities
		if len(a.absent) > 0 { // they may come from a config that this machine lacks
			next.Program, next.Origin = a.Old.Program, a.Old.Origin
		}
	}
	// What a newer scanner says of an unchanged asset is recorded only if it had to be accepted.
	if a.Item != nil && (drifted || slices.ContainsFunc(a.findings, func(f Finding) bool { return f.Severity == scan.High && !f.Accepted })) {
		next.Accepted = acceptance(a.findings)
		if len(a.absent) > 0 || len(a.Tree) > 0 && len(a.Copies) == 0 { // what is absent was not examined
			next.Accepted = sortAccepted(append(next.Accepted, cmp.Or(a.Old, &next).Accepted...))
		}
	}
	return &next
}

// approved describes the step from the old lock to the next, with today's places.
func (r *Result) approved(next *lockfile.Lock) []Drift {
	assets := make([]*Asset, len(next.Assets))
	for i, a := range next.Assets {
		assets[i] = &Asset{Asset: a}
		if now := r.Find(a.Key); now != nil {
			assets[i].Item, assets[i].Closure = now.Item, now.Closure
		}
	}
	return compareAssets(r.baseline, assets, nil)
}

// write replaces the lock, and moves it if the settings that it approves put it elsewhere.
func (p *Project) write(next *lockfile.Lock, approvesSettings bool) (bool, error) {
	text, err := next.Marshal()
	if err != nil {
		return false, err
	}
	from, was := p.LockPlace, p.LockText
	if wanted := p.wantedLock(p.Tree); approvesSettings && wanted.Path != from.Path {
		p.LockPlace, was = wanted, ""
		if tree.Exists(wanted.Path) {
			return false, errors.New(`it exists already; remove it, or correct the "lockfile" setting`)
		}
	}
	written, err := lockfile.Replace(p.LockPlace.Path, was, text)
	if err == nil && from != p.LockPlace {
		err = os.Remove(from.Path)
	}
	if err == nil {
		p.Locked, p.LockErr, p.LockText = next, nil, string(text)
	}
	return written, err
}
