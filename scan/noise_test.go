package scan

import (
	"flag"
	"os"
	"testing"

	"github.com/tidwall/gjson"
)

var (
	honestTools  = flag.String("tools", "", "JSON lines of {server, name, description}, to measure noise on")
	honestSkills = flag.String("skills", "", "JSON lines of {name, text}, to measure noise on")
)

func readLines(t testing.TB, path string) (lines []gjson.Result) {
	if path == "" {
		t.Skip("needs a corpus: see docs/scanner.md")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	gjson.ForEachLine(string(data), func(line gjson.Result) bool {
		lines = append(lines, line)
		return true
	})
	return lines
}

func checkNoise(t *testing.T, flagged, total int, mostPercent float64) {
	percent := 100 * float64(flagged) / float64(total)
	t.Logf("flagged %d of %d (%.2f%%)", flagged, total, percent)
	if percent > mostPercent {
		t.Errorf("more than %v%% flagged", mostPercent)
	}
}

func TestNoiseOnTools(t *testing.T) {
	lines, servers := readLines(t, *honestTools), map[string][]gjson.Result{}
	for _, line := range lines {
		server := line.Get("server").Str
		servers[server] = append(servers[server], gjson.Parse(line.Get("{name,description,inputSchema}").Raw))
	}
	flagged := map[string]bool{}
	for server, tools := range servers {
		for _, hit := range Tools(tools) {
			if hit.Severity != Low {
				flagged[server+":"+hit.Tool] = true
				t.Logf("%s %s: %s", hit.Rule, hit.Tool, hit.Excerpt)
			}
		}
	}
	checkNoise(t, len(flagged), len(lines), 1)
}

func TestNoiseOnSkills(t *testing.T) {
	lines, flagged := readLines(t, *honestSkills), map[int]bool{}
	for i, line := range lines {
		for _, hit := range File("SKILL.md", []byte(line.Get("text").Str)) {
			if hit.Severity != Low {
				flagged[i] = true
				t.Logf("%s %s:%d: %s", hit.Rule, line.Get("name").Str, hit.Line, hit.Excerpt)
			}
		}
	}
	checkNoise(t, len(flagged), len(lines), 3)
}

func BenchmarkSkills(b *testing.B) {
	var texts [][]byte
	size := 0
	for _, line := range readLines(b, *honestSkills) {
		texts = append(texts, []byte(line.Get("text").Str))
		size += len(texts[len(texts)-1])
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, text := range texts {
			File("SKILL.md", text)
		}
	}
}
