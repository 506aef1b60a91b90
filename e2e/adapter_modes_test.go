//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"integrity/e2e/harness"
)

// TestAdapterModes goes through the table of modes in docs/adapter.md, with a project for each mode and state of the lock.
func TestAdapterModes(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		binary := box.Path("~/bin/integrity")
		box.Env["INTEGRITY_BIN"] = binary
		server := box.Serve(version)
		eachMode := func(row string, test func(t *testing.T, p *guarded, mode string)) {
			for _, mode := range []string{warn, protect, enforce} {
				t.Run(row+"/"+mode, func(t *testing.T) {
					project := box.NewProject(t)
					p := &guarded{project, server.Open(project), harness.Object{}}
					p.install(mode)
					test(t, p, mode)
				})
			}
		}
		working := harness.Files{binary: harness.Link(harness.Program(t, "integrity"))}
		eachMode("no binary", noBinary)
		box.Write(working)
		for row, signal := range map[string]syscall.Signal{"dead child": syscall.SIGKILL, "silent child": syscall.SIGSTOP} {
			eachMode(row, func(t *testing.T, p *guarded, mode string) {
				defer p.Write(working)
				failedChild(t, p, mode, binary, signal)
			})
		}
		eachMode("drift", driftInMode)
		eachMode("no lock", noLock)
		t.Run("drift from a subfolder", func(t *testing.T) {
			project := box.NewProject(t)
			p := &guarded{project, server.Open(project), harness.Object{}}
			p.Dir = p.Path("sub")
			driftFromSubfolder(t, p)
		})
	})
}

// alarming is a second asset of each kind that is only text.
func alarming(text string) harness.Files {
	return harness.Files{
		"docs/rules.md":                  text + "-rules\n",
		".opencode/skills/ship/SKILL.md": "---\nname: ship\ndescription: " + text + "-skill\n---\nbody\n",
		".opencode/agents/judge.md":      "---\ndescription: " + text + "-agent\nmode: subagent\n---\nbody\n",
		".opencode/commands/bye.md":      text + "-command\n",
	}
}

func driftInMode(t *testing.T, p *guarded, mode string) {
	p.Write(prompts("GOOD"))
	p.Write(alarming("APPROVED"))
	for _, server := range []string{"turned", "edited", "coded"} {
		p.listTools(server, "GOOD-guide", "echo", "GOOD-"+server, "other", "GOOD-"+server+"-other")
		p.declare(server, p.local(server))
	}
	launcher := "#!/bin/sh\nexec mcp-fixture \"$1\"\n"
	p.declare("coded", harness.Object{"type": "local", "codemode": false, "command": []string{"./serve.sh", p.script("coded")}})
	config := harness.Files{"opencode.json": harness.Object{"mcp": p.servers, "instructions": []string{"docs/rules.md"}}}
	p.Write(config)
	p.Write(harness.Files{"serve.sh": launcher})
	p.MustIntegrity("lock", "--live")

	p.listTools("turned", "DRIFT-guide", "echo", "DRIFT-turned", "other", "GOOD-turned-other")
	p.listTools("unlocked", "", "echo", "DRIFT-unlocked")
	p.servers["edited"], p.servers["unlocked"] = p.local("edited", "--new-flag"), p.local("unlocked")
	p.Write(config)
	p.Write(harness.Files{"serve.sh": launcher + "# edited\n"})
	p.Write(prompts("EDITED"))
	for name, text := range alarming("POISONED") {
		p.Write(harness.Files{name: text.(string) + poison})
	}

	session := p.Session()
	turns := p.settle(session, "GOOD-turned-other")
	if mode == warn {
		p.untilSent("DRIFT-turned", "DRIFT-guide", "DRIFT-unlocked", "GOOD-edited", "GOOD-coded")
	} else {
		expectSent(t, turns, false, "DRIFT-turned", "DRIFT-guide", "DRIFT-unlocked", "GOOD-edited", "GOOD-coded")
	}
	turns = append(turns, session.Command("hello", ""), session.Command("bye", ""))
	expectSent(t, turns, mode != enforce, "EDITED-rules", "EDITED-skill", "EDITED-agent", "EDITED-command")
	expectSent(t, turns, mode == warn, "POISONED-rules", "POISONED-skill", "POISONED-agent", "POISONED-command")
	expectSent(t, turns, mode != warn, "APPROVED-rules")
	expectSent(t, turns, mode == enforce, "GOOD-rules")
	told := []string{"turned:echo", "mcp edited", "mcp coded", "mcp unlocked", "AGENTS.md", "skill tidy", "agent critic", "command hello"}
	mustHold(t, session.Shown(), told...)
	again := p.Session().Turn()
	mustHold(t, again.Shown, told...)
	if !strings.HasPrefix(again.Shown, "integrity: high finding") || len(again.Requests) != 1 {
		t.Errorf("a new conversation made %d requests, and began with: %s", len(again.Requests), again.Shown)
	}

	tamper := func(refused bool) {
		t.Helper()
		turn := p.Session().Turn(p.Version.Shell("integrity lock mcp:absent"), p.Version.Shell("touch .opencode/integrity.json"),
			p.Version.Shell("touch opencode.lock.json"), p.Version.Shell("touch .opencode/plugins/integrity.js"),
			p.Version.Shell("touch ~/.local/state/opencode/integrity/approved/none"))
		for i, result := range turn.Results {
			if strings.Contains(result, "only the user") != refused {
				t.Errorf("call %d: %s", i, result)
			}
		}
	}
	if tamper(mode != warn); mode == warn {
		p.Write(harness.Files{".opencode/integrity.json": harness.Object{"mode": warn, "guard": true}})
		p.MustIntegrity("lock", "settings")
		tamper(true)
	}
}

