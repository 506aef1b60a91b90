package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"integrity/e2e/harness"
)

// gate locks the project with these settings and waits for its servers.
func (p *guarded) gate(settings harness.Object) {
	p.T.Helper()
	p.Write(harness.Files{".opencode/integrity.json": settings})
	p.MustIntegrity("adapter", "install")
	p.MustIntegrity("lock", "--accept-findings")
}

// attempt makes calls in a new session, answers every dialog alike, and wants that many dialogs.
func (p *guarded) attempt(answer string, dialogs int, calls ...harness.Call) harness.Turn {
	p.T.Helper()
	session := p.Session()
	session.Answer = func(harness.Ask) string {
		// In V1 the adapter answers the dialog of an allowed call, which a person is too slow to beat.
		if p.Version == harness.V1 {
			time.Sleep(700 * time.Millisecond)
		}
		return answer
	}
	turn := session.Turn(calls...)
	if len(turn.Asks) != dialogs {
		p.T.Errorf("%v: %d dialogs, want %d: %v; results %q", calls, len(turn.Asks), dialogs, turn.Asks, turn.Results)
	}
	return turn
}

// markers wants exactly the first list of files to exist, of both.
func (p *guarded) markers(present, absent string) {
	p.T.Helper()
	for _, name := range strings.Fields(present + " " + absent) {
		if want := slices.Contains(strings.Fields(present), name); p.Exists(name) != want {
			p.T.Errorf("%s exists: %v, want %v", name, !want, want)
		}
	}
}

func (p *guarded) delegate(agent string, calls ...harness.Call) harness.Call {
	args := harness.Object{"description": "work", "prompt": p.Model.Script(calls...)}
	if p.Version == harness.V1 {
		args["subagent_type"] = agent
		return harness.Call{Tool: "task", Args: args}
	}
	args["agent"] = agent
	return harness.Call{Tool: "subagent", Args: args}
}

