package adapter

import (
	"encoding/json"

	"integrity/audit/mcp"
	"integrity/lockfile"
	"integrity/runtime-adapter/gate"
	"integrity/runtime-adapter/relay"
)

// version is all that the child does differently for OpenCode V1 and V2.
type version interface {
	// handlers are the requests that only this version's plugin sends.
	handlers() map[string]handler
	// arguments names the arguments in which a call gives a file, a skill or a subagent.
	// The other version's would be ignored, and so could be a decoy.
	arguments() (file string, skill, subagent []string)
	// assetsBehind names the assets that a tool may come from, if no server has listed it.
	assetsBehind(tool string) []lockfile.Key
	// dialog turns the gate's allow or ask into what makes OpenCode act on it.
	dialog(r *checkResult, call toolCall, request gate.Request, verdict gate.Verdict) callVerdict
	// noteInstructions is given a server's instructions as a model request has them.
	noteInstructions(list relay.List)
	// resendsInstructions reports whether a request may have an instruction file as it was earlier in the session.
	resendsInstructions() bool
	// startsHidden reports whether OpenCode can start a held server with its tools hidden, so that they can be locked.
	startsHidden() bool
	// amend completes a state that is about to be published.
	amend(r *checkResult, s *state)
}

func newVersion(c *child, hello greeting) (version, error) {
	switch c.host {
	case lockfile.HostV1:
		return &v1{child: c, socket: hello.Socket, loaded: hello.Loaded, everHeld: readOnce(hello.Held), listed: map[string]bool{}}, nil
	case lockfile.HostV2:
		return v2{c}, nil
	default:
		return nil, errProtocol
	}
}

// asListing puts the entries of a list in the form that the lock's normaliser takes. V2 shows a plugin only some members of a tool.
func asListing(host lockfile.Host, part lockfile.Part, entries []json.RawMessage) mcp.Listing {
	listing := mcp.Listing{Host: host, PluginView: host == lockfile.HostV2}
	switch part {
	case lockfile.PartTool:
		listing.Tools = entries
	case lockfile.PartPrompt:
		listing.Prompts = entries
	default:
		for _, text := range entries {
			_ = json.Unmarshal(text, &listing.Instructions) // OpenCode takes nothing but a string either
		}
	}
	return listing
}
