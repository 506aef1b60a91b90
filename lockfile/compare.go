package lockfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/hash"
)

// Change is how one thing differs between a lock and what came after it.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

// FieldChange is one config value that differs.
type FieldChange struct {
	Source, Name string
	Change       Change
}

// PathChange is one file, link or package that differs.
type PathChange struct {
	Path   string
	Change Change
}

// Phrase is the path, and the change unless it is the usual one: "a.js", or "b.js added".
func (c PathChange) Phrase() string {
	if c.Change == Changed {
		return c.Path
	}
	return c.Path + " " + string(c.Change)
}

// Delta is everything that differs between two states of an asset, but for its
// capture and its place among the plugins, which take more than the two to judge.
type Delta struct {
	Fields []FieldChange
	// Files holds links too.
	Files    []PathChange
	Packages []PathChange
	Tree     []PathChange
	Pins     []PinChange
}

// Empty reports whether nothing differs.
func (d Delta) Empty() bool {
	return len(d.Fields)+len(d.Files)+len(d.Packages)+len(d.Tree)+len(d.Pins) == 0
}

// Diff compares two states of an asset. Either may be nil.
func Diff(old, now *Asset) Delta {
	old, now = cmp.Or(old, &Asset{}), cmp.Or(now, &Asset{})
	files := slices.Concat(diffFiles(old.Files, now.Files), diffMaps(old.Links, now.Links))
	slices.SortStableFunc(files, func(a, b PathChange) int { return strings.Compare(a.Path, b.Path) })
	// A file that became a link, or the reverse, is one change.
	for i := 1; i < len(files); i++ {
		if files[i].Path == files[i-1].Path && files[i].Change != files[i-1].Change {
			files[i-1].Change = Changed
		}
	}
	return Delta{
		Fields: slices.Concat(diffFields(old.Fields, now.Fields), diffFields(old.Steering, now.Steering),
			diffSettings(old, now), diffCommit(old, now)),
		Files:    slices.CompactFunc(files, func(a, b PathChange) bool { return a.Path == b.Path }),
		Packages: DiffPackages(old.Packages, now.Packages),
		Tree:     DiffPackages(old.Tree, now.Tree),
		Pins:     DiffPins(old.Pins, now.Pins),
	}
}

// DiffPackages compares the packages that were seen installed.
func DiffPackages(old, now Packages) []PathChange {
	digests := func(packages Packages) map[string]hash.Digest {
		seen := make(map[string]hash.Digest, len(packages))
		for path, pkg := range packages {
			if !pkg.Digest.IsZero() {
				seen[path] = pkg.Digest
			}
		}
		return seen
	}
	return diffMaps(digests(old), digests(now))
}

func diffFiles(old, now Files) (changes []PathChange) {
	for len(old)+len(now) > 0 {
		switch {
		case len(old) > 0 && len(now) > 0 && old[0].Path == now[0].Path:
			if old[0].Digest != now[0].Digest {
				changes = append(changes, PathChange{now[0].Path, Changed})
			}
			old, now = old[1:], now[1:]
		case len(now) == 0 || len(old) > 0 && old[0].Path < now[0].Path:
			changes, old = append(changes, PathChange{old[0].Path, Removed}), old[1:]
		default:
			changes, now = append(changes, PathChange{now[0].Path, Added}), now[1:]
		}
	}
	return changes
}

func diffMaps[V comparable](old, now map[string]V) []PathChange {
	if maps.Equal(old, now) {
		return nil
	}
	return diffMapsFunc(old, now, func(was, is V) bool { return was == is })
}

func diffMapsFunc[V any](old, now map[string]V, same func(was, is V) bool) (changes []PathChange) {
	if len(old)+len(now) == 0 {
		return nil
	}
	for _, key := range union(sortedKeys(old), sortedKeys(now)) {
		was, inOld := old[key]
		is, inNow := now[key]
		switch {
		case !inOld:
			changes = append(changes, PathChange{key, Added})
		case !inNow:
			changes = append(changes, PathChange{key, Removed})
		case !same(was, is):
			changes = append(changes, PathChange{key, Changed})
		}
	}
	return changes
}

func diffFields(old, now Fields) (changes []FieldChange) {
	if len(old)+len(now) == 0 {
		return nil
	}
	for _, source := range union(sortedKeys(old), sortedKeys(now)) {
		for _, field := range diffMaps(old[source], now[source]) {
			changes = append(changes, FieldChange{source, field.Path, field.Change})
		}
	}
	return changes
}

func diffCommit(old, now *Asset) []FieldChange {
	if old.Commit == now.Commit {
		return nil
	}
	sources := slices.Concat(now.Sources, old.Sources, []string{""})
	return []FieldChange{{sources[0], "commit", Changed}}
}

// diffSettings compares the readable settings themselves, since those are what applies.
func diffSettings(old, now *Asset) (changes []FieldChange) {
	if old.Settings == nil && now.Settings == nil {
		return nil
	}
	for _, key := range diffMaps(old.SettingValues(), now.SettingValues()) {
		changes = append(changes, FieldChange{cmp.Or(now.ID, old.ID), key.Path, key.Change})
	}
	return changes
}

// SettingValues returns each of the project's settings as compact JSON.
func (a *Asset) SettingValues() map[string]string {
	values := map[string]string{}
	for key, value := range gjson.ParseBytes(a.Settings).Map() {
		values[key] = value.Get("@ugly").Raw
	}
	return values
}

// Reordered returns the plugins that have changed places with another, each with the file that lists it.
// Only those in both locks count, so adding one plugin does not move the rest.
func Reordered(old, now *Lock) map[Key]string {
	type listed struct {
		key     Key
		was, is int
	}
	lists := map[string][]listed{}
	for _, a := range now.All() {
		for source, is := range a.Order {
			if was, ok := cmp.Or(old.Find(a.Key), &Asset{}).Order[source]; ok {
				lists[source] = append(lists[source], listed{a.Key, was, is})
			}
		}
	}
	moved := map[Key]string{}
	for _, source := range sortedKeys(lists) {
		before, after := lists[source], slices.Clone(lists[source])
		slices.SortStableFunc(before, func(a, b listed) int { return a.was - b.was })
		slices.SortStableFunc(after, func(a, b listed) int { return a.is - b.is })
		for i := range after {
			if after[i].key != before[i].key {
				moved[after[i].key] = source
			}
		}
	}
	return moved
}

// Renamed returns the lock as it would be had some config files had other names.
func (l *Lock) Renamed(names map[string]string) *Lock {
	if len(names) == 0 {
		return l
	}
	rename := func(path string) string { return cmp.Or(names[path], path) }
	renameAll := func(paths []string) (renamed []string) {
		for _, path := range paths {
			renamed = append(renamed, rename(path))
		}
		return union(renamed, nil)
	}
	lock := &Lock{IncludeGlobal: l.IncludeGlobal, Outdated: l.Outdated}
	for _, old := range l.Assets {
		a := *old
		a.Fields, a.Order, a.Sources, a.Installed = nil, nil, renameAll(old.Sources), renameAll(old.Installed)
		for source, fields := range old.Fields {
			put(&a.Fields, rename(source), fields)
		}
		for source, position := range old.Order {
			put(&a.Order, rename(source), position)
		}
		lock.Assets = append(lock.Assets, &a)
	}
	return lock
}
