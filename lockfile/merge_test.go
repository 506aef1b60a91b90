package lockfile

import (
	"strings"
	"testing"
)

func TestSides(t *testing.T) {
	// The ancestor's section holds the longer markers of an earlier merge, and only one side needs the comma after 1.
	const conflict = "[\n1,\n<<<<<<< HEAD\n||||||| base\n<<<<<<<<< a\n7\n=========\n8\n>>>>>>>>> b\n=======\n2\n>>>>>>> other\n]\n"
	for _, text := range []string{conflict, "\ufeff" + strings.ReplaceAll(conflict, "\n", "\r\n")} {
		if ours, theirs := Sides(text); ours != "[\n1\n]\n" || theirs != "[\n1,\n2\n]\n" {
			t.Errorf("got %q and %q", ours, theirs)
		}
	}
}

func FuzzSides(f *testing.F) {
	f.Add("{\n<<<<<<< a\n\"a\": 1\n=======\n,\n>>>>>>> b\n}")
	f.Fuzz(func(t *testing.T, text string) {
		if ours, theirs := Sides(text); !strings.Contains(text, "<") && ours != theirs {
			t.Errorf("%q has no conflict, but two sides", text)
		}
	})
}

func TestMergeKeepsWhatNoFileShows(t *testing.T) {
	key := Key{MCP, "docs"}
	server := func(tool string, differs bool) Side {
		captured := &Capture{Tools: []Descriptor{{Name: tool, Hosts: []Host{HostV2}}}}
		captured.Tools[0].Digest, _, _ = captured.Tools[0].Digests()
		asset := &Asset{Key: key, Captured: captured, Accepted: []Accepted{{Rule: tool}}}
		return Side{New([]*Asset{asset}), map[Key]bool{key: differs}}
	}
	for name, c := range map[string]struct {
		ancestor     *Lock
		ours, theirs Side
		want         string
		undecided    int
	}{
		"ours matches":        {nil, server("a", false), server("b", true), "a", 0},
		"theirs matches":      {nil, server("a", true), server("b", false), "b", 0},
		"only theirs changed": {server("a", false).Lock, server("a", false), server("b", false), "b", 0},
		"both changed":        {nil, server("a", false), server("b", false), "ab", 1},
	} {
		merged, undecided := Merge(c.ancestor, c.ours, c.theirs)
		var tools, accepted string
		for _, tool := range merged.Find(key).Captured.Tools {
			tools += tool.Name
		}
		for _, entry := range merged.Find(key).Accepted {
			accepted += entry.Rule
		}
		if tools != c.want || accepted != c.want || len(undecided) != c.undecided {
			t.Errorf("%s: tools %q, accepted %q, undecided %v", name, tools, accepted, undecided)
		}
	}
}
