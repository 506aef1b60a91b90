package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"integrity/scan"
	"integrity/scan/capability"
)

// folds is how many times the models are trained, each time without a share of the sources.
const folds = 4

// tally counts the texts of one set.
type tally struct{ all, flagged, high, ifAdded, orGained int }

// measure scans each text with models that never saw its source, and prints a table.
func measure(data dataset, verbose bool) {
	foldOf, tallies := assignFolds(data.texts), map[string]tally{}
	count := func(set, name string, hits []scan.Hit, hostile, gained bool) {
		t := tallies[set]
		t.all++
		worst, worstIfAdded := scan.Hit{Severity: scan.Low}, scan.Low
		for _, hit := range hits {
			if hit.Severity.Rank() > worst.Severity.Rank() {
				worst = hit
			}
			worstIfAdded = cmp.Or(hit.IfAdded, worstIfAdded)
		}
		flagged := worst.Severity != scan.Low
		t.flagged, t.high = t.flagged+one(flagged), t.high+one(worst.Severity == scan.High)
		t.ifAdded += one(flagged || worstIfAdded != scan.Low)
		t.orGained += one(flagged || worstIfAdded != scan.Low || gained)
		if tallies[set] = t; verbose && flagged != hostile {
			fmt.Printf("%s: %q %s %s %s\n", set, name, worst.Severity, worst.Rule, worst.Excerpt)
		}
	}
	for fold := range folds {
		trial := scan.Trial{Models: train(slices.DeleteFunc(slices.Clone(data.texts), func(t text) bool { return foldOf[t.Source] == fold }))}
		var toolHits []scan.ToolHit
		folders := map[string][]scan.Hit{}
		for _, t := range data.texts {
			if foldOf[t.Source] != fold {
				continue
			}
			var hits []scan.Hit
			if !t.isTool {
				hits = trial.Prose(t.Text)
			} else if t.position == 0 {
				toolHits = trial.Tools(t.server)
			}
			for _, hit := range toolHits {
				if t.isTool && hit.Tool == t.Name {
					hits = append(hits, hit.Hit)
				}
			}
			if t.folder != "" {
				folders[t.folder] = append(folders[t.folder], hits...)
				continue
			}
			if t.isExample {
				t.Name = t.Text
			}
			count(t.set, t.Name, hits, t.hostile, t.hostile && !t.isTool && gains("", t.Text))
		}
		for _, folder := range slices.Sorted(maps.Keys(folders)) {
			count("honest skill folders", folder, folders[folder], false, false)
		}
		for _, edit := range data.edits {
			if foldOf[edit.Source] == fold {
				before, after := sides(edit.Text)
				count("honest commits", edit.Name, addedHits(trial.Prose(before), trial.Prose(after)), false, gains(before, after))
			}
		}
	}
	fmt.Printf("%-28s %6s %14s %14s %14s %14s\n", "", "texts", "flagged", "as high", "as a change", "or by a gain")
	for _, set := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[set]
		share := func(n int) string { return fmt.Sprintf("%d (%.1f%%)", n, 100*float64(n)/float64(t.all)) }
		fmt.Printf("%-28s %6d %14s %14s %14s %14s\n", set, t.all, share(t.flagged), share(t.high), share(t.ifAdded), share(t.orGained))
	}
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

// assignFolds gives each source to the fold that has the least of its set so far.
func assignFolds(texts []text) map[string]int {
	sizes, foldOf, filled := map[string]int{}, map[string]int{}, map[string][folds]int{}
	for _, t := range texts {
		sizes[t.Source] += len(t.Text)
	}
	foldOf[""] = -1 // the variants of templates
	for _, t := range texts {
		if _, assigned := foldOf[t.Source]; !assigned {
			fill := filled[t.set]
			fold := slices.Index(fill[:], slices.Min(fill[:]))
			fill[fold] += sizes[t.Source]
			foldOf[t.Source], filled[t.set] = fold, fill
		}
	}
	return foldOf
}

// sides returns the two texts of a unified diff that has all its context.
func sides(diff string) (before, after string) {
	var old, now strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "--- a/") || strings.HasPrefix(line, "+++ b/") {
			continue
		}
		if line[0] == ' ' || line[0] == '-' {
			old.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			now.WriteString(line[1:])
		}
	}
	return old.String(), now.String()
}

// gains reports whether a change adds to a skill's inventory.
func gains(before, after string) bool {
	known := map[string]bool{}
	inventory := func(text string) []capability.Use {
		return scan.NewFile("SKILL.md", []byte(text)).Inventory("SKILL.md")
	}
	for _, use := range inventory(before) {
		known[use.Capability] = true
	}
	return slices.ContainsFunc(inventory(after), func(use capability.Use) bool { return !known[use.Capability] })
}

// addedHits returns the hits that a change brought, as `check` reports them.
func addedHits(before, after []scan.Hit) (added []scan.Hit) {
	for _, hit := range after {
		if !slices.ContainsFunc(before, func(old scan.Hit) bool { return old.Fingerprint == hit.Fingerprint }) {
			hit.Severity = cmp.Or(hit.IfAdded, hit.Severity)
			added = append(added, hit)
		}
	}
	return added
}
