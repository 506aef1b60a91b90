package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/live"
	"integrity/audit/project"
	"integrity/audit/relock"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// LockOptions say what Lock approves.
type LockOptions struct {
	Options
	Fetching
	// Selectors pick the assets or files to approve. With none, everything is.
	Selectors settings.Selectors
	// AcceptFindings approves new high findings. Without it, Confirm is asked about each asset that has any, if it is set.
	AcceptFindings bool
	Confirm        func(blocking inspect.Findings) bool
	// Reason is recorded with the new medium and high findings.
	Reason string
	// CaptureOnly refuses to approve anything of the picked servers but their tools.
	CaptureOnly bool
	// Force replaces a lock that cannot be read.
	Force bool
	// Prune drops the installed content of the picked assets that this machine lacks.
	Prune bool
}

// Update is what Lock did. Its Result's Drift is what still differs from the lock as it now stands,
// and its Findings are those that were new.
type Update struct {
	Result
	// Approved is how the new lock differs from the old one, and Replaced is the old one's text.
	Approved []compare.Drift
	Replaced string
	// Refused says that a high finding was not accepted, and so nothing was written.
	Refused bool
	// Declined counts the assets that stay as they were, because their findings were not accepted where others' were.
	Declined int
	// Merged says that the old lock was the merge of the two sides of a conflict.
	Merged bool
	// SinceLegacy is how the assets differ from a schemaVersion 1 lock. It is nil unless there was one.
	SinceLegacy []compare.Drift
	// Written is false if the file already said the same.
	Written bool
}

// Lock writes the lock. If it fails, the old lock is as it was.
func Lock(p *project.Project, options LockOptions) (*Update, error) {
	p, merged, err := lockToReplace(p, options)
	if err != nil {
		return nil, err
	}
	ps, choice := lockPass(p, options)
	u := &Update{Merged: merged, Replaced: p.LockText}
	if u.Result, err = ps.compare(); err != nil {
		return nil, err
	}
	if choice, err = choice.Resolve(u.Comparison, options.Live != nil); err != nil {
		return nil, err
	}
	for _, a := range u.Assets {
		if options.CaptureOnly && choice.Picks(a.Asset) && !compare.Startable(a, u.Drift) {
			return nil, fmt.Errorf("%s %s changed in the meantime, and was not started; run `integrity check`", a.Kind, a.ID)
		}
	}
	if p.HasLegacyLock() {
		if u.SinceLegacy, err = sinceLegacy(u.Result, options); err != nil {
			return nil, err
		}
	}
	choice.Declined = map[lockfile.Key]bool{}
	accepting := acceptance{options, choice.Declined, map[string]bool{}}
	u.Result, u.Refused, err = accepting.withFindings(ps, u.Result, func(a *snapshot.Asset) bool { return choice.Touches(a.Asset) })
	// No server runs before the findings in its code are accepted.
	var asked snapshot.Assets
	if err == nil && !u.Refused && options.Live != nil {
		asked = slices.DeleteFunc(slices.Clone(u.Assets), func(a *snapshot.Asset) bool { return !a.Starts() || !choice.Picks(a.Asset) })
		if u.Result, err = withCaptures(u.Result, asked, options.Live, choice); err == nil {
			u.Result, u.Refused, err = accepting.withFindings(ps, u.Result, func(a *snapshot.Asset) bool { return slices.Contains(asked, a) })
		}
	}
	if err != nil {
		return nil, err
	} else if u.Refused {
		return u, nil
	}

	next, stale := relock.Next(relock.Input{
		Comparison: u.Comparison, Choice: choice, Items: u.Inventory.Items, LeftOut: u.LeftOut, Reports: u.Reports, Asked: asked,
	})
	next.IncludeGlobal = p.IncludesGlobal(ps.layer)
	aboutCommit := sync.OnceValue(func() []asset.Warning { return commitWarnings(p.Tree, next) })
	go aboutCommit() // git works while the lock is written
	defer aboutCommit()
	if u.Project, u.Written, err = p.Write(next, choice.Settings); err != nil {
		return nil, err
	}
	locked := u.Assets.AsLocked(next.Assets, u.Baseline)
	u.Approved = compare.WithGains(u.Baseline, compare.Assets(u.Baseline, locked, nil), locked, inspect.Reports{}.Uses)
	approved := slices.DeleteFunc(slices.Clone(u.Assets), func(a *snapshot.Asset) bool { return choice.Declined[a.Key] })
	u.Findings, u.Declined = u.Reports.Findings(approved).Unaccepted(), len(choice.Declined)
	u.Warnings = append(u.Warnings, settleUpdates(u.Result, next)...)
	u.Result = afterLock(u.Result, next, stale)
	u.Warnings = append(u.Warnings, aboutCommit()...)
	u.Warnings = append(u.Warnings, ignoredAdditions(u)...)
	if _, err := withSparseDrift(&u.Result, options.Options); err != nil { // the lock is written, so this cannot fail it
		u.Warnings = append(u.Warnings, asset.Warning{Message: secret.Mask(err.Error())})
	}
	return u, nil
}

