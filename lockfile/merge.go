package lockfile

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Sides returns the two texts that a lock with conflict markers stands for. Each has all that git merged cleanly.
func Sides(text string) (ours, theirs string) {
	var sides [2][]string
	section, width := byte(0), 0 // the marker that opened the present section, and its length
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		// No line of JSON starts so. A longer marker is that of an earlier merge, inside the common ancestor's section.
		run := len(line) - len(strings.TrimLeft(line, line[:1]))
		if marker := line[0]; section == 0 && marker == '<' || section != 0 && run == width && strings.IndexByte("|=>", marker) >= 0 {
			section, width = marker, run
			if marker == '>' {
				section = 0
			}
			continue
		}
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if section == 0 || section == '<' {
			sides[0] = append(sides[0], line)
		}
		if section == 0 || section == '=' {
			sides[1] = append(sides[1], line)
		}
	}
	return withCommas(sides[0]), withCommas(sides[1])
}

// withCommas joins lines that hold one value each. The commas are put in anew, as one branch may have added a line after the other's last.
func withCommas(lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		line = strings.TrimSuffix(line, ",")
		text.WriteString(line)
		opens := strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[")
		if i+1 < len(lines) && !opens && !strings.ContainsAny(lines[i+1][:1], "}]") {
			text.WriteByte(',')
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// Side is one branch's lock, with the assets in which the merged files differ from it.
type Side struct {
	Lock    *Lock
	Differs map[Key]bool
}

// Merge takes each asset from the side that matches the files, and keeps the findings that either side accepted.
// The common ancestor, which may be nil, decides where the files cannot. Undecided are the assets that both sides
// changed in a way that no file shows: they have our side's entry, with the captured tool lists of both.
func Merge(ancestor *Lock, ours, theirs Side) (merged *Lock, undecided []Key) {
	var keys []Key
	for _, a := range slices.Concat(ours.Lock.All(), theirs.Lock.All()) {
		keys = append(keys, a.Key)
	}
	slices.SortFunc(keys, Key.Compare)
	merged = &Lock{IncludeGlobal: ours.Lock.IncludeGlobal || theirs.Lock.IncludeGlobal}
	for _, key := range slices.Compact(keys) {
		was, kept, other := ancestor.Find(key), ours.Lock.Find(key), theirs.Lock.Find(key)
		tied := ours.Differs[key] == theirs.Differs[key]
		if tied && reflect.DeepEqual(kept, was) || !tied && ours.Differs[key] {
			kept, other = other, kept
		}
		if tied && ours.Differs[key] {
			kept = cmp.Or(kept, other)
		}
		if kept == nil {
			continue
		}
		asset := *kept
		if other != nil && !reflect.DeepEqual(other, was) {
			asset.Accepted = slices.Clone(kept.Accepted)
			for _, entry := range other.Accepted {
				// A side that matches has every finding that stands, unless both do.
				if tied && !slices.Contains(asset.Accepted, entry) {
					asset.Accepted = append(asset.Accepted, entry)
				}
			}
			if tied && !ours.Differs[key] && asset.absorb(other) {
				undecided = append(undecided, key)
			}
		}
		merged.Assets = append(merged.Assets, &asset)
	}
	return merged, undecided
}

// absorb takes in what only the other state of an asset has seen, and reports whether the two contradict each other.
func (a *Asset) absorb(other *Asset) (contradicts bool) {
	if len(a.Tree) == 0 {
		a.Tree, a.Version = other.Tree, other.Version
	}
	a.Pins = maps.Clone(a.Pins)
	keepEntries(&a.Pins, other.Pins, func(string) bool { return true })
	if a.Captured = cmp.Or(a.Captured, other.Captured); other.Captured != nil && len(a.Captured.Changes(other.Captured)) > 0 {
		a.Captured, contradicts = Union(a.Captured, other.Captured), true
	}
	delta := Diff(a, other)
	contradicts = contradicts || slices.ContainsFunc(delta.Pins, func(c PinChange) bool { return c.Change == Changed })
	return contradicts || len(delta.Fields)+len(delta.Files)+len(delta.Packages) > 0 || len(other.Tree) > 0 && len(delta.Tree) > 0
}
