package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/review"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Audit prints the inventory, a table per class, then what was found and how it stands to the lock.
func (p Printer) Audit(r *audit.Result) {
	status := map[lockfile.Key]lockfile.Change{}
	for _, d := range r.Drift {
		if r.Locked && d.Project == "" {
			status[d.Owner()] = d.Change
			if d.Listed != nil {
				status[d.Owner()] = lockfile.Changed
			}
		}
	}
	for _, kind := range lockfile.Kinds {
		var rows [][]cell
		for _, a := range r.Assets {
			if a.Kind == kind {
				_, s := changeStyle(status[a.Key])
				rows = append(rows, []cell{
					{Safe(a.ID), plain}, {a.Digest().Short(), dim}, {Safe(contents(a)), plain},
					{capabilityKinds(a.Capabilities), cyan}, {where(a), dim}, {string(status[a.Key]), s},
				})
			}
		}
		if len(rows) > 0 {
			p.line("%s %s", p.paint(bold, kind.Class()), p.paint(dim, fmt.Sprintf("(%d)", len(rows))))
			p.table(rows)
			p.line("")
		}
	}
	p.capabilities(r.Assets, r.Reports)
	p.unverified(r.Unverified)
	p.verdict(r, nil)
}

// where is left out when it only repeats the id.
func where(a *snapshot.Asset) string {
	path, line := a.Where()
	if path == strings.TrimPrefix(a.ID, "./") {
		return ""
	}
	if others := len(a.Sources) - 1; others > 0 {
		return fmt.Sprintf("%s +%d", place(path, line), others)
	}
	return place(path, line)
}

// contents says in a few words what an asset consists of.
func contents(a *snapshot.Asset) string {
	parts := []string{cmp.Or(a.Version, strings.TrimPrefix(strings.TrimPrefix(a.Spec, a.ID), "@")), a.Program, a.Origin, a.Commit}
	parts = slices.Insert(parts, 2, a.Fetched()...)
	packages := len(a.Packages) + len(a.Tree)
	for _, p := range a.Pins {
		packages += p.Size()
	}
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, count(n, noun))
		}
	}
	add(len(a.Files), "file")
	add(len(a.Links), "link")
	add(packages, "package")
	add(len(a.Captured.List(lockfile.PartTool)), "tool")
	if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) == 0 {
		fields := len(a.SettingValues())
		for _, source := range a.Fields {
			fields += len(source)
		}
		add(fields, "field")
	}
	return strings.Join(parts, ", ")
}

// Check prints the drift. With strict it also lists what could have been verified and was not.
func (p Printer) Check(r *audit.Result, strict bool) {
	if strict && r.Locked {
		p.unverified(r.Verifiable())
	}
	p.verdict(r, nil)
	if n := len(r.Verifiable()); strict && r.Locked && n > 0 {
		p.line("%s --strict: %s could have been verified and %s not", p.paint(red, "✗"), count(n, "item"), verb(n, "was", "were"))
	}
}

// Diff is Check with the changed lines.
func (p Printer) Diff(r *audit.Result) { p.verdict(r, review.HistoryOf(r)) }

// DiffOf is Diff with a history that may select among the changes.
func (p Printer) DiffOf(r *audit.Result, history *review.History) { p.verdict(r, history) }

var nextStep = map[compare.Reason]string{
	compare.Absent: "install or build it (`integrity install` does so for package plugins and servers), " +
		"or fetch it with `git lfs pull`, `git submodule update --init` or `git sparse-checkout add`",
	compare.NoDigest:    "`integrity lock` fetches and pins packages without running them; install or build anything else first",
	compare.NotCaptured: "`integrity lock --live` starts the servers and lists their tools",
}

