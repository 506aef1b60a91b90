package report

import (
	"maps"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/compare"
	"integrity/audit/review"
	"integrity/audit/settings"
	"integrity/lockfile"
)

// Approval prints what a lock adds to the last one that the user approved, what it leaves unchecked, and its findings.
func (p Printer) Approval(a *approval.Approval) {
	lock := p.paint(bold, Safe(p.fromHere(a.Project.LockPlace.Path)))
	if a.Baseline == nil {
		p.line("you have not approved %s; it lets OpenCode load:\n", lock)
	} else {
		p.line("since you approved %s:\n", lock)
	}
	var rows [][]cell
	var others []compare.Drift
	for _, d := range a.Drift {
		if added := a.Assets.Find(d.Key()); added != nil && d.Change == lockfile.Added && a.Baseline == nil {
			rows = append(rows, []cell{
				{string(d.Change), green}, {label(d.Kind, d.ID), plain}, {Safe(contents(added)), plain},
				{capabilityKinds(added.Capabilities), cyan}, {where(added), dim},
			})
		} else {
			others = append(others, d)
		}
	}
	p.table(rows)
	if len(rows) > 0 {
		p.line("")
	}
	p.drift(others, review.HistoryOfApproval(a))
	if len(a.Drift)+len(a.Hidden) == 0 {
		p.line("no asset differs, only the text of the lock\n")
	}
	locked := a.Project.Locked.Find(settings.Key)
	if locked != nil && (len(a.Hidden) > 0 || compare.Owners(a.Drift)[settings.Key]) {
		p.line("%s", p.paint(bold, "the project's settings"))
		values := locked.SettingValues()
		for _, key := range slices.Sorted(maps.Keys(values)) {
			p.line("    %s", Safe(key+": "+values[key]))
		}
		p.line("")
	}
	if len(a.Hidden) > 0 {
		p.line("%s", p.paint(red, "never checked, because of those settings"))
		for _, hidden := range a.Hidden {
			p.line("    %s", Safe(hidden))
		}
		p.line("")
	}
	p.Findings(a.Findings)
}

// For returns the printer with commands that act on a result's lock from wherever the reader stands.
func (p Printer) For(r *audit.Result) Printer {
	if t := r.Project.Tree; t.Personal {
		p.Command += " --global"
	} else if root := p.fromHere(t.Root); root != "." && !strings.Contains(p.Command, " -C ") {
		p.Command += " -C " + ShellWord(root)
	}
	return p
}
