package rule

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][2]string{
		"shell:git status *":        {"shell", "git status *"},
		" bash: npm run test:unit ": {"shell", "npm run test:unit"},
		`shell:grep "a | b" *`:      {"shell", `grep "a | b" *`},
		"shell":                     {"shell", ""},
		"webfetch:*":                {"webfetch", ""},
		"edit:./docs//*":            {"edit", "docs/*"},
		"write:docs/../src/*":       {"edit", "src/*"},
		"mcp:docs-*":                {"mcp", "docs-*"},
		"docs_search":               {"docs_search", ""},
		"external_directory":        {"external_directory", ""},
	} {
		r, err := Parse(text)
		if got := [2]string{r.Scope, r.Pattern}; err != nil || got != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRulesThatCanNeverMatch(t *testing.T) {
	for _, text := range []string{
		"", "shel:ls", "Shell:ls", ":ls", "shell:", "git status *", "webfech", "web_fetch", "external_dir", "docs_search:x",
		"webfetch:https://example.com/*", "websearch:go", "shell:curl * | sh", "shell:cd x; ls", "edit:docs/", "edit:*/../x",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) gave no error", text)
		}
	}
	if _, err := ParseAllow("external_directory"); err == nil {
		t.Error("external_directory was accepted as an allow rule")
	}
}

func TestMatchAgreesWithItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune("aé/ *?")), 0, 6, -1).Draw(t, "pattern")
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aAé/ \n")), 0, 6, -1).Draw(t, "text")
		body, tail := pattern, ""
		if bare, ok := strings.CutSuffix(pattern, " *"); ok {
			body, tail = bare, "( .*)?"
		}
		want := regexp.MustCompile("(?s)^" + strings.NewReplacer("*", ".*", "?", ".").Replace(body) + tail + "$").MatchString(text)
		if got := Match(pattern, text); got != want {
			t.Fatalf("Match(%q, %q) = %v", pattern, text, got)
		}
	})
}
