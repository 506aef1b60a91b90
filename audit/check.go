package audit

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/legacy"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Check compares a project with its lock, and each nested project with its own. It inspects only what has drifted.
func Check(p *project.Project, options Options) (*Result, error) { return check(p, options, false) }

// Audit is Check with the findings of every asset.
func Audit(p *project.Project, options Options) (*Result, error) { return check(p, options, true) }

// CheckCurrent is Check for those who act on what a lock holds. It refuses a legacy lock, nested or not, which leaves out too much.
func CheckCurrent(p *project.Project, options Options) (*Result, error) {
	if p.LockErr != nil {
		return nil, p.LockErr
	}
	r, err := Check(p, options)
	if err != nil {
		return nil, err
	}
	for _, nested := range r.WithNested() {
		if err := nested.Project.LockErr; err != nil {
			return nil, &project.NestedError{Folder: p.FolderOf(nested.Project), Err: err}
		}
	}
	return r, nil
}

const outdatedLock = "it has schemaVersion 2, and more is covered now, so what you did not change may be listed too; " +
	"review that, then run `integrity lock`"

func checkPass(p *project.Project, options Options) pass {
	if p.Tree.Personal {
		return newPass(p, p.Layers.User, options)
	}
	// The user's own filter narrows what they are told, unless the project has one.
	ps, user := newPass(p, p.Layers.Locked, options), p.Layers.User
	if ps.layer.Ignore != nil {
		user.Ignore = nil
	}
	if ps.layer.Include != nil {
		user.Include = nil
	}
	ps.Scope.Narrow, ps.opened = append(ps.Scope.Narrow, user.Filter()), options.Opened
	return ps
}

func check(p *project.Project, options Options, inspectAll bool) (*Result, error) {
	if p.LockErr != nil && (!p.HasLegacyLock() || options.Live != nil) {
		return nil, p.LockErr
	}
	ps := checkPass(p, options)
	if options.Live != nil && options.Preview != nil {
		ps.pinAll = pinForPreview(ps, options)
	}
	r, err := ps.compare()
	if err == nil && p.HasLegacyLock() {
		r, err = withLegacyLock(r, options.Narrow)
	}
	if err == nil && options.Live != nil {
		r, err = withLiveTools(ps, r, options)
	}
	if err != nil {
		return nil, err
	}
	drifted := compare.Owners(r.Drift)
	r.Reports, r.Drift = ps.inspect(r.Inventory, r.Comparison, func(a *snapshot.Asset) bool {
		return inspectAll || r.Locked && drifted[a.Key]
	})
	if r.Findings = r.Reports.Findings(r.Assets); !inspectAll {
		r.Findings = r.Findings.Unaccepted()
	}
	if err := p.Tree.Err(); err != nil {
		return nil, err
	}
	if p.Locked != nil && p.Locked.Outdated && len(r.Drift)+len(r.Verifiable()) > 0 {
		r.Warnings = append(r.Warnings, asset.Warning{Path: p.LockPlace.Name, Message: outdatedLock})
	}
	if p.Options.Staged && !r.OK() {
		r = withStagingHints(r, options)
	}
	whole, err := withNested(r, options, inspectAll)
	if err != nil || p.IsNested {
		return whole, err
	}
	return withSparseDrift(whole, options)
}

// withLegacyLock turns a comparison with no lock into one with opencode-integrity's.
func withLegacyLock(r Result, narrow settings.Filter) (Result, error) {
	p := r.Project
	drift, unverified, err := legacy.Compare(legacy.Input{
		Tree: p.Tree, Lock: p.LockPlace, LockText: p.LockText, Items: r.Inventory.Items, Assets: r.Assets,
		Unverified: r.Unverified, Narrow: narrow,
	})
	if err != nil {
		return r, &project.LockError{Path: p.LockPlace.Name, Err: err}
	}
	r.Locked, r.Unverified, r.Drift = true, unverified, compare.Sorted(drift, compare.Injections(r.Inventory.Injections, r.Scope))
	for i := range r.Drift {
		r.Drift[i].Legacy = true
	}
	r.Warnings = append(slices.Clip(r.Warnings), asset.Warning{Path: p.LockPlace.Name, Message: legacy.Warning})
	return r, p.Tree.Err()
}

// withNested checks each folder that has its own lock, and takes in what that finds.
func withNested(r Result, options Options, inspectAll bool) (*Result, error) {
	ignore := slices.Concat(r.Project.Layers.Locked.Filter().Ignore, options.Narrow.Ignore)
	for _, dir := range r.Inventory.NestedLocks {
		lock := dir.Child(lockfile.FileName)
		if ignore.Path(lock.Name) || ignore.Asset(lockfile.Key{Kind: lockfile.Config, ID: lock.Name}, nil) {
			continue
		}
		p, err := r.Project.OpenNested(dir)
		var nested *Result
		if err == nil {
			nested, err = check(p, options, inspectAll)
		}
		if err != nil {
			return nil, &project.NestedError{Folder: dir.Name, Err: err}
		}
		r.Nested = append(r.Nested, nested)
		r.Drift = append(r.Drift, asset.AllFrom(dir.Name, nested.Drift)...)
		r.Findings = append(r.Findings, asset.AllFrom(dir.Name, nested.Findings)...)
		r.Warnings = append(r.Warnings, asset.AllFrom(dir.Name, nested.Warnings)...)
		r.Unverified = append(r.Unverified, asset.AllFrom(dir.Name, nested.Unverified)...)
		r.Answered, r.Unanswered = r.Answered+nested.Answered, append(r.Unanswered, nested.Unanswered...)
	}
	return withOpenedFolders(r, options)
}
