package adapter

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"integrity/audit/settings"
	"integrity/audit/settings/rule"
	"integrity/lockfile"
	"integrity/runtime-adapter/gate"
	"integrity/runtime-adapter/relay"
)

// v1 reads its config and each asset once, shows plugins no server's lists, and opens a dialog only for a permission rule.
type v1 struct {
	*child
	socket string

	// The child's publishing mutex guards the rest. loaded is nil until V1 has read its config.
	loaded *loadedConfig
	// everHeld stays held until V1 reloads, since V1 may have read it while it differed from the lock.
	everHeld map[lockfile.Kind][]string
	// listed are the remote servers whose lists the plugin has had this child fetch.
	listed map[string]bool
}

// loadedConfig is how things stood when V1 read its config. The plugin keeps it for the next child.
type loadedConfig struct {
	Unchecked bool `json:"unchecked,omitempty"`
	// Allowlist is what the dialog rules were made for; see allowlistID.
	Allowlist string `json:"allowlist,omitempty"`
	// Guard says that they include the rule by which the guard asks.
	Guard bool `json:"guard,omitempty"`
}

// allowlistID changes with the allowlist, and is empty while that is off.
func allowlistID(r *checkResult) string {
	if !r.settings.Allowlist {
		return ""
	}
	return fmt.Sprintf("%#v %q", r.settings.Allow, r.settings.Deny)
}

func (v *v1) handlers() map[string]handler {
	before := func(ctx context.Context, call toolCall) callVerdict {
		defer v.rememberHeld()
		return v.before(ctx, call)
	}
	return map[string]handler{"before": typed(before), "config": typed(v.config), "turn": typed(v.turn), "remote": typed(v.remote)}
}

func (*v1) arguments() (file string, skill, subagent []string) {
	return "filePath", []string{"name"}, []string{"subagent_type"}
}

// A file's tools are named after it, and so are a server's.
func (*v1) assetsBehind(tool string) (keys []lockfile.Key) {
	for end := range len(tool) + 1 {
		if end == len(tool) || tool[end] == '_' {
			keys = append(keys, lockfile.Key{Kind: lockfile.Tool, ID: tool[:end]}, lockfile.Key{Kind: lockfile.MCP, ID: tool[:end]})
		}
	}
	return keys
}

func (*v1) noteInstructions(relay.List) {} // the relays and our own client have reported them already

func (*v1) resendsInstructions() bool { return false }

func (*v1) startsHidden() bool { return false }

func (v *v1) amend(r *checkResult, s *state) {
	released := false
	for kind, names := range v.everHeld {
		now := slices.Compact(slices.Sorted(slices.Values(s.Held[kind])))
		s.Held[kind] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(now, names))))
		released = released || len(s.Held[kind]) > len(now)
	}
	s.Reload = v.loaded != nil && !s.AllServers && (released || *v.loaded != loadedConfig{Allowlist: allowlistID(r), Guard: r.settings.Guard})
	if s.Reload {
		s.Notice = append(s.Notice, "integrity: run /integrity check to load again what was held back")
	}
}

func (v *v1) rememberHeld() {
	v.publishing.Lock()
	defer v.publishing.Unlock()
	v.everHeld = readOnce(v.published.Held)
}

// readOnce leaves out the kinds that V1 reads again without a reload.
func readOnce(held map[lockfile.Kind][]string) map[lockfile.Kind][]string {
	held = maps.Clone(held)
	delete(held, lockfile.MCPTool)
	delete(held, heldPrompts)
	delete(held, lockfile.Instruction)
	return held
}

// configRequest is V1's config without what is held back. The order of servers and of a permission object's members counts.
type configRequest struct {
	Servers    []string        `json:"servers"`
	Permission json.RawMessage `json:"permission"`
	// Agents has each agent's own permission object.
	Agents map[string]json.RawMessage `json:"agents"`
}

type configReply struct {
	// Relay is the arguments of our binary that stand between V1 and a local server, whose name and command follow them.
	Relay []string `json:"relay"`
	// Rules open, by agent, a dialog wherever the gate may ask.
	Rules  map[string][]gate.V1Rule `json:"rules"`
	Loaded loadedConfig             `json:"loaded"`
}

func (v *v1) config(ctx context.Context, config configRequest) configReply {
	r := v.latest.Load()
	reply := configReply{
		Relay: relay.Relay{Socket: v.socket, Hold: r.holding()}.Args(), Rules: map[string][]gate.V1Rule{},
		Loaded: loadedConfig{r.failed && r.holding(), allowlistID(r), r.settings.Guard},
	}
	if g, _ := v.gateOf(r); g != nil && (r.settings.Allowlist || r.settings.Guard) {
		for _, agent := range slices.AppendSeq([]string{"build", "plan", "general", "explore"}, maps.Keys(config.Agents)) {
			reply.Rules[agent] = g.DialogRules(ctx, agent, config.Servers, gjson.ParseBytes(config.Permission),
				gjson.ParseBytes(config.Agents[agent]))
		}
	}
	v.rememberHeld()
	v.publishing.Lock()
	defer v.publishing.Unlock()
	v.loaded = &reply.Loaded
	return reply
}

type turnReply struct {
	// Reconnect are local servers whose relay held back tools that are now locked.
	Reconnect []string `json:"reconnect,omitempty"`
}

// turn follows a check. A child that replaced another lists the remote servers here.
func (v *v1) turn(ctx context.Context, remote remoteRequest) (reply turnReply) {
	v.publishing.Lock()
	unlisted := slices.DeleteFunc(slices.Clone(remote.Servers), func(server string) bool { return v.listed[server] })
	if v.published.Mode != settings.Warn {
		reply.Reconnect = slices.DeleteFunc(v.lists.released, func(server string) bool { return slices.Contains(remote.Servers, server) })
		v.lists.released = nil
	}
	v.publishing.Unlock()
	v.remote(ctx, remoteRequest{unlisted})
	v.rememberHeld()
	return reply
}

func (v *v1) dialog(r *checkResult, call toolCall, request gate.Request, verdict gate.Verdict) callVerdict {
	permission, opens := gate.V1Dialog(call.Tool, call.Agent, call.Servers, call.Rules)
	reply := callVerdict{Effect: verdict.Decision, Permission: permission, Reason: dialogReason(verdict)}
	switch {
	case verdict.Decision == gate.Allow || v.leavesProject(r, request):
	case request.Action == rule.Read:
		reply.Refuse = "integrity refuses this: the path leaves the project by a link; read the real path, so that the user is asked"
	case permission != "" && !opens:
		reply.Refuse = "integrity refuses this (" + verdict.Rule + "): " + verdict.Reason + ", so it needs the user's approval, " +
			"and this agent cannot ask for it; the user can add an allow rule, or run /integrity check to reload"
	case request.Action == rule.Shell:
		reply.Prefix = verdict.AskLine()
	}
	return reply
}
