package adapter

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const enforce = `{"mode": "enforce"}`

func TestFatalErrorsNameTheStep(t *testing.T) {
	for name, c := range map[string]struct {
		greeting           object
		settings, op, want string
		body               any
	}{
		"the first release's plugin": {object{"protocol": 1}, "{}", "check", "integrity adapter install", nil},
		"an unknown host":            {object{"host": "v3"}, "{}", "check", "integrity adapter install", nil},
		"the other version's op":     {nil, "{}", "turn", "integrity adapter install", nil},
		"a body of another shape":    {nil, "{}", "texts", "integrity adapter install", 1},
		"bad options":                {object{"options": object{"mode": 1}}, "{}", "check", "the plugin's options", nil},
		"broken settings":            {nil, "{", "status", "integrity.json", nil},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlugin(t, c.settings)
			p.start("v2", c.greeting)
			p.contains(p.exchange(c.op, c.body).Get("fatal"), c.want)
		})
	}
}

func TestDriftIsHeldOnlyInEnforce(t *testing.T) {
	for mode, held := range map[string]string{"warn": "", "enforce": `"tidy"`} {
		t.Run(mode, func(t *testing.T) {
			p := newPlugin(t, `{"mode": "`+mode+`"}`)
			p.writeSkill("GOOD")
			p.start("v2", nil)
			p.contains(p.ask("status", nil), "no lock", "The mode is "+mode)
			if text := p.command("lock").Str; !strings.HasPrefix(text, "  added") {
				t.Errorf("the first row lost its indent:\n%s", text)
			}
			p.contains(p.ask("status", nil), "matches the lock")
			p.equal(p.before("skill", object{"id": "tidy"}), "{}")

			p.writeSkill("DRIFT") // with no check before the call
			if refused := p.before("skill", object{"id": "tidy"}).Get("refuse").Exists(); refused != (held != "") {
				t.Errorf("refused: %v", refused)
			}
			p.equal(p.state.Get(`held.skill.#(=="tidy")`), held)
			p.contains(p.state.Get("notice"), "skill tidy")
			p.contains(p.state.Get("note"), "skill:tidy")
			p.contains(p.command("diff"), "~ .opencode/skills/tidy/SKILL.md")
			p.contains(p.command("check"), "tidy")
			p.contains(p.command("lock skill:tidy"), "tidy")
			p.equal(p.state.Get("held"), "{}")
			p.equal(p.state.Get("notice"), "")
		})
	}
}

func TestBreakingTheLockSwitchesNothingOff(t *testing.T) {
	p := newPlugin(t, `{"mode": "enforce", "guard": true}`)
	p.writeSkill("GOOD")
	p.start("v2", nil)
	p.command("lock")
	p.write(".opencode/integrity.json", "{}")
	p.write("opencode.lock.json", "{")
	p.ask("check", nil)
	p.equal(p.state.Get("[mode,gated,all]"), `["enforce",true,false]`)
	p.contains(p.state.Get("held.skill"), "tidy")
	p.contains(p.state.Get("notice"), "opencode.lock.json", "held back")
}

func TestOptionsOnlyTighten(t *testing.T) {
	p := newPlugin(t, `{"guard": true}`)
	p.start("v2", object{"options": object{"mode": "enforce", "guard": false, "deny": []string{"shell:touch *"}}})
	p.contains(p.before("shell", object{"command": "touch a"}).Get("refuse"), "a deny rule")
	p.contains(p.before("shell", object{"command": "git reset --hard"}).Get("refuse"), "integrity blocked this")
	p.equal(p.state.Get("mode"), `"enforce"`)
}

func TestTheModelCannotChangeTheLock(t *testing.T) {
	p := newPlugin(t, enforce)
	p.start("v2", nil)
	for tool, input := range map[string]object{
		"shell": {"command": "integrity lock"},
		"edit":  {"path": "sub/../opencode.lock.json"},
		"write": {"path": "opencode.json", "content": `{"plugins": ["-integrity"]}`},
		"patch": {"patchText": "*** Update File: a\n*** Move to: .opencode/integrity.json\n"},
	} {
		p.contains(p.before(tool, input).Get("refuse"), "only the user")
	}
	p.equal(p.before("write", object{"path": "opencode.json", "content": "{}"}), "{}")
	p.equal(p.before("write", "no object"), "{}")
}