func (p Printer) unverified(entries []compare.Unverified) {
	if len(entries) == 0 {
		return
	}
	var rows [][]cell
	var hints []string
	for _, u := range entries {
		rows = append(rows, []cell{{string(u.Reason), yellow}, {label(u.Kind, u.ID), plain}, {Safe(u.Message), dim}})
		if hint := string(u.Reason) + ": " + p.Hint(nextStep[u.Reason]); nextStep[u.Reason] != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	p.line("%s %s", p.paint(bold, "unverified"), p.paint(dim, fmt.Sprintf("(%d)", len(rows))))
	p.table(rows)
	for _, hint := range hints {
		p.line("  %s", p.paint(dim, hint))
	}
	p.line("")
}

// verdict ends a report: the drift, the findings, one line on how things stand, and what to run next.
func (p Printer) verdict(r *audit.Result, history *review.History) {
	lock := Safe(r.Project.LockPlace.Name)
	if r.Locked {
		p.drift(r.Drift, history)
	}
	p.Findings(history.OnlyFindings(r.Findings))
	p.unanswered(r.Unanswered)
	switch n := len(byAsset(r.Drift)); {
	case r.LockUnstaged:
		p.line("%s %s matches what is staged, but is not staged itself", p.paint(red, "✗"), lock)
		p.line("  stage it:  git add %s", ShellWord(p.fromHere(r.Project.LockPlace.Path)))
	case !r.Locked:
		p.line("%s there is no %s; %s found%s", p.paint(yellow, "!"), lock, count(total(r), "asset"), p.coverage(r))
		p.line("  lock them:  %s lock", p.Command)
	case n == 0 && len(r.Unanswered) > 0:
		p.line("%s %s did not answer; all else matches %s%s", p.paint(yellow, "?"), count(len(r.Unanswered), "server"), lock, p.coverage(r))
	case n == 0:
		p.closingLine(r, fmt.Sprintf("%s %s %s", count(total(r), "asset"), verb(total(r), "matches", "match"), lock))
	default:
		p.line("%s %s %s from %s%s", p.paint(red, "✗"), count(n, "asset"), verb(n, "differs", "differ"), lock, p.coverage(r))
		if history == nil {
			p.line("  review:   %s diff%s", p.Command, liveIfNeeded(r.Drift))
		}
		p.approveHints(history.Only(r.Drift))
		p.undoHints(r, history)
	}
}

// undoHints gives the commands that bring the locked files back, where git has them all.
func (p Printer) undoHints(r *audit.Result, history *review.History) {
	if history == nil {
		history = review.HistoryOf(r)
	}
	git := "git"
	if top := p.fromHere(r.Project.Tree.Top().Path); top != "." {
		git += " -C " + ShellWord(top)
	}
	for _, command := range history.Undo(history.Only(r.Drift)) {
		for i, word := range command {
			command[i] = ShellWord(word)
		}
		p.line("  undo:     %s %s", git, strings.Join(command, " "))
	}
}

// total counts the assets, those of nested projects included.
func total(r *audit.Result) (n int) {
	for _, each := range r.WithNested() {
		n += len(each.Assets)
	}
	return n
}

// coverage counts what the verdict does not speak for.
func (p Printer) coverage(r *audit.Result) string {
	var parts []string
	for _, reason := range []compare.Reason{compare.Absent, compare.NoDigest, compare.NotCaptured, compare.Unlockable} {
		n := 0
		for _, u := range r.Unverified {
			if u.Reason == reason {
				n++
			}
		}
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, reason))
		}
	}
	var notes []string
	if r.Answered > 0 {
		notes = append(notes, count(r.Answered, "server")+" answered")
	}
	if len(parts) > 0 {
		notes = append(notes, fmt.Sprintf("%d unverified: %s", len(r.Unverified), strings.Join(parts, ", ")))
	}
	if r.NotCovered > 0 {
		notes = append(notes, count(r.NotCovered, "global asset")+" not covered")
	}
	if len(notes) == 0 {
		return ""
	}
	return p.paint(dim, " ("+strings.Join(notes, "; ")+")")
}

// approveHints gives one `lock` command for each lock that has drifted. An edit of the store can only be undone.
func (p Printer) approveHints(drift []compare.Drift) {
	const mostNamed = 4
	var projects []string
	selectors, byName := map[string][]string{}, map[string][]string{}
	inStore := func(d compare.Drift) bool { return d.InStore }
	if slices.ContainsFunc(drift, inStore) {
		p.line("  restore:  %s install", p.Command)
	}
	for _, group := range byAsset(slices.DeleteFunc(slices.Clone(drift), inStore)) {
		d := group[0]
		if d.Unapprovable || d.OnlyWhereOpened {
			continue
		}
		if selectors[d.Project] == nil {
			projects = append(projects, d.Project)
		}
		if len(selectors[d.Project]) <= mostNamed {
			selectors[d.Project] = slices.Compact(append(selectors[d.Project], ShellWord(d.Owner().String())))
		}
		if slices.ContainsFunc(group, func(d compare.Drift) bool { return d.Cached }) {
			byName[d.Project] = append(byName[d.Project], ShellWord(d.Key().String()))
		}
	}
	for _, project := range projects {
		command, words := p.Command, selectors[project]
		if project != "" {
			command += " -C " + ShellWord(project)
		}
		if len(words) > mostNamed || slices.ContainsFunc(drift, func(d compare.Drift) bool { return d.Legacy && d.Project == project }) {
			// Another version of a package is adopted only when it is selected.
			words = nil
			if len(byName[project]) > 0 {
				words = []string{"'*'"}
			}
		}
		p.line("  approve:  %s", strings.Join(append([]string{command, "lock" + liveIfNeeded(drift)}, words...), " "))
	}
}

// unanswered names the servers that could not be asked.
func (p Printer) unanswered(servers []compare.Unverified) {
	for _, u := range servers {
		p.line("%s  %s", p.paint(yellow, "no answer"), p.paint(bold, label(u.Kind, u.ID)))
		p.line("    %s", Safe(u.Message))
		p.line("")
	}
}

// liveIfNeeded is the flag that a suggested command needs to see this drift.
func liveIfNeeded(drift []compare.Drift) string {
	if slices.ContainsFunc(drift, func(d compare.Drift) bool { return d.Listed != nil }) {
		return " --live"
	}
	return ""
}
