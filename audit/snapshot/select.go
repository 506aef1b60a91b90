package snapshot

import (
	"strings"

	"integrity/audit/asset"
	"integrity/audit/settings"
	"integrity/lockfile"
)

// Selection sorts items and locked assets by what one run does with them.
type Selection struct {
	// Items are those to read.
	Items []*asset.Item
	// Undiscovered are the locked assets that discovery did not find: removed, or merely not installed.
	Undiscovered []*lockfile.Asset
	// LeftOut are the locked assets that this run does not look at.
	LeftOut []*lockfile.Asset
}

// Select applies a scope to what was discovered. approving is set when the run is for a new lock.
func Select(items []*asset.Item, lock *lockfile.Lock, scope settings.Scope, approving bool) (s Selection) {
	found, takesAll := make(map[lockfile.Key]bool, len(items)), scope.TakesAll()
	for _, item := range items {
		if found[item.Key] = true; takesAll {
			s.Items = append(s.Items, item)
			continue
		}
		now, old := &lockfile.Asset{Key: item.Key, Names: item.Names, Sources: sourceNames(item)}, lock.Find(item.Key)
		// Judged by its locked names, so that an edit cannot move an asset under an `ignore`.
		judged := *now
		if old != nil {
			judged.Names = old.Names
		}
		switch {
		case item.Key == settings.Key:
			s.Items = append(s.Items, item)
		case scope.Covered.Excludes(&judged) || approving && scope.Covered.Excludes(now):
		case !scope.NarrowsOut(&judged):
			s.Items = append(s.Items, item)
		case old != nil:
			s.LeftOut = append(s.LeftOut, old)
		}
	}
	for _, old := range lock.All() {
		switch filtered := old.Key != settings.Key; {
		case found[old.Key] || filtered && scope.Covered.Excludes(old):
		case filtered && scope.NarrowsOut(old):
			s.LeftOut = append(s.LeftOut, old)
		default:
			s.Undiscovered = append(s.Undiscovered, old)
		}
	}
	return s
}

// Baseline is a lock as it is compared: a config that only changed its extension between .json and .jsonc,
// which OpenCode reads alike, goes by its new name.
func Baseline(lock *lockfile.Lock, inventory *asset.Inventory) *lockfile.Lock {
	locked, present, renamed := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, a := range lock.All() {
		for source := range a.Fields {
			locked[source] = true
		}
	}
	for _, config := range inventory.Configs {
		present[config.Name] = true
	}
	for name := range present {
		twin, ok := strings.CutSuffix(name, "c")
		if !ok {
			twin = name + "c"
		}
		if locked[twin] && !locked[name] && !present[twin] {
			renamed[twin] = name
		}
	}
	return lock.Renamed(renamed)
}
