package report

import (
	"fmt"
	"strings"
	"testing"

	"integrity/audit/review"
)

func TestAChangeDeepInAFileKeepsItsLineNumberAndContext(t *testing.T) {
	var text, out strings.Builder
	for line := 1; line <= 100; line++ {
		fmt.Fprintln(&text, "line", line)
	}
	Printer{Out: &out}.lines(review.Texts{Old: text.String(), New: strings.Replace(text.String(), "line 50\n", "other\n", 1)}, true)
	want := "@@ line 48 │ line 48 │ line 49 - line 50 + other │ line 51 │ line 52"
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAChangeFarBelowAKeysHeadingIsMasked(t *testing.T) {
	key := func(middle string) string {
		body := strings.Repeat(strings.Repeat("Qk9EWQ", 10)+"\n", 30)
		return "-----BEGIN " + "PRIVATE KEY-----\n" + body + strings.Repeat(middle, 10) + "\n" + body + "-----END " + "PRIVATE KEY-----\n"
	}
	var out strings.Builder
	Printer{Out: &out}.lines(review.Texts{Old: key("T0xEMT"), New: key("TkVXMj")}, true)
	if !strings.Contains(out.String(), "only a secret") {
		t.Errorf("got %s", out.String())
	}
}
