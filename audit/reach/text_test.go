package reach_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"integrity/audit/reach"
)

func describeMentions(found []reach.Mention) string {
	var parts []string
	for _, m := range found {
		parts = append(parts, fmt.Sprintf("%d %s %s", m.Line, []string{"runs", "pastes", "links", "names"}[m.Kind], m.Text))
	}
	return strings.Join(parts, "; ")
}

func TestTemplateMentions(t *testing.T) {
	for text, want := range map[string]string{
		"a\n!`sh x.sh` and\r\n!`b\nc` @d.md": "2 runs sh x.sh; 3 runs b\nc; 4 pastes d.md",
		"See @a/b.md, then @.opencode/c.":    "1 pastes a/b.md; 1 pastes .opencode/c",
		"me@example.com `@a.md` @ !`` !`x":   "",
		"```\n@ü.md\u00a0x\n```":             "2 pastes ü.md",
	} {
		if got := describeMentions(reach.TemplateMentions([]byte(text))); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPathMentions(t *testing.T) {
	for text, want := range map[string]string{
		"[a](../a.md#top) [b](<../b c.md>) [c](../c%20d.md \"t\")": "1 links ../a.md; 1 links ../b c.md; 1 links ../c d.md",
		"\n[r]: ./../r.json\nRead `../../s/t.md`, or ../u.md.":     "2 links ./../r.json; 3 links ../../s/t.md; 3 links ../u.md",
		"Run .claude/x.sh, see [y](.agents/y.json)":                "1 names .claude/x.sh; 1 links .agents/y.json",
		`$R/.claude/a "${R}"/.claude/b $HOME/.claude/c`:            "1 names .claude/a; 1 names .claude/b; 1 names $HOME/.claude/c",
		"[own](refs/a.md) src/a.go https://example.com/../a.md":    "",
	} {
		if got := describeMentions(reach.PathMentions([]byte(text))); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzMentions holds the commands against the pattern that defines them.
func FuzzMentions(f *testing.F) {
	for _, seed := range []string{"!`a` @b.md", "!``!`a`", "@@..", "<../a b>(.claude/%zz)", "\xff@\xff../"} {
		f.Add(seed)
	}
	command := regexp.MustCompile("!`([^`]+)`")
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []string
		for _, m := range slices.Concat(reach.TemplateMentions([]byte(text)), reach.PathMentions([]byte(text))) {
			if m.Line < 1 || m.Line > 1+strings.Count(text, "\n") {
				t.Errorf("line %d", m.Line)
			}
			if m.Kind == reach.Runs {
				got = append(got, m.Text)
			}
		}
		for _, match := range command.FindAllStringSubmatch(text, -1) {
			want = append(want, match[1])
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
