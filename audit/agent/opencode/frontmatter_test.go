package opencode

import "testing"

func TestFrontmatterName(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: a\n---\nname: b":                        "a",
		"\ufeff---\r\nname: a\r\n---\r\n":                   "a",
		"---\nname: \"a b\"\ndescription: use: often\n---":  "a b",
		"---\nname: a # note\nlist:\n  - 1\n---":            "a",
		"---json\n{\"name\": \"a\"}\n---":                   "a",
		"---js\n{name: run()}\n---":                         "",
		"\n---\nname: a\n---":                               "",
		"no frontmatter":                                    "",
		"":                                                  "",
		"---\nname: [a\n---":                                "broken",
		"---\nname: a\ndescription: \"never closed\n---\nx": "broken",
	} {
		got, ok := frontmatterName(text)
		if !ok {
			got = "broken"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzFrontmatterName(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\nx: &y [*y]\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if name, ok := frontmatterName(text); !ok && name != "" {
			t.Fatalf("a name, %q, from broken frontmatter", name)
		}
	})
}