// lockToReplace returns the project with the lock that Lock starts from, and whether that is the merge of a conflict.
func lockToReplace(p *project.Project, options LockOptions) (_ *project.Project, merged bool, err error) {
	if p.Options.Staged {
		if p, err = p.WithWorkTreeLock(); err != nil {
			return nil, false, err
		}
	}
	if err = p.LockErr; errors.Is(err, lockfile.ErrConflicted) {
		var resolved *project.Project
		if resolved, err = withMergedLock(p, options.Hashing); err == nil {
			return resolved, true, nil
		}
	}
	if options.Force || p.HasLegacyLock() {
		err = nil
	}
	return p, false, err
}

// lockPass goes by today's settings if it approves them: new settings take effect with the lock that does.
func lockPass(p *project.Project, options LockOptions) (pass, relock.Choice) {
	choice, layer := relock.Choice{Selectors: options.Selectors}, p.Layers.Locked
	choice.Settings = choice.Picks(&lockfile.Asset{Key: settings.Key, Names: []string{"settings"}}) && options.Narrow.Includes(lockfile.Config)
	if p.Tree.Personal || p.Locked == nil || choice.Settings && !p.SettingsAbsent() {
		layer, choice.Settings = p.WrittenSettings(), true
	}
	ps := newPass(p, layer, options.Options)
	ps.pinAll = newFetcher(p, layer, choice, options.Fetching).pinAll
	if ps.Approving = true; options.Prune {
		ps.Prunes = choice.Picks
	}
	return ps, choice
}

// sinceLegacy returns how the assets differ from the legacy lock that is about to be replaced.
func sinceLegacy(r Result, options LockOptions) ([]compare.Drift, error) {
	if len(options.Selectors)+len(options.Narrow.Ignore)+len(options.Narrow.Include) > 0 {
		return nil, fmt.Errorf("%s has schemaVersion 1, and can only be upgraded whole; "+
			"run `integrity lock` with no selector, --include or --ignore", r.Project.LockPlace.Name)
	}
	r, err := withLegacyLock(r, options.Narrow)
	if err != nil && !options.Force {
		return nil, err
	}
	return append([]compare.Drift{}, r.Drift...), nil
}

// withCaptures asks the servers that the lock will approve.
func withCaptures(r Result, servers snapshot.Assets, options *live.Options, choice relock.Choice) (Result, error) {
	r, err := withAnswers(r, servers, options, choice.PicksEntry)
	if err == nil && len(r.Unanswered) == 0 {
		err = choice.CheckTools(servers)
	}
	for _, a := range servers {
		// This drift makes the next lock record the findings of the new wording.
		r.Drift = append(r.Drift, compare.Captures(cmp.Or(a.Old, &lockfile.Asset{}).Captured, a)...)
	}
	return r, err
}

// afterLock holds a result against the lock that was just written. stale are the servers whose capture that dropped.
func afterLock(r Result, next *lockfile.Lock, stale snapshot.Assets) Result {
	for _, a := range stale {
		if a.Captured = nil; a.Starts() {
			r.Unverified = append(r.Unverified, compare.Because(a, compare.NotCaptured, "its tools need capturing again"))
			r.Warnings = append(r.Warnings, a.Warning("its declaration changed, so its tools need capturing again; run `integrity lock --live`"))
		}
	}
	r.Locked, r.Drift = true, driftFrom(next, r)
	for i := range r.Findings {
		r.Findings[i].Accepted = true
	}
	return r
}
