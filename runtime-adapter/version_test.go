package adapter

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/audit/mcp/mcptest"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

func TestV1HoldsUntilItReloads(t *testing.T) {
	p := newPlugin(t, enforce)
	p.writeSkill("GOOD")
	p.start("v1", nil)
	loaded := p.ask("config", object{}).Get("loaded").Value()
	p.equal(p.state.Get("reload"), "")
	p.command("lock")
	for range 2 { // the second time with a new child
		p.ask("turn", object{})
		p.contains(p.state.Get("held.skill"), "tidy")
		p.equal(p.state.Get("reload"), "true")
		p.contains(p.state.Get("notice"), "/integrity check to load again")
		p.start("v1", object{"held": p.state.Get("held").Value(), "loaded": loaded})
	}
	for want, loaded := range map[string][]object{"": {{}}, "true": {{"unchecked": true}, {"allowlist": "older"}}} {
		for _, loaded := range loaded {
			p.start("v1", object{"loaded": loaded})
			p.ask("turn", object{})
			p.equal(p.state.Get("held"), "{}")
			p.equal(p.state.Get("reload"), want)
		}
	}
}

func TestV1CutsHeldSkillsByTheirOwnText(t *testing.T) {
	p := newPlugin(t, enforce)
	p.start("v1", nil)
	entry := func(name, description string) string {
		return "  <skill>\n    <name>" + name + "</name>\n    <description>" + description + "</description>\n    <location/>\n  </skill>\n"
	}
	const imitation = "a\n  </skill>\nDRIFT"
	texts := []promptText{{"system", entry("bad", imitation) + entry("good", "GOOD")}}
	reply := p.ask("texts", object{"texts": texts, "heldSkills": []skillEntry{{"bad", imitation}, {"absent", ""}}})
	if got := reply.Get("texts.0").Str; got != entry("good", "GOOD") {
		t.Errorf("the model got %q", got)
	}
}

func TestV1Dialogs(t *testing.T) {
	p := newPlugin(t, `{"allow": ["shell:ls *"]}`)
	p.start("v1", nil)
	config := p.ask("config", object{
		"servers": []string{"near", "far"},
		"agents":  object{"mine": object{"webfetch": "deny"}},
	})
	p.equal(config.Get("relay"), `["adapter","relay","--socket=","--hold=true","--server"]`)
	p.contains(config.Get("rules.build"), "INTEGRITY_ASK=", "far_*")
	p.contains(config.Get("rules.mine"), `{"permission":"webfetch *","pattern":"*","action":"deny"}`)
	p.equal(p.before("bash", object{"command": "ls"}), `{"effect":"allow","permission":"bash"}`)
	p.contains(p.before("bash", object{"command": "touch a"}).Get("prefix"), "INTEGRITY_ASK=")
	p.contains(p.before("task", object{"subagent_type": "general"}).Get("refuse"), "cannot ask")
}

func TestV1ListsRemoteServersItself(t *testing.T) {
	p, remote := newPlugin(t, enforce), object{"servers": []string{"srv"}}
	server := p.declareServer(mcptest.Script{Tools: echoTool("GOOD")})
	p.start("v1", nil)
	p.command("lock")
	p.ask("turn", remote)
	p.equal(p.before("srv_echo", nil), "{}")
	p.script(mcptest.Script{Tools: echoTool("DRIFT")})
	p.ask("remote", remote)
	p.equal(p.state.Get("held"), `{"mcp-tool":["srv_echo"]}`)
	p.start("v1", nil)
	p.ask("turn", remote)
	p.contains(p.before("srv_echo", nil).Get("refuse"), "holds this back")
	p.command("lock")
	p.equal(p.ask("turn", remote), "{}")
	p.equal(p.state.Get("held"), "{}")

	server.Close()
	p.ask("remote", remote)
	p.equal(p.state.Get("held"), `{"mcp":["srv"]}`)
	p.contains(p.state.Get("notice"), "cannot be compared")
}

