package sarif

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/audit/review"
	"integrity/scan"
)

func TestLogStaysWithinGitHubsLimits(t *testing.T) {
	entries := make([]entry, 30_000)
	for i := range entries {
		entries[i] = entry{Location: review.Location{Path: "a:b.md", Line: i + 1}, rule: "skill-removed", severity: scan.Low, message: "removed"}
	}
	last := &entries[len(entries)-1]
	last.rule, last.severity, last.message = "skill-changed", scan.High, strings.Repeat("é", 100_000)
	var log strings.Builder
	if err := (Writer{Out: &log}).write(entries, invocation(nil)); err != nil {
		t.Fatal(err)
	}
	results := gjson.Get(log.String(), "runs.0.results").Array()
	if len(results) != 5000 || results[4999].Get("message.text").Str != "25001 more results are left out; `--json` lists them all" {
		t.Errorf("%d results, ending in %s", len(results), results[len(results)-1])
	}
	if first := results[0]; first.Get("level").Str != "error" || len([]rune(first.Get("message.text").Str)) > 1024 {
		t.Errorf("the first result is %.200s", first)
	}
	if uri := results[0].Get("locations.0.physicalLocation.artifactLocation.uri").Str; uri != "./a:b.md" {
		t.Errorf("%s would be read as a scheme", uri)
	}
	fingerprints := map[string]bool{}
	for _, result := range results {
		fingerprints[result.Get("partialFingerprints").Raw] = true
	}
	if len(fingerprints) != len(results) {
		t.Errorf("only %d fingerprints", len(fingerprints))
	}
}

func TestRuleIDsAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, rule := range rules() {
		if seen[rule.ID] {
			t.Errorf("%s is there twice", rule.ID)
		}
		seen[rule.ID] = true
	}
}
