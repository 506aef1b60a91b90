package mcp

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"integrity/audit/mcp/mcptest"
)

func TestAskReadsOnWhileARepeatedCursorBringsNewPages(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		for _, cursor := range []string{"scroll", ""} {
			script := mcptest.Script{Tools: tools("a", "b", "c", "d"), PageSize: 1, Cursor: &cursor, Silent: true}
			wantTools(t, serve(t, transport, script), "a b c d")
			script.Tools = tools("a", "b", "b", "c")
			wantTools(t, serve(t, transport, script), "a b")
			script.Filler = maxRepeatingPages + 1
			script.Tools = nil
			_ = wantFailure(t, serve(t, transport, script), "goes round in a circle")
		}
	})
}

func TestAutoFallsBackUnlessDiscoverOffersOurVersion(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport string) {
		for _, offer := range []string{
			`{}`, `{"supportedVersions":["2099-01-01"],"capabilities":{}}`, `{"supportedVersions":["2026-07-28"]}`,
			`{"supportedVersions":["2026-07-28",null],"capabilities":{}}`,
			`{"supportedVersions":["2026-07-28"],"capabilities":{},"instructions":1}`,
			`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":1}}}`,
			`{"supportedVersions":["2026-07-28"],"capabilities":{"extensions":{"a":1}}}`,
		} {
			server := serve(t, transport, mcptest.Script{V2Tools: tools("new"), Discover: json.RawMessage(offer), Silent: true})
			server.Protocol = "auto"
			wantTools(t, server, "new")
			server.Protocol = discoverVersion
			if _, err := Ask(t.Context(), server, v2); err == nil {
				t.Errorf("%s passed for a server without tools", offer)
			}
		}
	})
}

func TestAutoFallsBackFromALocalServerThatIgnoresDiscover(t *testing.T) {
	t.Parallel()
	server := serve(t, "stdio", mcptest.Script{Tools: tools("a"), Hang: "server/discover", Silent: true})
	server.Protocol, server.Timeout = "auto", 3*time.Second
	wantTools(t, server, "a")
}

func TestAskKeepsTheToolsWhenThePromptsFail(t *testing.T) {
	for _, script := range []mcptest.Script{{Refuse: "prompts/list"}, {Exit: "prompts/list"}} {
		script.Tools, script.Instructions = tools("a"), "Be brief"
		listing, err := Ask(t.Context(), serve(t, "stdio", script), v1)
		if !errors.Is(err, ErrPrompts) || names(listing.Tools) != "a" || listing.Instructions != "Be brief" {
			t.Errorf("got %v, %v", listing, err)
		}
	}
}
