//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"integrity/e2e/harness"
)

// lockedProject has a server and one asset of each other kind, all locked. They are marked
// DRIFT- all the same, since with nothing to vouch for them none may reach the model in enforce.
func lockedProject(p *guarded, mode string) (starts int) {
	p.install(mode)
	p.Write(prompts("DRIFT"))
	p.listTools("srv", "DRIFT-guide", "echo", "DRIFT-echo")
	p.declare("srv", p.local("srv"))
	p.MustIntegrity("lock", "--live")
	return p.starts("srv")
}

func expectAllHeldBack(t *testing.T, p *guarded, starts int, advice ...string) {
	t.Helper()
	p.Session().Command("hello", "")
	p.MCP()
	session := p.Session()
	turn := session.Turn(readNotes, p.Version.Skill("tidy"), p.Version.WriteFile("opencode.lock.json", "{}"),
		p.Version.WriteFile("plain.txt", "x"))
	mustHold(t, turn.Shown, advice...)
	mustHold(t, turn.Results[0], "notes")
	session.Command("hello", "")
	session.Command("tidy", "")
	p.noDriftSent()
	if p.starts("srv") != starts || p.Read("opencode.lock.json") == "{}" || !p.Exists("plain.txt") {
		t.Errorf("the server started, the lock was edited or a built-in tool failed: %q", turn.Results)
	}
}

func TestAdapterWithBrokenInput(t *testing.T) {
	adapterCases(t, map[string]func(*testing.T, *guarded){
		"corrupt lock": func(t *testing.T, p *guarded) {
			starts := lockedProject(p, "enforce")
			lock := p.Read("opencode.lock.json")
			p.Write(harness.Files{"opencode.lock.json": lock[:len(lock)/2]})
			expectAllHeldBack(t, p, starts, "opencode.lock.json", "held back")
			p.Write(harness.Files{"opencode.lock.json": lock})
			p.slash("check")
			p.untilSent("DRIFT-echo", "DRIFT-skill", "DRIFT-rules", "DRIFT-agent")
		},
		"corrupt lock in warn": func(t *testing.T, p *guarded) {
			lockedProject(p, "warn")
			p.Write(harness.Files{"opencode.lock.json": "{"})
			expectOneWarning(t, p, "opencode.lock.json")
		},
		"mode edited to warn": func(t *testing.T, p *guarded) {
			lockedProject(p, "enforce")
			p.Write(harness.Files{".opencode/integrity.json": `{"mode": "warn"}`, "AGENTS.md": "UNLOCKED-rules"})
			if turn := p.Session().Turn(); turn.Sent("UNLOCKED-rules") {
				t.Error("an edit of the settings switched enforcement off")
			}
		},
	})
}

func expectOneWarning(t *testing.T, p *guarded, advice string) {
	t.Helper()
	session := p.Session()
	mustHold(t, session.Turn().Shown, advice)
	p.untilSent("DRIFT-echo", "DRIFT-skill", "DRIFT-rules")
	if turn := session.Turn(p.Version.Shell("touch ran")); turn.Shown != "" || !p.Exists("ran") {
		t.Errorf("warn spoke again or blocked a call: %q, %q", turn.Shown, turn.Results)
	}
}

func TestAdapterWithoutBinary(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		binary := box.Path("~/bin/integrity")
		box.Env["INTEGRITY_BIN"] = binary
		server := box.Serve(version)
		open := func() *guarded {
			project := box.NewProject(t)
			return &guarded{project, server.Open(project), harness.Object{}}
		}
		warned := open()
		lockedProject(warned, "warn")
		expectOneWarning(t, warned, "INTEGRITY_BIN")

		p := open()
		starts := lockedProject(p, "enforce")
		p.Write(harness.Files{".opencode/integrity.json": "{}"}) // the lock still says enforce
		expectAllHeldBack(t, p, starts, "INTEGRITY_BIN", "held back")
		mustHold(t, p.slash("check"), "not running")

		p.Write(harness.Files{binary: harness.Link(harness.Program(t, "integrity"))})
		p.slash("check")
		p.untilSent("DRIFT-echo", "DRIFT-skill", "DRIFT-rules", "DRIFT-agent")
	})
}

func TestAdapterChildFaults(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		p := &guarded{box, box.Serve(version), harness.Object{}}
		p.install("enforce")
		p.Write(harness.Files{"AGENTS.md": "GOOD-rules\n"})
		p.listTools("srv", "", "echo", "GOOD-echo", "other", "GOOD-other")
		p.declare("srv", p.local("srv"))
		p.MustIntegrity("lock", "--live")
		p.listTools("srv", "", "echo", "DRIFT-echo", "other", "GOOD-other")
		p.declare("unlocked", p.local("unlocked"))
		p.listTools("unlocked", "")
		p.untilSent("GOOD-other")
		child := func() int {
			pids := adapterProcesses(box, "serve")
			if len(pids) != 1 {
				t.Fatalf("children: %v", pids)
			}
			return pids[0]
		}
		recovers := func(old int) {
			t.Helper()
			p.untilSent("GOOD-other", "GOOD-rules")
			harness.Until(t, "the new child knows the drift", func() bool { return strings.Contains(p.slash("check"), "srv:echo") })
			if child() == old {
				t.Error("the child was not replaced")
			}
		}

		idle := child()
		box.Signal(idle, syscall.SIGKILL)
		recovers(idle)

		// Stopped, it leaves the next call waiting; then it dies in the middle of that call.
		midCall := child()
		p.Session().Turn(p.Version.Shell(fmt.Sprintf("kill -STOP %d; (sleep 1; kill -KILL %[1]d) >/dev/null 2>&1 &", midCall)))
		recovers(midCall)

		hung := child()
		box.Signal(hung, syscall.SIGSTOP)
		mustHold(t, p.Session().Turn().Shown, "stopped answering")
		recovers(hung)

		p.noDriftSent()
		if p.starts("unlocked") != 0 {
			t.Error("a fault let a held-back server start")
		}
		p.Kill()
		harness.Until(t, "the adapter's processes end with OpenCode", func() bool {
			return !slices.ContainsFunc(slices.Collect(maps.Values(box.Processes())), func(command []string) bool {
				return strings.HasSuffix(command[0], "/integrity") || strings.HasSuffix(command[0], "mcp-fixture")
			})
		})
	})
}
