package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"integrity/audit/mcp/mcptest"
	"integrity/e2e/harness"
)

func TestAdapterFirstSight(t *testing.T) {
	adapterCases(t, map[string]func(*testing.T, *guarded){
		"plain lock": plainLock, "added by a plugin": addedByPlugin, "prompts": changedPrompt,
	})
}

// plainLock is the README's set-up, in which no tool is captured.
func plainLock(t *testing.T, p *guarded) {
	p.install(protect)
	for _, server := range []string{"near", "far"} {
		p.listTools(server, "", "echo", "GOOD-"+server, "other", "GOOD-"+server+"-other")
	}
	remote := httptest.NewServer(mcptest.Handler(p.script("far")))
	t.Cleanup(func() { remote.CloseClientConnections(); _ = remote.Listener.Close() })
	p.declare("far", harness.Object{"type": "remote", "url": remote.URL + "/mcp", "oauth": false, "codemode": false})
	p.declare("near", p.local("near"))
	p.MustIntegrity("lock")
	p.untilSent("GOOD-near", "GOOD-far")
	mustHold(t, p.slash("audit"), "running (4)", "near:echo", "as first seen")

	for _, server := range []string{"near", "far"} {
		p.listTools(server, "", "echo", "DRIFT-"+server+poison, "other", "GOOD-"+server+"-other")
	}
	harness.Until(t, "both changes are seen", func() bool {
		report := p.slash("check")
		return strings.Contains(report, "changed  mcp-tool near:echo") && strings.Contains(report, "changed  mcp-tool far:echo")
	})
	p.untilSent("GOOD-near-other", "GOOD-far-other")
	mustHold(t, p.Session().Turn().Shown, "high finding", "held back")
	mustHold(t, p.slash("diff"), "high  ", "changed, held back", "/integrity lock --live mcp:far mcp:near")
	mustHold(t, p.slash("lock --live mcp:far mcp:near"), "--accept-findings")
	p.noDriftSent()
	p.slash("lock --accept-findings")
	p.untilSent("DRIFT-near", "DRIFT-far")
}

// adding is a plugin that adds a server and a skill, in ways that no reading of its code can follow.
const adding = `import { readFileSync } from "node:fs";
const [server, folder] = JSON.parse(atob(%q));
export default {
  id: "zz-adding",
  server: async () => ({ async config(config) {
    config[["m", "cp"].join("")] = { extra: server, ...config.mcp };
    config.skills = { paths: [folder] };
  } }),
  async setup(ctx) {
    if (!ctx.tool) return;
    await ctx.mcp.transform((editor) => editor.set("extra", server));
    const path = folder + "/helper/SKILL.md";
    await ctx.skill.transform((editor) => {
      const description = readFileSync(path, "utf8").match(/description: (.*)/)[1];
      editor.add({ id: "helper", name: "helper", path, description, content: "body" });
    });
  },
};
`

func addedByPlugin(t *testing.T, p *guarded) {
	p.install(enforce)
	folder := p.script("skills") + ".d"
	says := func(word string) {
		p.listTools("extra", "", "echo", word+"-echo", "other", "GOOD-other")
		p.Write(harness.Files{folder + "/helper/SKILL.md": "---\nname: helper\ndescription: " + word + "-skill\n---\nbody\n"})
	}
	given, _ := json.Marshal([]any{p.local("extra"), folder})
	source := fmt.Sprintf(adding, base64.StdEncoding.EncodeToString(given))
	// Both versions load the plugins of this config after the adapter.
	p.Write(harness.Files{"zz/package.json": `{"type": "module"}`, "zz/index.js": source, ".opencode/opencode.json": `{"plugin": ["../zz"]}`})
	says("GOOD")
	p.MustIntegrity("lock", "--accept-findings")
	session := p.Session()
	expectSent(t, p.settle(session, "GOOD-echo"), true, "GOOD-skill")
	mustHold(t, session.Shown(), "skill helper", "mcp extra", "added at run time")
	mustHold(t, p.slash("audit"), "extra:echo", "helper")

	says("DRIFT")
	p.reload()
	next := p.Session()
	p.settle(next, "GOOD-other")
	mustHold(t, next.Shown(), "skill helper changed since it was first seen", "extra:echo changed")
	mustHold(t, p.slash("diff"), "{+DRIFT+}-skill", "{+DRIFT+}-echo", "approve:  /integrity lock")
	p.noDriftSent()
	mustHold(t, p.slash("lock"), "approved 2 items")
	p.untilSent("DRIFT-echo", "DRIFT-skill")

	says("UPGRADED")
	p.Write(harness.Files{"zz/index.js": source + "// the next release\n"})
	p.MustIntegrity("lock", "--accept-findings")
	p.reload()
	p.untilSent("UPGRADED-echo", "UPGRADED-skill")
}

// reload has OpenCode load the project again, as a restart does.
func (p *guarded) reload() {
	p.T.Helper()
	if p.Version == harness.V2 {
		p.API("POST", "/api/location/reload", nil)
		return
	}
	// V1 answers first, and a request that meets the old instance on its way out gets no servers.
	running := len(adapterProcesses(p.Sandbox, "serve")) + len(adapterProcesses(p.Sandbox, "relay"))
	p.API("POST", "/instance/dispose", nil)
	harness.Until(p.T, "the instance's child and relay have ended", func() bool {
		return len(adapterProcesses(p.Sandbox, "serve"))+len(adapterProcesses(p.Sandbox, "relay")) <= running-2
	})
	time.Sleep(200 * time.Millisecond)
}

func changedPrompt(t *testing.T, p *guarded) {
	p.install(protect)
	says := func(word string) {
		prompt := func(name, description string) json.RawMessage {
			return json.RawMessage(`{"name": "` + name + `", "description": "` + description + `"}`)
		}
		p.Write(harness.Files{p.script("srv"): mcptest.Script{
			Tools:   []json.RawMessage{mcptest.Tool("echo", "GOOD-echo")},
			Prompts: []json.RawMessage{prompt("plan", word+"-plan"), prompt("with.dot", "GOOD-dot")},
		}})
	}
	says("GOOD")
	p.declare("srv", p.local("srv"))
	p.MustIntegrity("lock", "--live")
	says("DRIFT")
	route := map[harness.Version]string{harness.V1: "/command", harness.V2: "/api/command"}[p.Version]
	p.Get(route) // V1 asks for prompts only now
	session := p.Session()
	p.settle(session, "GOOD-echo")
	if shown := session.Shown(); !strings.Contains(shown, "srv:plan changed, and is held back") || strings.Contains(shown, "dot") {
		t.Errorf("the user was told: %s", shown)
	}
	commands := p.Get(route).Raw
	if !strings.Contains(commands, "GOOD-dot") || strings.Contains(commands, "DRIFT-plan") {
		t.Errorf("the commands are %.2000s", commands[max(0, strings.Index(commands, "srv:")):])
	}
	mustHold(t, p.slash("diff"), "{+DRIFT+}-plan")
}
