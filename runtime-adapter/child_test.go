package adapter

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/audit/mcp/mcptest"
)

type object = map[string]any

// plugin plays the JavaScript plugin's part, over pipes, in a scratch project and home.
type plugin struct {
	*testing.T
	project string
	// services answer the child's questions; one that is missing answers with an error.
	services map[string]func(body gjson.Result) any

	in           *json.Encoder
	out          *json.Decoder
	stop         func()
	state        gjson.Result
	socket       string
	lastID       int
	serverScript string
}

func newPlugin(t *testing.T, settings string) *plugin {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("INTEGRITY_OFFLINE", "1")
	t.Setenv("PATH", home) // no dcg
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &plugin{T: t, project: project, stop: func() {}, serverScript: filepath.Join(home, "server.json")}
	t.Cleanup(func() { p.stop() })
	p.write(".opencode/integrity.json", settings)
	return p
}

func (p *plugin) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.project, name)
}

func (p *plugin) write(name, text string) {
	p.Helper()
	if err := os.MkdirAll(filepath.Dir(p.path(name)), 0o755); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(p.path(name), []byte(text), 0o644); err != nil {
		p.Fatal(err)
	}
}

func (p *plugin) writeSkill(description string) {
	p.write(".opencode/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: "+description+"\n---\nbody\n")
}

func (p *plugin) script(script mcptest.Script) {
	text, _ := json.Marshal(script)
	p.write(p.serverScript, string(text))
}

// declareServer declares "srv", a loopback MCP server that follows the script.
func (p *plugin) declareServer(script mcptest.Script) *httptest.Server {
	p.script(script)
	server := httptest.NewServer(mcptest.Handler(p.serverScript))
	p.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	p.write("opencode.json", `{"mcp": {"srv": {"type": "remote", "url": "`+server.URL+`/mcp"}}}`)
	return server
}

// start replaces the child with a new one. The greeting's members are added to the usual ones.
func (p *plugin) start(host string, greeting object) {
	p.stop()
	hello := object{"protocol": protocol, "host": host, "directory": p.project, "options": object{}, "socket": p.socket}
	for key, value := range greeting {
		hello[key] = value
	}
	childIn, in, err := os.Pipe()
	if err != nil {
		p.Fatal(err)
	}
	out, childOut, err := os.Pipe() // with a buffer, since the child also writes unasked
	if err != nil {
		p.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = Serve(context.Background(), childIn, childOut) // the plugin hears of an error as a fatal line
		childOut.Close()
	}()
	p.in, p.out = json.NewEncoder(in), json.NewDecoder(out)
	p.stop = func() { in.Close(); out.Close(); <-ended; childIn.Close() }
	p.send(hello)
}

func (p *plugin) send(message object) {
	if err := p.in.Encode(message); err != nil {
		p.Fatal(err)
	}
}

// exchange sends a request, and returns the line that is its reply or a fatal error.
func (p *plugin) exchange(op string, body any) gjson.Result {
	p.Helper()
	p.lastID++
	p.send(object{"id": p.lastID, "op": op, "body": body})
	for {
		var raw json.RawMessage
		if err := p.out.Decode(&raw); err != nil {
			p.Fatalf("%s: %v", op, err)
		}
		line := gjson.ParseBytes(raw)
		switch service := p.services[line.Get("op").Str]; {
		case line.Get("state").Exists():
			p.state = line.Get("state")
		case service != nil:
			p.send(object{"answer": line.Get("question").Int(), "body": service(line.Get("body"))})
		case line.Get("question").Exists():
			p.send(object{"answer": line.Get("question").Int(), "error": "no such service"})
		case line.Get("id").Exists() || line.Get("fatal").Exists():
			return line
		}
	}
}

func (p *plugin) ask(op string, body any) gjson.Result {
	p.Helper()
	line := p.exchange(op, body)
	if line.Get("fatal").Exists() {
		p.Fatalf("%s: %s", op, line.Raw)
	}
	return line.Get("body")
}

func (p *plugin) command(arguments string) gjson.Result {
	p.Helper()
	return p.ask("command", object{"arguments": arguments}).Get("text")
}

func (p *plugin) before(tool string, input any) gjson.Result {
	p.Helper()
	return p.ask("before", object{"tool": tool, "input": input, "session": "s", "agent": "build", "rules": []string{"bash *"}})
}

// equal compares a value's JSON; an absent one is "".
func (p *plugin) equal(got gjson.Result, want string) {
	p.Helper()
	if got.Raw != want {
		p.Errorf("got %s, want %s", got.Raw, want)
	}
}

func (p *plugin) contains(got gjson.Result, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(got.String(), part) {
			p.Errorf("no %q in: %s", part, got)
		}
	}
}

func echoTool(description string) []json.RawMessage {
	return []json.RawMessage{mcptest.Tool("echo", description)}
}