func TestInstructionFilesAreReadAtEachUse(t *testing.T) {
	p := newPlugin(t, enforce)
	p.write("AGENTS.md", "GOOD")
	p.start("v2", nil)
	p.command("lock")
	filtered := func(file, text string) string {
		reply := p.ask("texts", object{"texts": []promptText{{"files", fileHeader + p.path(file) + "\n" + text}}})
		return strings.TrimSpace(strings.TrimPrefix(reply.Get("texts.0").Str, fileHeader+p.path(file)))
	}
	got := []string{filtered("AGENTS.md", "GOOD"), filtered("AGENTS.md", "OLDER"), filtered("gone/AGENTS.md", "DRIFT")}
	p.write("AGENTS.md", "DRIFT")
	p.write("new/AGENTS.md", "DRIFT")
	got = append(got, filtered("new/AGENTS.md", "DRIFT"), filtered("AGENTS.md", "DRIFT"))
	if strings.Join(got, ",") != "GOOD,GOOD,,,GOOD" {
		t.Errorf("the model got %q", got)
	}
}

func TestCommandArguments(t *testing.T) {
	p := newPlugin(t, "{}")
	p.writeSkill("GOOD")
	p.start("v2", nil)
	for arguments, want := range map[string]string{
		"": "tidy", "audit --live": "tidy", "lock --force --accept-findings": "locked", "check -C missing": "missing",
		"other": "unknown command", "--other": "unknown flag", "check --force": "only lock", "lock '": "single quotes",
	} {
		p.contains(p.command(arguments), want)
	}
}

func TestTheUsersOwnLockCounts(t *testing.T) {
	p := newPlugin(t, enforce)
	rules := os.Getenv("XDG_CONFIG_HOME") + "/opencode/AGENTS.md"
	p.write(rules, "GOOD")
	p.start("v2", nil)
	p.command("lock")
	p.command("lock --global")
	p.write(rules, "DRIFT")
	p.contains(p.command("check"), "your own lock", "/integrity --global")
	p.contains(p.state.Get("notice"), "(global), and is held back; the model gets its approved text")
	p.contains(p.state.Get("advice"), "/integrity lock --global")
}

func TestOnlyTheUserAsksForATrace(t *testing.T) {
	p := newPlugin(t, `{"mode": "enforce", "trace": "project.log"}`)
	config := os.Getenv("XDG_CONFIG_HOME") + "/opencode/"
	p.start("v2", object{"options": object{"trace": "options.log"}})
	p.ask("check", nil)
	p.write(config+"integrity.json", `{"trace": "user.log"}`)
	p.ask("check", nil)
	p.before("shell", object{"command": "integrity lock INPUT"})
	p.write(config+"integrity.json", "{}")
	p.ask("check", nil)
	for _, name := range []string{"project.log", "options.log", config + "project.log", config + "options.log"} {
		if _, err := os.Stat(p.path(name)); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	if trace, _ := os.ReadFile(config + "user.log"); !strings.Contains(string(trace), `"refused"`) ||
		strings.Contains(string(trace), "INPUT") {
		t.Errorf("the trace is %s", trace)
	}
}

func TestAReviewCanOverturnTheGuard(t *testing.T) {
	t.Setenv("DCG_PLUGIN_REVIEW_ENABLED", "1")
	p := newPlugin(t, `{"guard": true}`)
	p.start("v2", nil)
	call := object{"command": "git reset --hard"}
	p.contains(p.before("shell", call).Get("refuse"), "integrity blocked this")
	p.services = map[string]func(gjson.Result) any{
		"conversation": func(gjson.Result) any { return []object{{"role": "user", "text": "drop my edits"}} },
		"review": func(body gjson.Result) any {
			p.contains(body.Get("prompt"), "drop my edits", "git reset --hard")
			return "ALLOW"
		},
	}
	p.equal(p.before("shell", call).Get("refuse"), "")
}
