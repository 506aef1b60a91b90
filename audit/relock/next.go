package relock

import (
	"cmp"
	"maps"
	"slices"

	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Input is all that the next lock is made from.
type Input struct {
	compare.Comparison
	Choice
	// Items are all that discovery found, and LeftOut the locked assets that this run did not look at.
	Items   []*asset.Item
	LeftOut []*lockfile.Asset
	Reports inspect.Reports
	// Asked are the servers that were just asked for their tools.
	Asked snapshot.Assets
}

// Next returns a lock that holds what was picked as it is now, and everything else as it was.
// stale are the servers whose capture it drops, since that was made from another declaration.
func Next(in Input) (next *lockfile.Lock, stale snapshot.Assets) {
	drifted, done := compare.Owners(in.Drift), map[lockfile.Key]bool{}
	picks := func(a *lockfile.Asset) bool {
		if a.Key == settings.Key {
			return in.Settings
		}
		return in.Picks(a)
	}
	assets := slices.Clone(in.LeftOut)
	for _, a := range assets {
		done[a.Key] = true
	}
	for _, a := range in.Assets {
		done[a.Key] = true
		locked, findings := a.Old, in.Reports[a].Findings
		switch byFile := in.picksFileOf(a.Asset) || in.picksFileOf(a.Old); {
		case picks(a.Asset) || byFile && a.Old == nil:
			locked = approved(a, findings, drifted[a.Key], len(in.Selectors) > 0)
			if in.Baseline != nil && in.Baseline.Outdated { // it knew fewer capabilities, and the next change must not seem to gain them
				locked.Capabilities = a.Capabilities
				locked.Accepted = findings.Acceptance(locked.Accepted...) // nor to add the doubtful sentences
			}
		case byFile:
			locked = a.Old.With(a.Asset, in.Selectors.Path)
			locked.Accepted = findings.Acceptance(a.Old.Accepted...)
		case a.Old == nil:
			continue
		}
		if locked.Captured != nil && a.Old != nil && !slices.Contains(in.Asked, a) && !sameFields(a.Old, locked) {
			locked, stale = new(*locked), append(stale, a)
			locked.Captured = nil
		}
		assets = append(assets, locked)
	}
	for _, old := range in.Baseline.All() {
		if gone := picks(old) || (settings.Filter{Ignore: in.Selectors}).Excludes(old); !done[old.Key] && !gone {
			assets = append(assets, old)
		}
	}
	in.renumber(assets, func(a *lockfile.Asset, source string) bool {
		return !slices.Contains(in.LeftOut, a) && (in.Picks(a) || in.Selectors.Path(source))
	})
	return lockfile.New(assets), stale
}

func sameFields(a, b *lockfile.Asset) bool {
	return lockfile.Diff(&lockfile.Asset{Fields: a.Fields}, &lockfile.Asset{Fields: b.Fields}).Empty()
}

// approved is the asset as a lock holds it. selected says that it was picked by name.
func approved(a *snapshot.Asset, findings inspect.Findings, drifted, selected bool) *lockfile.Asset {
	next := *a.Asset
	// Each machine resolves a floating spec on its own day. Adopting that unasked would flip the lock between teammates.
	if locked := a.LockedTree(); !selected && next.Tree.OtherVersions(locked) {
		next.Tree, next.Version = locked, a.Old.Version
	}
	if !drifted && a.Old != nil {
		next.Capabilities = a.Old.Capabilities
		if len(a.Absent) > 0 { // they may come from a config that this machine lacks
			next.Program, next.Origin = a.Old.Program, a.Old.Origin
		}
	}
	// What a newer scanner says of an unchanged asset is recorded only if it had to be accepted.
	if a.Item != nil && (drifted || len(findings.Blocking()) > 0) {
		next.Accepted = findings.Acceptance()
		if a.PartlyAbsent() { // what is absent was not inspected
			next.Accepted = findings.Acceptance(cmp.Or(a.Old, &next).Accepted...)
		}
	}
	return &next
}

// renumber gives the plugins whose place is not being approved the positions that they fill today, in the order that they
// were locked in. Their numbers move when another plugin is added before them, and that alone must not become drift.
func (in Input) renumber(assets []*lockfile.Asset, approved func(a *lockfile.Asset, source string) bool) {
	today := map[lockfile.Key]map[string]int{}
	for _, item := range in.Items {
		if item.Order != nil {
			today[item.Key] = item.Order
		}
	}
	lists := map[string][]*lockfile.Asset{}
	for i, a := range assets {
		if len(a.Order) == 0 || in.Baseline.Find(a.Key) == nil {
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
