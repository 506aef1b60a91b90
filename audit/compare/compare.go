// Package compare holds a snapshot against a lock, and says what drifted and what could not be verified. It does no I/O.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
	"integrity/scan"
)

// Comparison is some assets, the lock that they were held against, and how they differ from it.
type Comparison struct {
	// Baseline is nil where there was no lock, and then everything is added.
	Baseline *lockfile.Lock
	Assets   snapshot.Assets
	Drift    []Drift
}

// Assets lists how assets differ from a lock, less those of the lock that were left out.
func Assets(lock *lockfile.Lock, assets snapshot.Assets, leftOut []*lockfile.Asset) (drift []Drift) {
	accounted, now := make(map[lockfile.Key]bool, len(assets)), &lockfile.Lock{}
	for _, a := range leftOut {
		accounted[a.Key] = true
	}
	for _, a := range assets {
		accounted[a.Key], now.Assets = true, append(now.Assets, a.Asset)
	}
	moved := lockfile.Reordered(lock, now)
	byAsset := make([][]Drift, len(assets))
	parallel.Each(assets, func(i int, a *snapshot.Asset) {
		if old := lock.Find(a.Key); old == nil {
			byAsset[i] = append([]Drift{Whole(a, lockfile.Added)}, Captures(nil, a)...)
		} else {
			byAsset[i] = slices.Concat(changes(old, a, moved[a.Key]), Captures(old.Captured, a))
		}
	})
	drift = slices.Concat(byAsset...)
	for _, old := range lock.All() {
		if !accounted[old.Key] {
			drift = append(drift, Whole(&snapshot.Asset{Asset: old}, lockfile.Removed))
		}
	}
	return Sorted(drift)
}

// changes lists what differs in an asset that is in the lock. movedIn names the file in which a plugin changed places.
func changes(old *lockfile.Asset, a *snapshot.Asset, movedIn string) (drift []Drift) {
	delta := lockfile.Diff(old, a.Asset)
	drift = fieldDrift(a, delta.Fields)
	if old.Spec != a.Spec {
		// The spec is among the fields, but install and policy go by this readable copy of it.
		d := New(a, lockfile.Changed, fmt.Sprintf("spec %s → %s", old.Spec, a.Spec))
		d.Field = "spec"
		drift = append(slices.DeleteFunc(drift, func(d Drift) bool {
			return d.DetailChange == lockfile.Changed && (d.Field == "plugin" || d.Field == "plugins")
		}), d)
	}
	if movedIn != "" {
		d := New(a, lockfile.Changed, "its place in the order of plugins")
		d.Field = "order"
		drift = append(drift, d)
	}
	if paths := slices.Concat(delta.Files, delta.Packages); len(paths) > 0 {
		d := pathDrift(a, "", paths)
		untracked := func(c lockfile.PathChange) bool { return a.IsInstalled(c.Path) || old.IsInstalled(c.Path) }
		if len(delta.Packages) > 0 || slices.ContainsFunc(delta.Files, untracked) {
			d.Hint = "git does not track some of this: install or build what was locked or, if it differs by machine, " +
				`add its "path:" to "ignore" in ` + settings.ProjectFile
		}
		if slices.ContainsFunc(paths, func(c lockfile.PathChange) bool { return strings.Contains(c.Path+"/", "node_modules/.bin/") }) {
			d.Hint = "npm and pnpm write node_modules/.bin differently: install with the one that was locked, " +
				"or start the command by its file in the package, or as `npx NAME`, and lock again"
		}
		drift = append(drift, d)
	}
	// Left as it is, the lock would go on excusing the file's absence, and so its removal.
	if i := slices.IndexFunc(a.Committed, old.IsInstalled); i >= 0 && len(drift) == 0 {
		d := New(a, lockfile.Changed, "git now tracks "+a.Committed[i]+", which the lock allows to be absent")
		d.Field, d.Severity = "installed", scan.Low
		drift = append(drift, d)
	}
	if old.Spec == a.Spec {
		drift = append(drift, treeDrift(old, a)...)
	}
	drift = append(drift, pinDrift(old, a, delta.Pins)...)
	return drift
}

func fieldDrift(a *snapshot.Asset, fields []lockfile.FieldChange) (drift []Drift) {
	lines := map[[2]string]int{}
	if a.Item != nil && len(fields) > 0 {
		for _, f := range a.Item.Fields {
			lines[[2]string{f.Source, f.Name}] = f.Line
		}
		for _, steer := range a.Reach.Steering {
			lines[[2]string{steer.Source.Name, steer.Name}] = steer.Line
		}
	}
	for _, field := range fields {
		d := New(a, lockfile.Changed, field.Name)
		d.Field, d.DetailChange = field.Name, field.Change
		if field.Change != lockfile.Changed {
			d.extend(" ", string(field.Change))
		}
		if field.Source != d.Path && a.Key != settings.Key {
			d.Path, d.Line = field.Source, 1
		}
		d.Line = cmp.Or(lines[[2]string{field.Source, field.Name}], d.Line)
		drift = append(drift, d)
	}
	return drift
}

func pathDrift(a *snapshot.Asset, detail string, paths []lockfile.PathChange) Drift {
	const named = 3
	d := New(a, lockfile.Changed, detail)
	d.Paths = paths
	var words []string
	for i, change := range paths {
		d.Files = append(d.Files, change.Path)
		if i < named {
			words = append(words, change.Phrase())
		}
	}
	if len(paths) > named {
		words = append(words, fmt.Sprintf("and %d more", len(paths)-named))
	}
	d.extend(": ", strings.Join(words, ", "))
	return d
}

// treeDrift holds every cache against the one locked tree.
func treeDrift(old *lockfile.Asset, a *snapshot.Asset) (drift []Drift) {
	add := func(where, version string, tree lockfile.Packages) {
		paths := lockfile.DiffPackages(old.Tree, tree)
		if len(paths) == 0 {
			return
		}
		detail, hint := "other bytes"+where, "`integrity install` puts the locked bytes back"
		switch {
		case len(old.Tree) == 0:
			detail, hint = "installed"+where+", but not locked", ""
		case version != old.Version:
			detail, hint = fmt.Sprintf("version %s → %s%s", old.Version, version, where), "`integrity install` puts the locked version back"
		case tree.OtherVersions(old.Tree):
			detail = "other versions of its dependencies" + where
		}
		d := pathDrift(a, detail, paths)
		d.Field, d.Cached = "packages", true
		if where != "" {
			d.Hint = hint
		}
		drift = append(drift, d)
	}
	if len(a.Copies) == 0 {
		add("", a.Version, a.Tree)
	}
	for _, c := range a.Copies {
		add(" in "+strings.ToUpper(string(c.Host))+"'s cache", c.Version(), c.Tree)
	}
	return drift
}

// Injections reports the variables that change the shape of a config. No lock can approve that, as it holds no variable's value.
func Injections(injections []asset.Injection, scope settings.Scope) (drift []Drift) {
	for _, injection := range injections {
		if scope.IgnoresPath(injection.Path) {
			continue
		}
		detail := "the value of " + cmp.Or(injection.Reference, "a reference") + " adds, removes or overwrites keys"
		config := &lockfile.Asset{Key: lockfile.Key{Kind: lockfile.Config, ID: injection.Path}}
		d := New(&snapshot.Asset{Asset: config}, lockfile.Changed, detail)
		d.Field, d.Path, d.Line, d.Unapprovable = injection.Reference, injection.Path, injection.Line, true
		d.Hint = "OpenCode pastes the value into the file unescaped: change the value, or write the keys into the file"
		drift = append(drift, d)
	}
	return drift
}
