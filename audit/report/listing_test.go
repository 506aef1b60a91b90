package report

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Dropping the additions from a word diff gives the old text back, and dropping the removals the new.
func TestWordDiffLosesNothing(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "bc", "é", " ", ",", "[-",
		"-]", "{+", "+}", "[", "-", "]", "{", "+", "}"}), 0, 14),
		func(parts []string) string { return "<" + strings.Join(parts, "") + ">" })
	marked := regexp.MustCompile(`\[-(.+?)-\]|\{\+(.+?)\+\}`)
	for seed := range 2000 {
		before, after := text.Example(2*seed), text.Example(2*seed+1)
		diff := Printer{}.wordDiff(before, after)
		for group, want := range map[string]string{"${1}": before, "${2}": after} {
			if got := strings.ReplaceAll(marked.ReplaceAllString(diff, group), `\`, ""); got != want && !strings.Contains(diff, "…") {
				t.Fatalf("%s reads as %s", diff, got)
			}
		}
	}
}