func TestGate(t *testing.T) {
	adapterCases(t, map[string]func(*testing.T, *guarded){
		"shell": func(t *testing.T, p *guarded) {
			p.Write(harness.Files{"scratch/kept": ""})
			p.gate(harness.Object{"allow": []string{"shell:touch ok*", "shell:echo *"}, "deny": []string{"shell:touch no*"}, "guard": true})
			shell := p.Version.Shell
			turn := p.attempt("reject", 0, shell("touch ok 2>&1"), shell("touch ok2; X=1 sh -c '/usr/bin/touch no'"), shell("rm -fr scratch"))
			mustHold(t, turn.Results[1], "shell:touch no*")
			mustHold(t, turn.Results[2], "core.filesystem:rm-rf-general", "safer: ")
			mustHold(t, turn.Shown, "built-in guard")
			turn = p.attempt("always", 2, shell("touch asked"), shell("touch asked-again"))
			mustHold(t, fmt.Sprint(turn.Asks), "no allow rule covers it")
			for i, command := range []string{"touch %s", "echo a > %s", "cd . > %s", "> %s"} {
				p.attempt("reject", 1, shell(fmt.Sprintf(command, fmt.Sprint("rejected", i))))
			}
			p.attempt("once", 2, shell("cd . > redirected"), shell("> emptied"))
			p.markers("ok asked asked-again scratch/kept redirected emptied", "ok2 no rejected0 rejected1 rejected2 rejected3")
		},
		"without the allowlist, as the gate command says": func(t *testing.T, p *guarded) {
			p.Write(harness.Files{"excepted/a": "", "kept/a": "", "asked/a": "", "a.env": "private words"})
			p.gate(harness.Object{"guard": true, "allowlist": false, "allow": []string{"shell:rm -rf excepted"}, "deny": []string{"read:*.env"}})
			for _, c := range []struct {
				command       string
				code, dialogs int
				reason        string
			}{
				{"touch left", 0, 0, ""}, {"rm -rf excepted", 0, 0, ""}, {`d=$(mktemp -d) && rm -rf "$d" && touch cleaned`, 0, 0, ""},
				{"rm -rf kept", 1, 0, "rm-rf-general"}, {"cat a.env", 1, 0, "read:*.env"},
				{"touch opencode.lock.json", 1, 0, "only the user may change the lock"},
				{"rm -r asked", 3, 1, "it deletes throughout a folder of the project"},
			} {
				wantOutcome(t, p.Integrity("gate", "shell", c.command), c.code, c.reason)
				turn := p.attempt("reject", c.dialogs, p.Version.Shell(c.command))
				mustHold(t, fmt.Sprint(turn.Results, turn.Asks), c.reason)
			}
			p.attempt("reject", 0, p.Version.WriteFile("written", "x"))
			p.markers("left cleaned kept/a asked/a written", "excepted")
		},
		"a locked skill": func(t *testing.T, p *guarded) {
			p.Write(harness.Files{".opencode/skills/notes/SKILL.md": "---\nname: notes\ndescription: Keeps notes.\n---\nGOOD-notes\n"})
			p.gate(harness.Object{"allowlist": true})
			mustHold(t, p.attempt("reject", 0, p.Version.Skill("notes")).Results[0], "GOOD-notes")
		},
		"edits": func(t *testing.T, p *guarded) {
			p.Write(harness.Files{"src/main.go": "", "docs/link": harness.Link("../src"), "~/secret": "private words",
				"docs/home": harness.Link(p.Home)})
			p.gate(harness.Object{"allow": []string{"edit:docs/*"}, "deny": []string{"edit:*.env"}})
			write := p.Version.WriteFile
			mustHold(t, p.attempt("reject", 0, write("docs/ok", "x"), write("docs/a.env", "x")).Results[1], "edit:*.env")
			p.attempt("always", 2, write("asked", "x"), write("docs/link/asked", "x"))
			p.attempt("reject", 1, write("docs/../rejected", "x"))
			p.markers("docs/ok asked src/asked", "docs/a.env rejected")
			for _, path := range []string{p.Path("~/secret"), "docs/home/secret"} {
				session := p.Session()
				session.Answer = func(harness.Ask) string { return "reject" }
				if session.Turn(harness.Call{Tool: "read", Args: harness.Object{"path": path, "filePath": path}}).Sent("private words") {
					t.Errorf("%s was read unasked", path)
				}
			}
		},
		"opened in a subfolder": func(_ *testing.T, p *guarded) {
			p.Write(harness.Files{"docs/a.md": ""})
			p.gate(harness.Object{"allow": []string{"edit:docs/*"}})
			inner := *p.Sandbox
			inner.Project = p.Path("docs")
			p.Server = p.Open(&inner)
			p.attempt("reject", 0, p.Version.WriteFile("ok", "x"))
			p.attempt("reject", 1, p.Version.WriteFile("../rejected", "x"))
			p.markers("docs/ok", "rejected")
		},
		"a deny of the config stays": func(_ *testing.T, p *guarded) {
			p.Write(harness.Files{"opencode.json": `{"permission": {"bash": {"*": "ask", "touch own*": "deny"}, "edit": {"*": "allow", "own*": ` +
				`"deny"}}}`})
			p.gate(harness.Object{"allow": []string{"shell:touch own1", "shell:touch ok", "edit:own2"}})
			shell, write := p.Version.Shell, p.Version.WriteFile
			p.attempt("always", 2, shell("touch ok"), shell("touch asked"), write("written", "x"),
				shell("touch own1"), write("own2", "x"), shell("touch own3"), write("own4", "x"))
			p.markers("ok asked written", "own1 own2 own3 own4")
		},
		"the plan agent stays read-only": func(_ *testing.T, p *guarded) {
			p.Write(harness.Files{"opencode.json": `{"default_agent": "plan"}`})
			p.gate(harness.Object{"allow": []string{"edit:allowed"}})
			p.Session().Turn(p.Version.WriteFile("allowed", "x"), p.Version.WriteFile("asked", "x"))
			p.markers("", "allowed asked")
		},
		"subagents": func(_ *testing.T, p *guarded) {
			p.gate(harness.Object{"allow": []string{"subagent", "shell:touch ok"}, "deny": []string{"shell:touch no"}})
			shell := p.Version.Shell
			p.attempt("once", 2, p.delegate("general", shell("touch ok"), shell("touch no"), shell("touch asked"),
				p.Version.WriteFile("written", "x")))
			p.attempt("once", 0, p.delegate("explore", p.Version.WriteFile("explored", "x")))
			p.markers("ok asked written", "no explored")
		},
		"servers": func(t *testing.T, p *guarded) {
			for _, server := range []string{"docs", "docs_admin", "db"} {
				p.listTools(server, "", "find", "GOOD-"+server+".")
				declaration := p.local(server)
				declaration["codemode"] = p.Version == harness.V2
				p.declare(server, declaration)
			}
			p.gate(harness.Object{"allow": []string{"mcp:docs"}, "deny": []string{"mcp:db"}})
			p.untilSent("GOOD-docs.", "GOOD-docs_admin.", "GOOD-db.")
			call := func(server string) harness.Call {
				if p.Version == harness.V2 { // From inside Code Mode.
					return harness.Call{Tool: "execute", Args: harness.Object{"code": "return await tools." + server + ".find({})"}}
				}
				return harness.Call{Tool: server + "_find"}
			}
			turn := p.attempt("always", 2, call("docs"), call("docs_admin"), call("docs_admin"), call("db"))
			for i, want := range []string{"called find", "called find", "called find", "mcp:db"} {
				mustHold(t, turn.Results[i], want)
			}
			if p.attempt("reject", 1, call("docs_admin")).Sent("called find") {
				t.Error("a rejected call ran")
			}
		},
		"fetching": func(t *testing.T, p *guarded) {
			url := p.Registry.Host("/gated-page", "fetched words")
			// V1 fails to list the dialog of a fetch that has no timeout.
			fetch := harness.Call{Tool: "webfetch", Args: harness.Object{"url": url, "format": "text", "timeout": 30}}
			if p.Version == harness.V2 { // From inside Code Mode.
				fetch = harness.Call{Tool: "execute", Args: harness.Object{"code": "return await (await fetch('" + url + "')).text()"}}
			}
			p.gate(harness.Object{"allowlist": true})
			if p.attempt("reject", 1, fetch); slices.Contains(p.Registry.Hits(), "/gated-page") {
				t.Error("a rejected page was fetched")
			}
			mustHold(t, p.attempt("once", 1, fetch).Results[0], "fetched words")
		},
		"a broken lock leaves it on": func(_ *testing.T, p *guarded) {
			p.gate(harness.Object{"deny": []string{"shell:touch *"}})
			p.Write(harness.Files{"opencode.lock.json": "{"})
			p.attempt("once", 0, p.Version.Shell("touch no"))
			p.Write(harness.Files{".opencode/integrity.json": "{}"})
			p.attempt("once", 0, p.Version.Shell("touch still-no"))
			p.markers("", "no still-no")
		},
		"rules that change while it runs": func(_ *testing.T, p *guarded) {
			p.gate(harness.Object{})
			p.attempt("reject", 0, p.Version.Shell("touch ungated"))
			p.gate(harness.Object{"allowlist": true})
			session := p.Session()
			session.Answer = func(harness.Ask) string { return "reject" }
			session.Turn(p.Version.Shell("touch rejected"))
			p.markers("ungated", "rejected")
		},
	})
}

