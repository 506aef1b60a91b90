package policygen

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

var skillsOnly = []string{"skill.use"}

func allowed(names ...string) (statements []Statement) {
	for _, name := range names {
		statements = append(statements, Statement{"skill.use", name, allow})
	}
	return statements
}

func TestOursFollowTheUsersBlanketDenial(t *testing.T) {
	was := `{"policies": [{"action": "skill.use", "resource": "*", "effect": "deny"}, {"action": "skill.use", "resource": ` +
		`"b", "effect": "deny"}]}`
	_, _, after, err := rewrite([]byte(was), allowed("a", "b"), skillsOnly)
	want := slices.Concat([]Statement{{"skill.use", "*", deny}}, allowed("a", "b"), []Statement{{"skill.use", "b", deny}})
	if err != nil || !slices.Equal(after, want) {
		t.Errorf("got %v, %v", after, err)
	}
}

func TestRewriteRefusesWhatItWouldBreak(t *testing.T) {
	for _, was := range []string{`{"policies": {}}`, `{"policies": {env:X}}`, `{"__proto__": {"policies": []}}`, `[]`, `{`} {
		if _, _, _, err := rewrite([]byte(was), allowed("a"), skillsOnly); err == nil {
			t.Errorf("%s was rewritten", was)
		}
	}
}

// However a config is laid out, it keeps its comments and its own statements, and stays plain JSON if it was.
func TestRewriteKeepsTheRest(t *testing.T) {
	const own, stale = `{"action":"skill.use","resource":"*","effect":"deny"}`,
		`{"action":"skill.use","resource":"stale","effect":"allow","generatedBy":"integrity"}`
	rapid.Check(t, func(t *rapid.T) {
		gaps := rapid.SampledFrom([][]string{{"", " ", "\n  "}, {"", "\r\n\t", " // c,]\r\n", "/*c,*/"},
			{"\n", "//c\n", " /*c\n*/ ", "//c\r"}}).Draw(t, "gaps")
		gap := func() string { return rapid.SampledFrom(gaps).Draw(t, "gap") }
		list := func(items []string) (text string) {
			for i, item := range items {
				if text += gap() + item + gap(); i < len(items)-1 || rapid.IntRange(0, 3).Draw(t, "trailing") == 0 {
					text += ","
				}
			}
			return text + gap()
		}
		members := rapid.SliceOfN(rapid.SampledFrom([]string{`"a":1`, `"b":{"c":[]}`}), 0, 2).Draw(t, "members")
		items := rapid.SliceOfN(rapid.SampledFrom([]string{own, stale}), 0, 4).Draw(t, "items")
		if len(items) > 0 || rapid.Bool().Draw(t, "has key") {
			members = slices.Insert(members, rapid.IntRange(0, len(members)).Draw(t, "at"), `"policies":[`+list(items)+`]`)
		}
		was := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "start") + gap() + "{" + list(members) + "}"
		wanted := allowed("a", `b"`)[:rapid.IntRange(0, 2).Draw(t, "wanted")]

		text, _, after, err := rewrite([]byte(was), wanted, skillsOnly)
		if err != nil {
			t.Fatalf("%q: %v", was, err)
		}
		for _, kept := range []string{own, "// c", "//c", "/*c", "\ufeff", `"a":1`} {
			if strings.Count(string(text), kept) != strings.Count(was, kept) {
				t.Fatalf("%q lost %q: %q", was, kept, text)
			}
		}
		if ours := slices.DeleteFunc(after, func(s Statement) bool { return s.Effect == deny }); !slices.Equal(ours, wanted) {
			t.Fatalf("%q has %v", text, ours)
		}
		if json.Valid([]byte(was)) && !json.Valid(text) {
			t.Fatalf("%q is no longer JSON: %q", was, text)
		}
		if again, _, _, err := rewrite(text, wanted, skillsOnly); err != nil || string(again) != string(text) {
			t.Fatalf("%q became %q: %v", text, again, err)
		}
	})
}
