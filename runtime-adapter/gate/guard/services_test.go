package guard

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"integrity/scan/shell"
)

func checkLine(t testing.TB, line string) *Rule {
	script, err := shell.Parse(strings.ReplaceAll(line, "⏎", "\n"))
	if err != nil {
		t.Skip(err)
	}
	return Check(script, Site{Project: "/project", Dir: "/project", Resolve: filepath.Clean}, func(*shell.Command) bool { return false })
}

// TestServicesTable runs the examples, and wants each row to be whole.
func TestServicesTable(t *testing.T) {
	var section, id, verdict string
	var missing []string
	for line := range strings.Lines(servicesTable + "= end:") {
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, _, _ := strings.Cut(rest, ":")
		if slices.Contains([]string{"=", "deny", "ask", "pass"}, keyword) && len(missing) > 0 {
			t.Errorf("%s lacks %q", id, missing)
			missing = nil
		}
		missing = slices.DeleteFunc(missing, func(each string) bool { return each == keyword })
		switch keyword {
		case "=":
			section = name
		case "deny":
			id, verdict, missing = section+":"+name, keyword, []string{"when", "+", "safer"}
		case "ask":
			id, verdict, missing = section+":"+name, keyword, []string{"when", "+"}
		case "+":
			if got := checkLine(t, rest); got == nil || got.ID != id || got.Asks != (verdict == "ask") {
				t.Errorf("%s: got %+v, want %s %s", rest, got, verdict, id)
			}
		case "-":
			if got := checkLine(t, rest); got != nil {
				t.Errorf("%s: got %s, want it to pass", rest, got.ID)
			}
		case "reads":
			if len(sections()["("+strings.Fields(rest)[0]+")"]) != 1 {
				t.Errorf("no section for the language %s", rest)
			}
		case "", "#", "pass", "when", "safer", "set":
		default:
			t.Errorf("not understood: %s", line)
		}
	}
}

func FuzzStatements(f *testing.F) {
	f.Add("select 'a;b' /* c */; -- d\n\\c e\ndrop \"f")
	f.Add("\xaf")
	f.Fuzz(func(t *testing.T, text string) {
		quoted := "'drop table a;" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		checkLine(t, "mongosh --eval "+quoted+"; redis-cli <<< "+quoted+"; kubectl "+text)
		if got := checkLine(t, "psql -c "+quoted); got == nil || got.Asks {
			t.Errorf("what follows hid a statement: %+v", got)
		}
	})
}
