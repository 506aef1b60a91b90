package e2e

import (
	"net"
	"slices"
	"strings"
	"testing"

	"integrity/e2e/harness"
)

func TestHarnessHasOnlyLoopback(t *testing.T) {
	harness.Require(t)
	addresses, err := net.InterfaceAddrs()
	if err != nil || len(addresses) == 0 {
		t.Fatal(addresses, err)
	}
	for _, address := range addresses {
		if !address.(*net.IPNet).IP.IsLoopback() {
			t.Errorf("the tests can use %s", address)
		}
	}
}

func TestHarnessDrivesOpenCode(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		box.Registry.Publish(harness.Object{"name": "demo", "version": "1.0.0", "type": "module", "main": "index.js"},
			harness.Files{"index.js": `export default { id: "demo", server: async () => ({}), setup() {} }`})
		box.Write(harness.Files{
			"opencode.json": harness.Object{
				"plugin":     []string{"demo"},
				"permission": harness.Object{"bash": harness.Object{"touch *": "ask"}},
				"mcp":        harness.Object{"all": harness.Object{"type": "local", "command": harness.Everything("stdio")}},
			},
			".opencode/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\nSKILL-BODY\n",
			".opencode/commands/hello.md":    "COMMAND-BODY\n",
		})
		server := box.Serve(version)
		loaded := server.Loaded()
		if loaded.MCP["all"] != "connected" || !slices.Contains(loaded.Plugins, "demo") ||
			!slices.Contains(loaded.Skills, "tidy") || !slices.Contains(loaded.Commands, "hello") || !slices.Contains(loaded.Agents, "build") {
			t.Errorf("loaded %+v", loaded)
		}
		session := server.Session()
		turn := session.Turn(version.Shell("touch marker"), version.Skill("tidy"))
		if len(turn.Asks) != 1 || !box.Exists("marker") || !strings.Contains(turn.Results[1], "SKILL-BODY") {
			t.Errorf("asks %v, results %q", turn.Asks, turn.Results)
		}
		if turn := session.Command("hello", ""); turn.Err != nil || !turn.Sent("COMMAND-BODY") {
			t.Errorf("the command did not reach the model: %v", turn.Err)
		}
	})
}
