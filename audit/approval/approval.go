// Package approval keeps the locks that this user has approved, and decides whether `exec` may launch.
package approval

import (
	"fmt"
	"slices"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/install"
	"integrity/audit/project"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Approval is a lock that this user has not launched on yet.
type Approval struct {
	Project *project.Project
	// Comparison is the step from the last lock that they approved. It has no Baseline if there is none.
	compare.Comparison
	// Findings are what the scanner sees today in the assets of that step, whatever the lock claims to have accepted.
	Findings inspect.Findings
	// Hidden is what OpenCode would load and the project's own settings keep out of the lock, unless that was approved before.
	Hidden []string

	record record
}

// Grant records that the user has approved the lock.
func (a *Approval) Grant() error { return a.record.add(a.Project.Tree, a.Project.LockText, a.Hidden) }

// pending returns nil if the lock is approved.
func pending(r *audit.Result) (*Approval, error) {
	p := r.Project
	last, err := readRecord(p.Tree)
	if err != nil {
		return nil, err
	}
	a := &Approval{Project: p, record: last}
	a.Hidden = slices.DeleteFunc(hidden(r), func(what string) bool { return last.hasLine(hiddenLine(what)) })
	if last.hasLock(p.LockText) && len(a.Hidden) == 0 {
		return nil, nil
	}
	a.Baseline, _ = lockfile.Parse(last.lock) // a record that cannot be read approves nothing
	a.Assets = snapshot.Assets(nil).AsLocked(p.Locked.All(), a.Baseline)
	a.Drift = compare.Assets(a.Baseline, a.Assets, nil)
	for i := range a.Drift {
		a.Drift[i].Hint = ""
	}
	// What the lock only claims, such as the name of a program, is taken from the files instead.
	for i, locked := range a.Assets {
		if now := r.Assets.Find(locked.Key); now != nil {
			a.Assets[i] = new(*now)
			a.Assets[i].Old = locked.Old
		}
	}
	changed := compare.Owners(a.Drift)
	var reports inspect.Reports
	reports, a.Drift = audit.Inspect(r, a.Comparison, func(one *snapshot.Asset) bool { return changed[one.Key] })
	a.Findings = reports.Findings(a.Assets)
	return a, p.Tree.Err()
}

// hidden lists the assets that the locked settings leave out, and those of which they leave out files.
func hidden(r *audit.Result) (hidden []string) {
	filter := r.Scope.Covered
	if filter.Include == nil && len(filter.Ignore) == 0 {
		return nil
	}
	for _, item := range r.Inventory.Items {
		if a := r.Assets.Find(item.Key); a != nil && a.Content != nil {
			for _, name := range slices.Compact(slices.Sorted(slices.Values(a.Skipped))) {
				if filter.Ignore.Path(name) {
					hidden = append(hidden, fmt.Sprintf("%s of %s %s", name, a.Kind, a.ID))
				}
			}
		} else if a == nil && item.Kind == lockfile.File && !filter.Excludes(snapshot.Describe(item)) {
			for _, file := range slices.Concat(item.Content, item.Links) { // the rest are in other assets
				if filter.Ignore.Path(file.Name) {
					hidden = append(hidden, fmt.Sprintf("%s of %s %s", file.Name, item.Kind, item.ID))
				}
			}
		} else if a == nil && !r.Scope.NarrowsOut(snapshot.Describe(item)) {
			hidden = append(hidden, string(item.Kind)+" "+item.ID)
		}
	}
	return hidden
}

// Lock is audit.Lock on a person's word. The new lock counts as approved by them
// if they were shown all of it, or its step from one that they had approved.
func Lock(p *project.Project, options audit.LockOptions) (*audit.Update, error) {
	update, err := audit.Lock(p, options)
	t := p.Tree
	if err == nil && !update.Refused {
		TextsOf(t).Keep(&update.Result)
		if err := install.AfterLock(update); err != nil {
			update.Warnings = append(update.Warnings, asset.Warning{Message: fmt.Sprintf("the lock is written, but %v", err)})
		}
	}
	if err != nil || update.Refused || t.Personal || opencode.InAgentShell(t.Env) {
		return update, err
	}
	if last, err := readRecord(t); err == nil && (update.Replaced == "" || last.hasLock(update.Replaced)) {
		_ = last.add(t, update.Project.LockText, nil) // without the record, exec asks
	}
	return update, nil
}