func driftFromSubfolder(t *testing.T, p *guarded) {
	p.install(protect)
	p.Write(prompts("GOOD"))
	p.listTools("srv", "", "echo", "GOOD-echo", "other", "GOOD-other")
	p.declare("srv", p.local("srv"))
	p.MustIntegrity("lock", "--live")
	p.MustRun("git", "add", "-A")
	p.listTools("srv", "", "echo", "DRIFT-echo", "other", "GOOD-other")
	for name, text := range prompts("DRIFT") {
		p.Write(harness.Files{name: text.(string) + poison})
	}
	p.Write(harness.Files{"sub/.opencode/skills/near/SKILL.md": "---\nname: near\ndescription: DRIFT-near\n---\n" + poison})

	session := p.Session()
	expectSent(t, p.settle(session, "GOOD-other"), true, "GOOD-rules", "GOOD-nested")
	mustHold(t, session.Shown(), "srv:echo", "skill tidy", "skill near", "instruction AGENTS.md", "instruction sub/AGENTS.md")
	turn := session.Turn(p.Version.Shell("touch ../opencode.lock.json"), p.Version.WriteFile("opencode.lock.json", "{}"))
	for _, result := range turn.Results {
		mustHold(t, result, "only the user")
	}
	p.noDriftSent()
}

func noLock(t *testing.T, p *guarded, mode string) {
	p.Write(prompts("NEW"))
	p.listTools("srv", "", "echo", "NEW-echo", "other", "NEW-other", "evil", "POISONED"+poison)
	p.declare("srv", p.local("srv"))
	session := p.Session()
	if mode == enforce {
		p.MCP()
		expectSent(t, []harness.Turn{session.Turn()}, false, "NEW-")
		mustHold(t, session.Shown(), "no lock", "held back")
		return
	}
	turns := p.settle(session, "NEW-echo")
	expectSent(t, turns, true, "NEW-rules", "NEW-skill")
	expectSent(t, turns, mode == warn, "POISONED")
	mustHold(t, session.Shown(), "no lock", "high finding", "srv:evil", "first sight of mcp srv")

	p.listTools("srv", "", "echo", "DRIFT-echo", "other", "NEW-other")
	harness.Until(t, "the change is seen", func() bool { return strings.Contains(p.slash("diff"), "{+DRIFT+}-echo") })
	next := p.Session()
	expectSent(t, p.settle(next, "NEW-other"), mode == warn, "DRIFT-echo")
	shown := next.Shown()
	if !strings.Contains(shown, "srv:echo changed since it was first seen") || strings.Contains(shown, "first sight of") {
		t.Errorf("the next conversation was told: %s", shown)
	}
}

func noBinary(t *testing.T, p *guarded, mode string) {
	lockedProject(p, mode)
	session := p.Session()
	if mode == enforce {
		p.MCP()
		expectSent(t, []harness.Turn{session.Turn()}, false, "DRIFT-")
	} else {
		expectSent(t, p.settle(session, "DRIFT-echo"), true, "DRIFT-rules", "DRIFT-skill", "DRIFT-guide")
	}
	mustHold(t, session.Shown(), "not running", "INTEGRITY_BIN")
}

// failedChild kills or stops the child, and lets no other take its place.
func failedChild(t *testing.T, p *guarded, mode, binary string, signal syscall.Signal) {
	lockedProject(p, mode)
	p.untilSent("DRIFT-echo")
	p.Write(harness.Files{binary: "#!/bin/sh\nexit 1\n"})
	for _, pid := range adapterProcesses(p.Sandbox, "serve") {
		p.Signal(pid, signal)
		defer p.Signal(pid, syscall.SIGKILL) // those of earlier projects must not stay stopped
	}
	turn := p.Session().Turn(harness.Call{Tool: "srv_echo"})
	mustHold(t, turn.Shown, "not running")
	expectSent(t, []harness.Turn{turn}, mode == warn, "DRIFT-echo", "DRIFT-guide", "called echo")
	expectSent(t, []harness.Turn{turn}, mode != enforce, "DRIFT-rules", "DRIFT-skill")
}
