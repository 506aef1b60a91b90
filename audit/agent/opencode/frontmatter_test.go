package opencode

import (
	"strings"
	"testing"
)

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

// Neither the way that an editor saves a document nor its body may change its name.
func FuzzFrontmatterName(f *testing.F) {
	f.Add("name: a\ndescription: b: c\nx: &y [*y]")
	f.Add("name: a")
	f.Add("name: [a")
	f.Fuzz(func(t *testing.T, header string) {
		document := "---\n" + header + "\n---\n"
		want, wantOK := frontmatterName(document)
		for _, variant := range []string{"\ufeff" + document, strings.ReplaceAll(document, "\n", "\r\n"), document + "name: body\n---\n"} {
			if got, ok := frontmatterName(variant); got != want || ok != wantOK {
				t.Fatalf("%q gives %q, %t, but %q gives %q, %t", document, want, wantOK, variant, got, ok)
			}
		}
	})
}