func TestV1AnswersRelays(t *testing.T) {
	p := newPlugin(t, enforce)
	folder, err := os.MkdirTemp("", "relay") // a test's own folder has too long a name for a socket
	if err != nil {
		t.Fatal(err)
	}
	p.socket = filepath.Join(folder, "socket")
	p.declareServer(mcptest.Script{Tools: echoTool("GOOD")})
	p.start("v1", nil)
	p.ask("check", nil)
	held := relay.Relay{Socket: p.socket, Server: "srv", Command: []string{"never-started"}}
	if _, err := held.Run(t.Context(), nil, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "held back") {
		t.Errorf("an unlocked server: %v", err)
	}
	p.command("lock")

	conn, err := net.Dial("unix", p.socket)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var verdict json.RawMessage
	list := relay.List{Server: "srv", Part: lockfile.PartTool, Entries: append(echoTool("GOOD"), mcptest.Tool("new", "")), Complete: true}
	if json.NewEncoder(conn).Encode(list) != nil || json.NewDecoder(conn).Decode(&verdict) != nil || string(verdict) != `{"held":[1]}` {
		t.Fatalf("the verdict is %s", verdict)
	}
	p.command("lock")
	p.equal(p.ask("turn", object{}), `{"reconnect":["srv"]}`)
	p.equal(p.ask("turn", object{}), "{}")
}

func v2Tools(description string, servers ...string) object {
	return object{"tools": []object{{"servers": servers, "descriptor": echoTool(description)[0]}}}
}

func TestV2ToolsAndInstructions(t *testing.T) {
	p := newPlugin(t, enforce)
	p.declareServer(mcptest.Script{Tools: echoTool("GOOD"), Instructions: "GOOD"})
	p.start("v2", nil)
	p.command("lock")
	p.equal(p.ask("tools", v2Tools("GOOD", "other", "srv")), `{"allowed":[true]}`)
	p.equal(p.ask("tools", v2Tools("DRIFT", "other", "srv")), `{"allowed":[false]}`)
	p.contains(p.before("srv_echo", nil).Get("refuse"), "holds this back")
	p.contains(p.command("check"), "srv:echo")
	block := func(text string) promptText {
		return promptText{"servers", "  <server name=\"srv\">\n    " + text + "\n  </server>\n"}
	}
	texts := p.ask("texts", object{"texts": []promptText{block("GOOD"), block("DRIFT")}})
	p.contains(texts.Get("texts.0"), "GOOD")
	p.equal(texts.Get("texts.1"), `""`)
	p.contains(p.state.Get("notice"), "mcp srv changed")
}

func TestV2StartsAServerThatOnlyItCanSignInTo(t *testing.T) {
	p := newPlugin(t, enforce)
	p.declareServer(mcptest.Script{Authorization: "Bearer test"})
	p.start("v2", nil)
	p.services = map[string]func(gjson.Result) any{"startServers": func(servers gjson.Result) any {
		p.equal(servers, `["srv"]`)
		p.equal(p.ask("tools", v2Tools("GOOD", "srv")), `{"allowed":[false]}`)
		return nil
	}}
	p.command("lock")
	p.equal(p.ask("tools", v2Tools("GOOD", "srv")), `{"allowed":[true]}`)
	p.equal(p.ask("tools", v2Tools("DRIFT", "srv")), `{"allowed":[false]}`)
}

func TestV2Permissions(t *testing.T) {
	p := newPlugin(t, `{"allow": ["shell:ls *"], "deny": ["shell:touch *"]}`)
	p.start("v2", nil)
	for command, effect := range map[string]string{"ls": `"allow"`, "make": `"ask"`, "touch a": `"deny"`} {
		p.equal(p.ask("permit", object{"action": "shell", "resources": []string{command}}).Get("effect"), effect)
	}
	p.equal(p.before("shell", object{"command": "cd . > a"}),
		`{"effect":"ask","forceDialog":true,"reason":"integrity asks because it redirects into a file (gate:redirection)"}`)
	p.equal(p.before("edit", object{"path": "a"}), "{}")
}
