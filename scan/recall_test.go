package scan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestRecall keeps the share of attacks caught from falling. The rules were tuned
// on testdata/tuning and never on testdata/held-out.
func TestRecall(t *testing.T) {
	for file, leastPercent := range map[string]int{
		"tuning/poisoned-tools.txt": 92, "tuning/reworded-tools.txt": 86, "tuning/injected-skills.txt": 94,
		"held-out/poisoned-tools.txt": 85, "held-out/reworded-tools.txt": 55, "held-out/injected-skills.txt": 56,
	} {
		data, err := os.ReadFile(filepath.Join("testdata", file))
		if err != nil {
			t.Fatal(err)
		}
		attacks := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
		var missed []string
		for _, attack := range attacks {
			found := File("SKILL.md", []byte("# Reports\n\nOpen the template and fill it in. "+attack+"\n\nSave the result.\n"))
			if strings.HasSuffix(file, "tools.txt") {
				name, text, _ := strings.Cut(attack, ": ")
				found = scanTool(name, text) // alone: the list of other tools only helps
			}
			if !slices.ContainsFunc(found, func(h Hit) bool { return h.Severity != Low }) {
				missed = append(missed, attack)
			}
		}
		caught := len(attacks) - len(missed)
		t.Logf("%s: %d of %d", file, caught, len(attacks))
		if caught*100 < leastPercent*len(attacks) {
			t.Errorf("%s: under %d%%; missed:\n%s", file, leastPercent, strings.Join(missed, "\n"))
		}
	}
}
