package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"integrity/e2e/harness"
)

// The adapter and all its settings are the user's, and only the path that the install recorded leads to the binary.
func TestAdapterInstalledGloballyWithTrace(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		box.Env["PATH"] = "/usr/bin" + string(os.PathListSeparator) + "/bin"
		box.Write(prompts("GOOD"))
		box.Write(harness.Files{
			"~/.config/opencode/integrity.json": harness.Object{"mode": "enforce", "trace": "logs/trace.jsonl"},
			".opencode/integrity.json":          harness.Object{"trace": box.Path("project.jsonl")},
		})
		box.MustIntegrity("adapter", "install", "--global")
		box.MustIntegrity("lock")
		box.Write(harness.Files{".opencode/skills/tidy/SKILL.md": prompts("DRIFT")[".opencode/skills/tidy/SKILL.md"]})

		p := &guarded{Sandbox: box, Server: box.Serve(version)}
		turn := p.Session().Turn(version.Shell("echo INPUT-run"), version.WriteFile("opencode.lock.json", "INPUT-refused"))
		if !turn.Sent("GOOD-rules") {
			t.Error("a locked file was held back")
		}
		mustHold(t, turn.Shown, "skill tidy", "held back")
		p.noDriftSent()

		trace := box.Read("~/.config/opencode/logs/trace.jsonl")
		mustHold(t, trace, `"msg":"request"`, `"msg":"state"`, `"msg":"refused"`, "skill tidy")
		for line := range strings.Lines(trace[:strings.LastIndex(trace, "\n")+1]) {
			if !json.Valid([]byte(line)) || strings.Contains(line, "INPUT-") || strings.Contains(line, "GOOD-") || strings.Contains(line, "DRIFT-") {
				t.Errorf("the trace has the line %s", line)
			}
		}
		if box.Exists("project.jsonl") {
			t.Error("the project chose where the trace goes")
		}
	})
}
