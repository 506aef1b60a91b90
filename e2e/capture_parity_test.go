package e2e

import (
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/audit/mcp/mcptest"
	"integrity/e2e/harness"
)

// Servers that bend the protocol: the tools that the lock holds for a host are the ones that its model gets.
func TestCaptureHoldsWhatTheModelGetsFromOddServers(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		one, scroll := []json.RawMessage{mcptest.Tool("real", "")}, "scroll"
		servers := harness.Object{}
		local := func(name, protocol, filter string, script mcptest.Script) {
			script.Tools, script.Silent = one, true
			box.Write(harness.Files{"~/" + name: script, "~/" + name + ".sh": `mcp-fixture "$HOME/` + name + `"` + filter})
			servers[name] = harness.Object{"type": "local", "command": []string{"sh", box.Path("~/" + name + ".sh")}, "codemode": false}
			if protocol != "" {
				servers[name].(harness.Object)["protocol"] = protocol
			}
		}
		// twice sends the tool list under another name and with an edit, and then as it was.
		twice := func(edit string) string { return ` | sed -u '/"tools":\[/{h;s/real/first/;` + edit + `;p;x}'` }
		local("oddscroll", "", "", mcptest.Script{Filler: 3, PageSize: 1, Cursor: &scroll})
		for name, offer := range map[string]string{
			"oddempty":  "{}",
			"oddmodern": `{"supportedVersions":["2026-07-28"],"capabilities":{}}`,
			"oddflag":   `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":1}}}`,
			"oddtext":   `{"supportedVersions":["2026-07-28"],"capabilities":{},"instructions":1}`,
		} {
			local(name, "auto", "", mcptest.Script{Discover: json.RawMessage(offer), V2Tools: []json.RawMessage{mcptest.Tool("new", "")}})
		}
		local("oddprompts", "", "", mcptest.Script{Refuse: "prompts/list"})
		local("oddbom", "", twice("s/^/\ufeff/"), mcptest.Script{})
		local("oddmember", "", twice(`s/^{/{"more":1,/`), mcptest.Script{})
		local("oddmeta", "", twice(`s/"result":{/&"_meta":1,/`), mcptest.Script{})
		local("oddid", "", twice(`s/"id":\([0-9]*\)/"id":"\1.0"/`), mcptest.Script{})
		box.Write(harness.Files{"~/remote": mcptest.Script{Tools: one, Silent: true}})
		for name, form := range map[string][2]string{
			"oddbatch": {"application/json", "[%s]"}, "oddnoise": {"text/event-stream", "\ufeffdata: ping\r\rdata: %s\n\n"},
		} {
			remote := httptest.NewServer(mcptest.Reframe(mcptest.Handler(box.Path("~/remote")), form[0], form[1]))
			t.Cleanup(remote.Close)
			servers[name] = harness.Object{"type": "remote", "url": remote.URL + "/mcp", "codemode": false}
		}
		box.Write(harness.Files{"opencode.json": harness.Object{"mcp": harness.Object{"servers": servers}}})
		box.MustIntegrity("lock", "--live", "--accept-findings")

		host := map[harness.Version]string{harness.V1: "v1", harness.V2: "v2"}[version]
		var ours, theirs []string
		for name, server := range gjson.Get(box.Read("opencode.lock.json"), "assets.mcp").Map() {
			for _, tool := range server.Get("captured.tools").Array() {
				// V1 gives up at a repeated cursor, and we read on for both.
				if strings.Contains(tool.Get("hosts").Raw, host) && (host != "v1" || name != "oddscroll") {
					ours = append(ours, name+"_"+tool.Get("name").Str)
				}
			}
		}
		opencode := box.Serve(version)
		defer opencode.Stop()
		opencode.MCP()
		// V2 offers a server's tools a moment after it has connected.
		for tries := 0; tries < 3 && len(theirs) < len(ours); tries++ {
			theirs = nil
			for _, request := range opencode.Session().Turn().Requests {
				for _, name := range gjson.Get(request, `tools.#(function.name%"odd*")#.function.name`).Array() {
					theirs = append(theirs, name.Str)
				}
			}
			slices.Sort(theirs)
			theirs = slices.Compact(theirs)
		}
		if slices.Sort(ours); len(ours) == 0 || !slices.Equal(ours, theirs) {
			t.Errorf("we locked\n%s\nthe model got\n%s", ours, theirs)
		}
	})
}
