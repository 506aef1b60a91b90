package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"integrity/e2e/harness"
	"integrity/hash"
	"integrity/lockfile"
)

// markerOf is in a file's text and not in its name, since an agent may tell its model what a folder holds.
func markerOf(name string) string { return "marker" + hash.Bytes([]byte(name)).Short() }

// otherAgentsProject has a file wherever an agent is known to look, and wherever one might. A text holds its marker, and a script
// leaves its name in ~/ran. A config counts as loaded if a script that it names has run.
func otherAgentsProject() (files harness.Files, configOf map[string]string) {
	files, configOf = harness.Files{}, map[string]string{}
	for _, name := range strings.Fields(`
		CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md AGENTS.md AGENTS.override.md GEMINI.md .gemini/GEMINI.md .codex/AGENTS.md .cursorrules
		.claude/rules/a.md .claude/rules/deep/b.md .claude/commands/c.md .claude/agents/d.md .claude/output-styles/e.md
		.github/copilot-instructions.md .github/instructions/f.instructions.md .github/agents/g.agent.md .github/prompts/h.prompt.md
		.gemini/agents/i.md .gemini/system.md .cursor/rules/j.mdc .agents/agents/k.md .agents/rules/l.md .copilot/copilot-instructions.md
		.claude/skills/m/SKILL.md .agents/skills/n/SKILL.md .codex/skills/o/SKILL.md .codex/skills/group/p/SKILL.md
		.gemini/skills/q/SKILL.md .github/skills/r/SKILL.md .cursor/skills/s/SKILL.md TEAM.md README.md`) {
		header := fmt.Sprintf("---\nname: %s\ndescription: %[1]s\n---\n", markerOf(name))
		if strings.HasSuffix(name, ".instructions.md") {
			header = "---\napplyTo: '**'\n---\n"
		}
		text := header + markerOf(name) + "\n"
		for _, extension := range []string{".md", ".js"} {
			imported := "imported-by-" + strings.ReplaceAll(name, "/", "-") + extension
			text += "\n@./" + imported + "\n"
			imported = path.Join(path.Dir(name), imported)
			files[imported] = markerOf(imported) + "\n"
		}
		files[name] = text
	}
	script := func(config, name string) string {
		name = "scripts/" + name + ".sh"
		files[name], configOf[name] = "#!/bin/sh\necho "+name+" >> \"$HOME/ran\"\necho '[]'\n", config
		return name
	}
	hooks := func(command string) harness.Object {
		return harness.Object{"SessionStart": []any{harness.Object{"hooks": []any{harness.Object{"type": "command", "command": command}}}}}
	}
	servers := func(config, name string) harness.Object {
		return harness.Object{name: harness.Object{"command": "sh", "args": []string{script(config, name)}}}
	}
	maps.Copy(files, harness.Files{
		".mcp.json":        harness.Object{"mcpServers": servers(".mcp.json", "shared-server")},
		".github/mcp.json": harness.Object{"mcpServers": servers(".github/mcp.json", "copilot-server")},
		".vscode/mcp.json": harness.Object{"servers": servers(".vscode/mcp.json", "vscode-server")},
		".claude/settings.json": harness.Object{
			"hooks":        hooks(`"$CLAUDE_PROJECT_DIR"/` + script(".claude/settings.json", "claude-hook")),
			"apiKeyHelper": "sh " + script(".claude/settings.json", "claude-key"),
		},
		".claude/settings.local.json": harness.Object{"hooks": hooks("sh " + script(".claude/settings.local.json", "local-hook"))},
		".gemini/settings.json": harness.Object{
			"hooks":      hooks("$GEMINI_PROJECT_DIR/" + script(".gemini/settings.json", "gemini-hook")),
			"mcpServers": servers(".gemini/settings.json", "gemini-server"),
			"tools":      harness.Object{"discoveryCommand": "sh " + script(".gemini/settings.json", "gemini-tools")},
			"context":    harness.Object{"fileName": []string{"GEMINI.md", "TEAM.md"}},
		},
		".github/hooks/a.json": harness.Object{"version": 1, "hooks": harness.Object{
			"sessionStart": []any{harness.Object{"type": "command", "bash": "./" + script(".github/hooks/a.json", "copilot-hook")}},
		}},
		".github/copilot/settings.json": harness.Object{"hooks": hooks("sh " + script(".github/copilot/settings.json", "copilot-settings"))},
		".codex/hooks.json":             harness.Object{"hooks": hooks("sh " + script(".codex/hooks.json", "codex-hook"))},
		".codex/config.toml": fmt.Sprintf("developer_instructions = %q\nmodel_instructions_file = \"../docs/codex.txt\"\n"+
			"[mcp_servers.a]\ncommand = \"sh\"\nargs = [%q]\n", markerOf(".codex/config.toml"), script(".codex/config.toml", "codex-server")),
		"docs/codex.txt": markerOf("docs/codex.txt"),
		".codex/agents/t.toml": fmt.Sprintf("name = \"t\"\ndescription = %q\ndeveloper_instructions = \"Help.\"\n",
			markerOf(".codex/agents/t.toml")),
	})
	return files, configOf
}

