package review

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Whoever edits an asset can edit the lock, and `check` verifies only its digests. So all else that a review says
// comes from the files. What only the lock can say, such as the capabilities of absent code, is named when it changes.

// fromFiles returns the step from a base to today's lock, and the findings that it accepts.
func fromFiles(today *audit.Result, base *lockfile.Lock, narrow settings.Filter) (c compare.Comparison,
	findings inspect.Findings, _ error) {
	locked, unapproved, edited := today.Baseline, compare.Owners(today.Drift), map[lockfile.Key]bool{}
	c.Baseline = base
	for _, entry := range slices.DeleteFunc(slices.Clone(locked.All()), narrow.Excludes) {
		if a := reviewed(today, entry, base.Find(entry.Key), unapproved[entry.Key]); a != nil {
			c.Assets, edited[a.Key] = append(c.Assets, a), !reflect.DeepEqual(entry, a.Old)
			a.Accepted = cmp.Or(a.Old, &lockfile.Asset{}).Accepted // the scanner is told only what the base knew
		}
	}
	for _, a := range c.Assets {
		if edited[a.Key] && a.Content != nil && a.Item.Package != nil && len(a.Copies) == 0 {
			if err := readFromStore(today.Project.Tree, a); err != nil {
				return c, nil, err
			}
		}
	}
	reports, _ := audit.Inspect(today, c, func(a *snapshot.Asset) bool { return edited[a.Key] && a.Content != nil })
	unfounded := map[lockfile.Key][]string{}
	for _, a := range c.Assets {
		entry := locked.Find(a.Key)
		if a.Accepted = entry.Accepted; edited[a.Key] {
			unfounded[a.Key] = unfoundedMembers(entry, a)
			// A capability that only the lock claims counts as gained now, since a later change would not gain it.
			a.Capabilities = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Capabilities, entry.Capabilities))))
			findings = append(findings, inspect.NewlyAccepted(reports[a].Findings, entry, a.Old)...)
		}
	}
	leftOut := slices.DeleteFunc(slices.Concat(base.All(), locked.All()), func(a *lockfile.Asset) bool { return !narrow.Excludes(a) })
	drift := compare.Assets(base, c.Assets, leftOut)
	changed := compare.Owners(drift)
	for _, a := range c.Assets {
		members := unfounded[a.Key]
		if changed[a.Key] { // then the lock has reason to say other things of what cannot be read here
			members = slices.DeleteFunc(members, func(name string) bool { return !isDescription(name) || a.Content == nil || a.PartlyAbsent() })
		}
		if len(members) > 0 {
			d := compare.New(a, lockfile.Changed, "what the lock says of its "+strings.Join(members, ", ")+", which no file here shows")
			d.Field = "lock"
			drift = append(drift, d)
		}
	}
	c.Drift = compare.WithGains(base, compare.Sorted(drift), c.Assets, reports.Uses)
	return c, findings, today.Project.Tree.Err()
}

// reviewed returns a locked asset as its files describe it, or nil if it is gone. It has Content only if the files are the locked ones.
func reviewed(today *audit.Result, entry, old *lockfile.Asset, unapproved bool) *snapshot.Asset {
	t, now := today.Project.Tree, today.Assets.Find(entry.Key)
	if now == nil || unapproved {
		return today.Assets.AsLocked([]*lockfile.Asset{entry}, nil)[0].Since(old)
	}
	a := now.Since(old)
	if old == nil {
		return a
	}
	// Calling a tracked file merely not installed must not hide that it was removed.
	if now.Item == nil && !old.WhollyAbsent(t.Absent(old, t.Present)) {
		return nil
	}
	if absent := (&lockfile.Asset{Installed: now.Absent}); len(now.Absent) > 0 {
		a.Asset = a.With(nil, func(path string) bool {
			_, wasFile := old.Files.Find(path)
			return absent.IsInstalled(path) && !old.IsInstalled(path) && !t.OutsideCheckout(path) && !isPointer(now, path) &&
				(wasFile || old.Fields[path] != nil || old.Links[path] != "")
		})
	}
	return a
}

// readFromStore lets a plugin that is in none of OpenCode's caches be inspected, if the store has its locked tree.
func readFromStore(t *tree.Tree, a *snapshot.Asset) error {
	dir, err := pin.RunnerFor(t.Layout).PluginFolder(context.Background(), a.Spec, a.Tree, false)
	if dir == "" {
		return err
	}
	stored, err := a.ReadStored(t.Layout, a.Tree, dir)
	if err == nil {
		a.Copies = []*snapshot.Copy{stored}
	}
	return err
}

// isDescription holds for the members that a snapshot takes from the files.
func isDescription(member string) bool {
	return slices.Contains([]string{"capabilities", "installed", "names", "origin", "packages", "program", "sources", "version"}, member)
}

// unfoundedMembers names the members in which today's entry differs from the base's, and that the files do not bear out.
func unfoundedMembers(entry *lockfile.Asset, inFiles *snapshot.Asset) []string {
	if inFiles.Old == nil {
		return nil
	}
	contradicted := lockfile.DifferingMembers(entry, inFiles.Asset)
	return slices.DeleteFunc(lockfile.DifferingMembers(entry, inFiles.Old), func(name string) bool {
		switch name {
		case "order": // only the relative order counts, and that is compared
			return true
		case "accepted": // a new entry is shown as a finding
			return !slices.ContainsFunc(entry.Accepted, func(now lockfile.Accepted) bool {
				return slices.ContainsFunc(inFiles.Old.Accepted, func(was lockfile.Accepted) bool {
					return was.Identity() == now.Identity() && was.Reason != now.Reason
				})
			})
		}
		return isDescription(name) && inFiles.Content != nil && !inFiles.PartlyAbsent() && !slices.Contains(contradicted, name)
	})
}

// isPointer reports whether a file is absent only in that Git LFS has not fetched it.
func isPointer(a *snapshot.Asset, name string) bool {
	return a.Content != nil && slices.ContainsFunc(a.Content.Files, func(f tree.ContentFile) bool { return f.Pointer && f.Name == name })
}
