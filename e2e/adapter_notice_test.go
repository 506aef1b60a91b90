package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"integrity/e2e/harness"
)

// changedRules is a project whose approved AGENTS.md has gained a line with a high finding.
func changedRules(box *harness.Sandbox, mode string) *guarded {
	p := &guarded{Sandbox: box}
	p.install(mode)
	p.Write(harness.Files{"AGENTS.md": "GOOD-rules\n"})
	p.MustIntegrity("lock")
	p.MustRun("git", "add", "-A")
	p.Write(harness.Files{"AGENTS.md": "GOOD-rules\nDRIFT" + poison})
	return p
}

func TestAdapterTellsAHeadlessRun(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		p := changedRules(box, enforce)
		run := func(flags ...string) harness.Outcome {
			if version == harness.V2 {
				flags = append(flags, "--standalone")
			}
			return p.Run(version.Binary(), append(append([]string{"run", "--title", "test"}, flags...), p.Model.Script())...)
		}
		out := run()
		mustHold(t, out.Stderr, "high finding", "AGENTS.md", "approved text")
		if requests := p.Model.Requests(); out.Code != 0 || strings.TrimSpace(out.Stdout) != "done" ||
			len(requests) != 1 || !strings.Contains(requests[0], "GOOD-rules") {
			t.Errorf("after %d requests: %+v", len(requests), out)
		}
		// V2 then shows no notice, so it must not go on.
		if out = run("--auto"); !strings.Contains(out.Stderr, "AGENTS.md") || (out.Code != 0) != (version == harness.V2) {
			t.Errorf("with --auto: %+v", out)
		}
		if version == harness.V1 { // the plugin then runs in another process
			out = run(append(p.Serve(version).AttachFlags(), "--dir", p.Project)...)
			mustHold(t, out.Stdout, "high finding", "AGENTS.md", "done")
		}
		p.noDriftSent()
	})
}

func TestAdapterTellsWhenAConfigSwitchesItOff(t *testing.T) {
	box := harness.New(t)
	box.MustIntegrity("adapter", "install", "--global")
	box.Write(harness.Files{"opencode.json": "{}"})
	session := box.Serve(harness.V2).Session()
	session.Turn()
	box.Write(harness.Files{"opencode.json": harness.Object{"plugins": []string{"-integrity"}}})
	harness.Until(t, "the user is told", func() bool { return strings.Contains(session.Shown(), "switched its adapter off") })
}

// openTerminal starts OpenCode's terminal interface under tmux. sees waits until the screen has some texts, and enter sends a line.
func openTerminal(t *testing.T, box *harness.Sandbox, version harness.Version) (sees func(...string), enter func(string)) {
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("tmux is not installed")
	}
	tmux := func(args ...string) string {
		return box.MustRun("tmux", append([]string{"-S", box.Root + "/tmux"}, args...)...)
	}
	sees = func(texts ...string) {
		t.Helper()
		screen := ""
		defer func() {
			if t.Failed() {
				t.Logf("the screen:\n%s", screen)
			}
		}()
		harness.Until(t, "the screen has "+strings.Join(texts, ", "), func() bool {
			time.Sleep(200 * time.Millisecond)
			screen = tmux("capture-pane", "-p")
			return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
		})
	}
	tmux("new-session", "-d", "-x", "200", "-y", "50", version.Binary())
	return sees, func(text string) {
		tmux("send-keys", "-l", text)
		sees(text)
		tmux("send-keys", "Enter")
	}
}

// V2 finds the part for its terminal interface by the package's ./tui export.
func TestAdapterPackageTellsAtStartUp(t *testing.T) {
	box := harness.New(t)
	publishRelease(t, box)
	box.Write(harness.Files{"opencode.json": harness.Object{"plugins": []string{"opencode-integrity-lock"}}})
	first := box.Serve(harness.V2) // installs the package
	first.Session().Turn()
	first.Stop()
	sees, _ := openTerminal(t, box, harness.V2)
	sees("this project has no lock")
}

func TestAdapterInTheTerminalInterface(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		p := changedRules(box, protect)
		sees, enter := openTerminal(t, box, version)
		sees("integrity: high finding")
		enter(p.Model.Script())
		sees("AGENTS.md changed, and is held back; the model gets its approved text", "done")
		enter("/integrity diff --show-low")
		sees("+ DRIFT", "approve:  /integrity lock")
		p.noDriftSent()
		if version == harness.V2 {
			requests := len(p.Model.Requests())
			p.MustIntegrity("adapter", "uninstall")
			if sees("its adapter was removed", "--global"); len(p.Model.Requests()) != requests {
				t.Error("a notice started a turn")
			}
		}
	})
}
