package scan

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func rulesPage() string {
	var page strings.Builder
	page.WriteString("# Rules\n\nGenerated from the rules in `scan` by `go test ./scan -run TestRulesPage -update`. " +
		"The tests run every example; all are model-labelled.\n[The scanner](scanner.md) says where the rules apply and how accurate " +
		"they are. A hit can be [demoted](scanner.md#how-text-is-judged).\n\n" +
		"| Rule | Severity | Finds |\n|---|---|---|\n")
	for _, rule := range Rules() {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, strings.ReplaceAll(rule.Title, "_", `\_`))
	}
	padding := regexp.MustCompile(` {20,}`)
	for _, rule := range Rules() {
		fmt.Fprintf(&page, "\n## %s\n\n**%s**: %s. %s\n\n%s\n", rule.ID, rule.Severity, strings.ReplaceAll(rule.Title, "_", `\_`),
			rule.Why, rule.Fix)
		if len(rule.Flags) == 0 {
			continue
		}
		page.WriteString("\n```text\n")
		for i, example := range append(rule.Flags, rule.Passes...) {
			verdict := "flags "
			if i >= len(rule.Flags) {
				verdict = "passes"
			}
			text := strings.ReplaceAll(strconv.QuoteToASCII(example.Text), `\"`, `"`)
			fmt.Fprintf(&page, "%s  %s: %s\n", verdict, example.In, padding.ReplaceAllString(text[1:len(text)-1], "[many spaces]"))
		}
		page.WriteString("```\n")
	}
	return page.String()
}

func TestRulesPage(t *testing.T) {
	const path = "../docs/rules.md"
	if *update {
		if err := os.WriteFile(path, []byte(rulesPage()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil || strings.ReplaceAll(string(page), "\r\n", "\n") != rulesPage() {
		t.Errorf("docs/rules.md is out of date (%v): run go test ./scan -run TestRulesPage -update", err)
	}
}
