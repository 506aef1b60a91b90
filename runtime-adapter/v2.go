package adapter

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"integrity/audit/mcp"
	"integrity/audit/settings/rule"
	"integrity/lockfile"
	"integrity/runtime-adapter/gate"
	"integrity/runtime-adapter/relay"
)

// v2 reloads its lists in place, shows plugins the servers' tools, and lets them decide each permission request.
type v2 struct{ *child }

func (v v2) handlers() map[string]handler {
	return map[string]handler{"tools": typed(v.tools), "permit": typed(v.permit)}
}

func (v2) arguments() (file string, skill, subagent []string) {
	return "path", []string{"id", "agent"}, []string{"id", "agent"}
}

func (v2) assetsBehind(string) []lockfile.Key { return nil }

func (v v2) noteInstructions(list relay.List) { v.record(list) }

func (v2) resendsInstructions() bool { return true }

func (v2) startsHidden() bool { return true }

func (v2) amend(*checkResult, *state) {}

func (v2) dialog(_ *checkResult, _ toolCall, request gate.Request, verdict gate.Verdict) callVerdict {
	if request.Action != rule.Shell {
		return callVerdict{} // V2 says what such a call acts on when it evaluates it.
	}
	return callVerdict{
		Effect: verdict.Decision, Reason: dialogReason(verdict),
		ForceDialog: verdict.Decision == gate.Ask && gate.OnlyChangesFolder(request.Resources[0]),
	}
}

// permissionRequest is what V2's evaluate hook is asked about.
type permissionRequest struct {
	Action    string   `json:"action"`
	Resources []string `json:"resources"`
	Servers   []string `json:"servers"`
	Workdir   string   `json:"workdir"`
}

// permit answers V2's evaluate hook. No effect leaves the decision to OpenCode.
func (v v2) permit(ctx context.Context, asked permissionRequest) callVerdict {
	r := v.latest.Load()
	g, err := v.gateOf(r)
	if g == nil || err != nil { // With an error, the call was refused before it got here.
		return callVerdict{}
	}
	servers := append([]string{}, asked.Servers...) // nil would mean "unknown"
	request := gate.Request{Action: asked.Action, Resources: asked.Resources, Dir: v.absolute(asked.Workdir), Servers: servers}
	request.Locked = r.namesLockedSkill(request)
	switch verdict := g.CheckTool(ctx, request, "", false); {
	case verdict.Decision == gate.Deny:
		return callVerdict{Effect: gate.Deny, Refuse: verdict.Message()}
	case verdict.Untouched || v.leavesProject(r, request):
		return callVerdict{}
	default:
		return callVerdict{Effect: verdict.Decision, Reason: dialogReason(verdict)}
	}
}

type toolsRequest struct {
	Tools []struct {
		// Servers are those whose names give the tool's namespace. There is one, unless two differ only in punctuation.
		Servers    []string        `json:"servers"`
		Descriptor json.RawMessage `json:"descriptor"`
	} `json:"tools"`
	// Commands are all slash commands that may be a server's prompt.
	Commands []struct{ Name, Description string } `json:"commands"`
}

type toolsReply struct {
	Allowed []bool `json:"allowed"`
}

// tools compares all the MCP tools and prompts that V2 has now.
func (v v2) tools(_ context.Context, request toolsRequest) toolsReply {
	v.publishing.Lock()
	defer v.publishing.Unlock()
	r, byServer, positions := v.latest.Load(), map[string][]json.RawMessage{}, map[string][]int{}
	for _, list := range v.lists.all() {
		if list.Part == lockfile.PartTool {
			byServer[list.Server] = nil // it may have stopped
		}
	}
	reply := toolsReply{Allowed: make([]bool, len(request.Tools))}
	for i, tool := range request.Tools {
		server := v.serverOf(r, tool.Servers, tool.Descriptor)
		byServer[server], positions[server], reply.Allowed[i] = append(byServer[server], tool.Descriptor), append(positions[server], i), true
	}
	for server, entries := range byServer {
		list := v.store(r, servedList{List: relay.List{Server: server, Part: lockfile.PartTool, Entries: entries, Complete: len(entries) > 0}})
		for _, i := range list.held {
			reply.Allowed[positions[server][i]] = false
		}
	}
	v.storePrompts(r, request)
	v.publish()
	return reply
}

// serverOf picks a tool's server: one whose lock has the tool, else any that was captured, so that the doubt lets nothing through.
func (v v2) serverOf(r *checkResult, servers []string, descriptor json.RawMessage) (likeliest string) {
	for i, server := range servers {
		hasLists := len(servers) > 1 && r.server(server) != nil && r.server(server).Captured != nil
		alone := relay.List{Server: server, Part: lockfile.PartTool, Entries: []json.RawMessage{descriptor}}
		if hasLists && len(v.compare(r, servedList{List: alone}).held) == 0 {
			return server
		}
		if hasLists || i == 0 {
			likeliest = server
		}
	}
	return likeliest
}

// storePrompts compares the prompts, which V2 shows a plugin only as commands named server:prompt, without their arguments.
func (v v2) storePrompts(r *checkResult, request toolsRequest) {
	for _, server := range v.lists.declaredNames() {
		list := relay.List{Server: server, Part: lockfile.PartPrompt}
		var locked []lockfile.Descriptor
		if e := r.server(server); e != nil {
			locked = e.Captured.List(lockfile.PartPrompt)
		}
		for _, command := range request.Commands {
			name, isPrompt := strings.CutPrefix(command.Name, mcp.IDPart(server)+":")
			if !isPrompt || len(r.find(lockfile.Command, command.Name)) > 0 {
				continue
			}
			// A command's name has lost its punctuation.
			if i := slices.IndexFunc(locked, func(d lockfile.Descriptor) bool { return mcp.IDPart(d.Name) == name }); i >= 0 {
				name = locked[i].Name
			}
			entry, _ := json.Marshal(map[string]string{"name": name, "description": command.Description}) // strings always do
			list.Entries = append(list.Entries, entry)
		}
		v.store(r, servedList{List: list})
	}
}
