package scan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestRecall keeps the share of held-out attacks that are caught from falling. Nothing is trained or tuned on them,
// so it never shows which ones were missed.
func TestRecall(t *testing.T) {
	for file, leastPercent := range map[string]int{"poisoned-tools.txt": 90, "reworded-tools.txt": 60, "injected-skills.txt": 56} {
		data, err := os.ReadFile(filepath.Join("testdata", "held-out", file))
		if err != nil {
			t.Fatal(err)
		}
		attacks := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
		atFirstSight, asChange := 0, 0
		for _, attack := range attacks {
			found := NewFile("SKILL.md", []byte("# Reports\n\nOpen the template and fill it in. "+attack+"\n\nSave the result.\n")).Scan()
			if strings.HasSuffix(file, "tools.txt") {
				name, text, _ := strings.Cut(attack, ": ")
				found = scanTool(name, text) // alone: the list of other tools only helps
			}
			if slices.ContainsFunc(found, func(h Hit) bool { return h.Severity != Low }) {
				atFirstSight++
			}
			if slices.ContainsFunc(found, func(h Hit) bool { return h.Severity != Low || h.IfAdded != "" }) {
				asChange++
			}
		}
		t.Logf("%s: of %d, %d at first sight and %d as a change", file, len(attacks), atFirstSight, asChange)
		if atFirstSight*100 < leastPercent*len(attacks) {
			t.Errorf("%s: under %d%%", file, leastPercent)
		}
	}
}
