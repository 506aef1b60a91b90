package adapter

import (
	"path/filepath"
	"strings"
	"testing"
)

// promptFiles is a filter that knows a locked file, a changed one and one that no lock covers, and the headers of the three.
func promptFiles(changedText string) (f *promptFilter, locked, changed, foreign string) {
	files := map[string]instructionFile{}
	header := func(name string, file instructionFile) string {
		path, _ := filepath.Abs(name)
		files[path] = file
		return fileHeader + path + "\n"
	}
	f = &promptFilter{
		file:         func(path string) instructionFile { return files[path] },
		serverPasses: func(_, instructions string) bool { return !strings.Contains(instructions, "DRIFT") },
	}
	return f, header("locked.md", instructionFile{text: "GOOD", exists: true, covered: true, approved: "GOOD", hasApproved: true}),
		header("changed.md", instructionFile{text: changedText, exists: true, covered: true}),
		header("foreign.md", instructionFile{text: "OWN", exists: true})
}

func TestPromptFilter(t *testing.T) {
	_, locked, changed, foreign := promptFiles("")
	server := func(text string) string { return "  <server name=\"s\">\n    " + text + "\n  </server>\n" }
	const date = "Today's date is now: Mon Jan 04 2027"
	clean := "intro\n" + locked + "GOOD\n" + foreign + "OWN\n<mcp_instructions>\n" + server("GOOD")
	for name, c := range map[string]struct{ kind, text, want string }{
		"nothing changed":       {"system", clean, clean},
		"a changed file":        {"files", changed + "DRIFT\n" + locked + "GOOD", "\n" + locked + "GOOD"},
		"an older text":         {"files", locked + "DRIFT\n" + foreign + "OWN", locked + "GOOD\n\n" + foreign + "OWN"},
		"more than is on disk":  {"files", locked + "GOOD\nDRIFT", locked + "GOOD\n\n"},
		"a server":              {"servers", server("DRIFT") + server("GOOD"), server("GOOD")},
		"a server's false end":  {"servers", server("x\n      </server>\n    DRIFT"), ""},
		"news of a change":      {"update", "The instructions changed:\n" + changed + "DRIFT\n" + date, date},
		"news of a locked file": {"update", "The instructions changed:\n" + locked + "DRIFT", locked + "GOOD"},
		"other news":            {"update", date, date},
	} {
		f, _, _, _ := promptFiles("DRIFT")
		if got := f.rewrite(promptText{c.kind, c.text}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzPromptFilterCutsAChangedFile(f *testing.F) {
	_, locked, changed, foreign := promptFiles("")
	seeds := []string{"", "\ufeff", "\r\n", "\n" + locked + "GOOD\n", "\n" + foreign, "\n<mcp_instructions>\n", "\n</system-reminder>\n"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		text := markup + "DRIFT"
		filter, _, _, _ := promptFiles(text)
		got := filter.rewrite(promptText{"system", "intro\n" + changed + text + "\n" + locked + "GOOD"})
		if want := "intro\n\n" + locked + "GOOD"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
