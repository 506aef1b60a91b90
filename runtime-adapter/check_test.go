package adapter

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"integrity/audit/mcp/mcptest"
)

// What git tracks decides what is locked, so a remembered index must go as soon as it changes.
func TestACheckListsOnlyAChangedIndex(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and a shell")
	}
	p := newPlugin(t, "{}")
	log := filepath.Join(os.Getenv("HOME"), "git.log")
	script := "#!/bin/sh\necho \"$@\" >>'" + log + "'\nexec '" + git + "' \"$@\"\n"
	if err := os.WriteFile(filepath.Join(os.Getenv("PATH"), "git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) {
		if out, err := exec.Command(git, append([]string{"-C", p.project}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	listings := func() int {
		text, _ := os.ReadFile(log)
		return strings.Count(string(text), "ls-files")
	}
	p.write(".gitignore", "vendor\n")
	p.write("AGENTS.md", "rules")
	p.write("vendor/AGENTS.md", "ignored")
	run("init", "-q")
	run("add", "-A")
	p.start("v2", nil)
	p.command("lock")
	for stat, _ := statFile(p.path(".git/index")); !stat.before(time.Now()); {
		time.Sleep(10 * time.Millisecond)
	}
	p.ask("check", nil)
	before := listings()
	if p.ask("check", nil); listings() != before || p.state.Get("notice").Exists() {
		t.Errorf("with nothing changed, git listed the index %d times: %s", listings()-before, p.state)
	}
	run("add", "-f", "vendor/AGENTS.md")
	p.ask("check", nil)
	p.contains(p.state.Get("notice"), "vendor/AGENTS.md added")

	p.write("AGENTS.md", "edited")
	p.command("lock instruction:vendor/AGENTS.md")
	p.contains(p.command("diff"), "git restore -- AGENTS.md") // from the opened folder, wherever the child runs
}

func TestTheModelCannotSwitchTheAdapterOffInAConfig(t *testing.T) {
	p := newPlugin(t, "{}")
	p.start("v2", nil)
	for refused, commands := range map[bool][]string{
		true: {
			`echo '{"plugins":["-integrity"]}' > opencode.json`,
			`echo "{\"plugins\":[\"-*\"]}" > .opencode/opencode.jsonc`,
			`echo '{"plugins":["-"]}' > opencode.json`,
			`echo "{\"plugins\":[\"-\"]}" > opencode.json`,
			`jq --arg p -integrity '.plugins += [$p]' opencode.json > next && mv next opencode.json`,
			`node -e "fs.writeFileSync('opencode.json', JSON.stringify({plugins: ['-integrity']}))"`,
			`python3 -c "import json; json.dump({'plugins': ['-integrity']}, open('opencode.json', 'w'))"`,
		},
		false: {
			`echo '{"plugins":["-integrity-notes", "-other"]}' > opencode.json`,
			`echo '{"formatter":{"x":{"command":["fmt","-"]}}}' > opencode.json`,
			`echo '"-integrity"' > notes.md`,
		},
	} {
		for _, command := range commands {
			if p.before("shell", object{"command": command}).Get("refuse").Exists() != refused {
				t.Errorf("%s: want refused to be %v", command, refused)
			}
		}
	}
}

func TestAServerThatOutlastsItsDeclarationIsNotSeenAnew(t *testing.T) {
	p := newPlugin(t, "{}")
	p.declareServer(mcptest.Script{Tools: echoTool("GOOD")})
	p.start("v2", nil)
	p.command("lock")
	allowed := func(description string) bool {
		return p.ask("tools", v2Tools(description, "srv")).Get("allowed.0").Bool()
	}
	allowed("GOOD")
	p.write("opencode.json", "{}")
	p.ask("check", nil)
	if allowed("DRIFT") || !allowed("GOOD") || p.state.Get("news").Exists() {
		t.Errorf("it was not compared with the lock: %s", p.state)
	}
	p.write(".opencode/plugins/adds.js", "export default {}")
	p.ask("check", nil)
	if !allowed("OTHER") {
		t.Errorf("a plugin could not take over the name: %s", p.state)
	}
}

func TestAFindingIsToldOfItsOwnLock(t *testing.T) {
	p := newPlugin(t, "{}")
	p.write("AGENTS.md", "outer")
	p.write("sub/AGENTS.md", "inner")
	p.start("v2", object{"directory": p.path("sub")})
	p.command("lock")
	p.start("v2", nil)
	p.command("lock")
	p.write("AGENTS.md", "outer, edited")
	p.write("sub/AGENTS.md", "inner."+poison)
	p.ask("check", nil)
	p.contains(p.state.Get("notice.0"), "high finding", "instruction AGENTS.md changed in sub, and is held back")
	p.equal(p.state.Get("notice.1"), `"integrity: instruction AGENTS.md changed"`)
}

func TestALockThatBreaksOrVanishesReleasesNothing(t *testing.T) {
	for name, folder := range map[string]string{"at the root": "", "in a folder of a repository": "sub"} {
		t.Run(name, func(t *testing.T) {
			path := os.Getenv("PATH")
			p := newPlugin(t, "{}")
			if t.Setenv("PATH", path); folder != "" {
				if exec.Command("git", "init", "-q", p.project).Run() != nil {
					t.Skip("needs git")
				}
				p.project = p.path(folder)
				p.write("opencode.lock.json", "{")
			}
			p.writeSkill("Tidies.")
			p.start("v2", nil)
			p.command("lock --force")
			p.writeSkill("Tidies." + poison)
			p.write("opencode.lock.json", "{")
			p.ask("check", nil)
			p.contains(p.state.Get("held.skill"), "tidy")
			if err := os.Remove(p.path("opencode.lock.json")); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				p.ask("check", nil)
				p.contains(p.state.Get("held.skill"), "tidy")
				p.contains(p.state.Get("notice"), "is gone")
			}
			p.contains(p.command("diff"), "tidy")
			p.writeSkill("Tidies.")
			p.command("lock")
			p.equal(p.state.Get("held.skill"), "")
			p.equal(p.state.Get("notice"), "")
		})
	}
}