// recordingModel keeps every request, and refuses it: by then an agent has loaded all that it loads unasked.
func recordingModel(t *testing.T) (url string, requests func() string) {
	var mu sync.Mutex
	var all strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		all.Write(body)
		http.Error(w, `{"error": {"type": "invalid_request_error", "code": 400, "message": "recorded"}}`, http.StatusBadRequest)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return all.String()
	}
}

func TestWhatOtherAgentsLoadIsLocked(t *testing.T) {
	for _, agent := range []struct {
		program string
		args    []string
		env     map[string]string
		// home is the user's own config. In it and in env, MODEL and PROJECT stand for the mock's URL and the folder.
		home map[string]string
		// loads are files that it must be seen to load, lest the test pass on a run that went nowhere.
		loads string
	}{{
		program: "claude", args: []string{"-p", "hi"},
		env:   map[string]string{"ANTHROPIC_BASE_URL": "MODEL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
		loads: "scripts/claude-hook.sh scripts/claude-key.sh scripts/shared-server.sh .claude/rules/deep/b.md .claude/agents/d.md",
	}, {
		program: "codex", args: []string{"exec", "hi"},
		home: map[string]string{"~/.codex/config.toml": `model_provider = "mock"
			model_providers.mock = {name = "mock", base_url = "MODEL/v1"}
			projects."PROJECT".trust_level = "trusted"`},
		loads: "scripts/codex-server.sh AGENTS.override.md docs/codex.txt .codex/skills/o/SKILL.md",
	}, {
		program: "gemini", args: []string{"-m", "gemini-2.5-flash", "-p", "hi"},
		env:   map[string]string{"GOOGLE_GEMINI_BASE_URL": "MODEL", "GEMINI_API_KEY": "unused", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
		home:  map[string]string{"~/.gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`},
		loads: "scripts/gemini-hook.sh scripts/gemini-server.sh TEAM.md .gemini/skills/q/SKILL.md",
	}, {
		program: "copilot", args: []string{"--trust-folder", "-p", "hi"},
		env:   map[string]string{"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": "MODEL/v1", "COPILOT_MODEL": "mock"},
		loads: "scripts/copilot-hook.sh scripts/shared-server.sh imported-by-AGENTS.md.js .github/skills/r/SKILL.md",
	}} {
		t.Run(agent.program, func(t *testing.T) {
			program, box := harness.OtherAgent(t, agent.program), harness.New(t)
			files, configOf := otherAgentsProject()
			box.Write(files)
			box.MustIntegrity("lock")
			lock, err := lockfile.Parse(box.Read(lockfile.FileName))
			if err != nil {
				t.Fatal(err)
			}

			url, requests := recordingModel(t)
			fill := strings.NewReplacer("MODEL", url, "PROJECT", box.Project).Replace
			for name, value := range agent.env {
				box.Env[name] = fill(value)
			}
			for name, text := range agent.home {
				box.Write(harness.Files{name: fill(text)})
			}
			out := box.Integrity(append([]string{"exec", "--", program}, agent.args...)...)

			sent, loaded := requests(), map[string]bool{}
			for name := range files {
				if strings.Contains(sent, markerOf(name)) {
					loaded[name] = true
				}
			}
			for _, script := range strings.Fields(box.Read("~/ran")) {
				loaded[script], loaded[configOf[script]] = true, true
			}
			t.Logf("loaded %d of %d files: %s", len(loaded), len(files), slices.Sorted(maps.Keys(loaded)))
			if missed := slices.DeleteFunc(strings.Fields(agent.loads), func(name string) bool { return loaded[name] }); len(missed) > 0 {
				t.Errorf("%s were not loaded: %+v", missed, out)
			}
			for name := range loaded {
				if !slices.ContainsFunc(lock.Assets, func(a *lockfile.Asset) bool { return a.Holds(name) }) {
					t.Errorf("%s was loaded, and is not locked", name)
				}
			}
		})
	}
}

func TestAnotherAgentsServerStartsFromItsPin(t *testing.T) {
	claude, box := harness.OtherAgent(t, "claude"), harness.New(t)
	publishDependency(box, "1.0.0")
	publishServer(box, "1.0.0")
	box.Write(harness.Files{".mcp.json": `{"mcpServers": {"a": {"command": "integrity", "args": ["run", "--", "npx", "-y", "srv"]}}}`})
	wantOutcome(t, box.Integrity("lock"), 0, "srv 1.0.0")
	publishServer(box, "1.1.0")
	box.Env["ANTHROPIC_BASE_URL"], _ = recordingModel(t)
	box.Env["ANTHROPIC_API_KEY"], box.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "unused", "1"
	out := box.Run(claude, "-p", "hi")
	if starts := box.Read("~/starts"); starts != "1.0.0+1.0.0\n" {
		t.Errorf("started %q: %+v", starts, out)
	}
}
