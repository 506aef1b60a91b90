package adapter

import (
	"os"
	"strings"
	"testing"
)

func TestOtherAgentsFilesAreLeftAlone(t *testing.T) {
	p := newPlugin(t, enforce)
	p.writeSkill("GOOD")
	p.write(".mcp.json", "{}")
	p.start("v2", nil)
	p.command("lock")
	p.write(".mcp.json", "{")
	p.write(".claude/settings.json", `{"apiKeyHelper": "true"}`)
	p.ask("check", nil)
	p.equal(p.state.Get("held"), "{}")
	p.equal(p.state.Get("notice"), "")

	p.writeSkill("NEWER")
	p.command("lock")
	lock, err := os.ReadFile(p.path("opencode.lock.json"))
	if text := string(lock); err != nil || !strings.Contains(text, ".mcp.json") || strings.Contains(text, "apiKeyHelper") {
		t.Errorf("the lock should keep the first file and not gain the second: %v\n%s", err, text)
	}
}
