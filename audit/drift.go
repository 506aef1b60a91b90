package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"integrity/lockfile"
	"integrity/scan"
)

// driftBetween lists how one lock differs from another. Either may be nil.
func driftBetween(old, now *lockfile.Lock) []Drift {
	var assets []*Asset
	for _, a := range now.All() {
		assets = append(assets, &Asset{Asset: a})
	}
	return compareAssets(old, assets, nil)
}

// compareAssets lists how assets differ from a lock, less those of the lock that were left out.
func compareAssets(lock *lockfile.Lock, assets []*Asset, leftOut []*lockfile.Asset) (drift []Drift) {
	accounted, now := make(map[lockfile.Key]bool, len(assets)), &lockfile.Lock{}
	for _, a := range leftOut {
		accounted[a.Key] = true
	}
	for _, a := range assets {
		accounted[a.Key], now.Assets = true, append(now.Assets, a.Asset)
	}
	moved := lockfile.Reordered(lock, now)
	for _, a := range assets {
		if old := lock.Find(a.Key); old == nil {
			drift = append(append(drift, whole(a, lockfile.Added)), captureDrift(nil, a)...)
		} else {
			drift = append(drift, slices.Concat(changes(old, a, moved[a.Key]), captureDrift(old.Captured, a))...)
		}
	}
	for _, old := range lock.All() {
		if !accounted[old.Key] {
			drift = append(drift, whole(&Asset{Asset: old}, lockfile.Removed))
		}
	}
	sortDrift(drift)
	return drift
}

// DriftSeverity is high where the change can run code or steer every turn.
// Removing config can lift a restriction, so that is never low.
func DriftSeverity(kind lockfile.Kind, change lockfile.Change) scan.Severity {
	switch {
	case change == lockfile.Removed && kind != lockfile.Config:
		return scan.Low
	case change == lockfile.Removed || kind == lockfile.Agent || kind == lockfile.Command || kind == lockfile.Instruction:
		return scan.Medium
	default:
		return scan.High
	}
}

func newDrift(a *Asset, change lockfile.Change, detail string) Drift {
	d := Drift{Kind: a.Kind, ID: a.ID, Change: change, Severity: DriftSeverity(a.Kind, change), Detail: detail, DetailChange: lockfile.Changed}
	d.Message = fmt.Sprintf("%s %s %s", a.Kind, a.ID, change)
	if detail != "" {
		d.Message += ": " + detail
	}
	d.Path, d.Line = a.Where()
	return d
}

func whole(a *Asset, change lockfile.Change) Drift {
	d := newDrift(a, change, "")
	d.Paths = lockfile.Diff(nil, a.Asset).Files
	for i := range d.Paths {
		d.Paths[i].Change, d.Files = change, append(d.Files, d.Paths[i].Path)
	}
	return d
}

// changes lists what differs in an asset that is in the lock. movedIn names the file in which a plugin changed places.
func changes(old *lockfile.Asset, a *Asset, movedIn string) (drift []Drift) {
	delta := lockfile.Diff(old, a.Asset)
	for _, field := range delta.Fields {
		drift = append(drift, fieldDrift(a, field))
	}
	if old.Spec != a.Spec {
		// The spec is among the fields, but install and policy go by this readable copy of it.
		d := newDrift(a, lockfile.Changed, fmt.Sprintf("spec %s → %s", old.Spec, a.Spec))
		d.Field = "spec"
		drift = append(slices.DeleteFunc(drift, func(d Drift) bool {
			return d.DetailChange == lockfile.Changed && (d.Field == "plugin" || d.Field == "plugins")
		}), d)
	}
	if movedIn != "" {
		d := newDrift(a, lockfile.Changed, "its place in the order of plugins")
		d.Field = "order"
		drift = append(drift, d)
	}
	if paths := slices.Concat(delta.Files, delta.Packages); len(paths) > 0 {
		d := pathDrift(a, "", paths)
		if len(delta.Packages) > 0 || slices.ContainsFunc(delta.Files, func(c lockfile.PathChange) bool { return a.IsInstalled(c.Path) || old.IsInstalled(c.Path) }) {
			d.Hint = `git does not carry some of this: install or build what was locked or, if it differs by machine, add its "path:" to "ignore" in ` + SettingsID
		}
		drift = append(drift, d)
	}
	if old.Spec == a.Spec {
		drift = append(drift, treeDrift(old, a)...)
	}
	if len(drift) > 0 {
		drift[0].noteGains(old, a)
	}
	return drift
}

func fieldDrift(a *Asset, field lockfile.FieldChange) Drift {
	d := newDrift(a, lockfile.Changed, field.Name)
	d.Field, d.DetailChange = field.Name, field.Change
	if field.Change != lockfile.Changed {
		d.Message += " " + string(field.Change)
	}
	if field.Source != d.Path && a.Key != SettingsKey {
		d.Path, d.Line = field.Source, 1
	}
	d.Line = cmp.Or(a.fieldLine(field), d.Line)
	return d
}

func (a *Asset) fieldLine(field lockfile.FieldChange) int {
	if a.Item == nil {
		return 0
	}
	if a.fieldLines == nil {
		a.fieldLines = map[[2]string]int{}
		for _, f := range a.Item.Fields {
			a.fieldLines[[2]string{f.Source, f.Name}] = f.Line
		}
		for _, steer := range a.Closure.Steering {
			a.fieldLines[[2]string{steer.Source.Name, steer.Name}] = steer.Line
		}
	}
	return a.fieldLines[[2]string{field.Source, field.Name}]
}

func pathDrift(a *Asset, detail string, paths []lockfile.PathChange) Drift {
	const named = 3
	d := newDrift(a, lockfile.Changed, detail)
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
	d.Message += ": " + strings.Join(words, ", ")
	return d
}

// treeDrift holds every cache against the one locked tree.
func treeDrift(old *lockfile.Asset, a *Asset) (drift []Drift) {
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

// injections reports the variables that change the shape of a config. No lock can approve that, as it holds no variable's value.
func (r *Result) injections() (drift []Drift) {
	for _, injection := range r.Inventory.Injections {
		if r.view.ignoresPath(injection.Path) {
			continue
		}
		detail := "the value of " + cmp.Or(injection.Reference, "a reference") + " adds, removes or overwrites keys"
		d := newDrift(&Asset{Asset: &lockfile.Asset{Key: lockfile.Key{Kind: lockfile.Config, ID: injection.Path}}}, lockfile.Changed, detail)
		d.Field, d.Path, d.Line, d.Unapprovable = injection.Reference, injection.Path, injection.Line, true
		d.Hint = "OpenCode pastes the value into the file unescaped: change the value, or write the keys into the file"
		drift = append(drift, d)
	}
	return drift
}