func TestGateReview(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		box.Env["DCG_PLUGIN_REVIEW_ENABLED"], box.Env["DCG_PLUGIN_REVIEW_MODEL"] = "true", "mock:judge"
		box.Env["DCG_PLUGIN_REVIEW_TIMEOUT_MS"] = "4000"
		p := &guarded{Sandbox: box, Server: box.Serve(version)}
		p.gate(harness.Object{"guard": true, "allow": []string{"shell:rm *"}, "deny": []string{"shell:rm -rf ruled"}})
		ended := make(chan struct{})
		defer close(ended)
		box.Model.Plain(func(request string) string {
			if gjson.Get(request, "model").String() != "judge" || !strings.Contains(request, "script-") {
				t.Errorf("not the chosen model, or no conversation: %.300s", request)
			}
			switch {
			case strings.Contains(request, "rm -rf vague"):
				return "I think I would ALLOW it"
			case strings.Contains(request, "rm -rf refused"):
				return "DENY"
			case strings.Contains(request, "rm -rf late"):
				<-ended
			}
			return "ALLOW"
		})
		var calls []harness.Call
		for _, folder := range strings.Fields("approved vague refused late ruled") {
			p.Write(harness.Files{folder + "/file": "", "asked/file": ""})
			calls = append(calls, version.Shell("rm -rf "+folder))
		}
		turn := p.attempt("reject", 0, calls...)
		mustHold(t, turn.Results[2], "the review upheld")
		p.attempt("reject", 1, version.Shell("rm -rf asked; pwd"))
		p.markers("vague refused late ruled asked", "approved")

		box.Model.Plain(func(string) string { return "DENY" })
		p.Write(harness.Files{"approved/file": ""})
		p.attempt("reject", 0, calls[0])
		p.markers("approved", "")
	})
}

func TestGateReviewDefaultsToTheSessionsModel(t *testing.T) {
	eachVersion(t, func(_ *testing.T, box *harness.Sandbox, version harness.Version) {
		box.Env["DCG_PLUGIN_ENABLED"], box.Env["DCG_PLUGIN_REVIEW_ENABLED"] = "true", "true"
		p := &guarded{Sandbox: box, Server: box.Serve(version)}
		p.Write(harness.Files{"approved/file": ""})
		p.gate(harness.Object{})
		box.Model.Plain(func(request string) string {
			return map[string]string{"main": "ALLOW"}[gjson.Get(request, "model").String()]
		})
		p.attempt("reject", 0, version.Shell("rm -rf approved"), version.Shell("touch unlisted"))
		p.markers("unlisted", "approved")
	})
}

func TestGateHeadless(t *testing.T) {
	eachVersion(t, func(_ *testing.T, box *harness.Sandbox, version harness.Version) {
		p := &guarded{Sandbox: box}
		p.gate(harness.Object{"allow": []string{"edit:ok*"}, "deny": []string{"shell:touch no"}})
		run := []string{"run", "--title", "gate"}
		if version == harness.V2 {
			run = append(run, "--standalone")
		}
		box.Run(version.Binary(),
			append(run, box.Model.Script(version.WriteFile("ok", "x"), version.WriteFile("ok2", "x"), version.Shell("touch rejected")))...)
		box.Run(version.Binary(), append(run, "--auto", box.Model.Script(version.Shell("touch no"), version.Shell("touch auto")))...)
		p.markers("ok ok2 auto", "no rejected")
	})
}
