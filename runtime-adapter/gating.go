package adapter

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"integrity/audit/report"
	"integrity/audit/settings"
	"integrity/audit/settings/rule"
	"integrity/lockfile"
	"integrity/runtime-adapter/gate"
)

// gating holds the gate for as long as the settings stay the same.
type gating struct {
	mu       sync.Mutex
	settings settings.Settings
	gate     *gate.Gate
	err      error
}

// gateOf returns nil while the allowlist and the guard are both off.
func (c *child) gateOf(v *view) (*gate.Gate, error) {
	s, held := v.settings, &c.gating
	if !s.Allowlist && !s.Guard {
		return nil, nil
	}
	held.mu.Lock()
	defer held.mu.Unlock()
	if !reflect.DeepEqual(s, held.settings) {
		held.settings = s
		held.gate, held.err = gate.New(gate.Options{
			Project: c.view.Load().root, Allow: s.Allow, Deny: s.Deny, Allowlist: s.Allowlist, Guard: s.Guard,
			Getenv: os.Getenv, Log: func(line string) { c.trace.log("gate", "line", line) },
		})
	}
	return held.gate, held.err
}

// describeGate adds to the state what the plugin and the user need to know of the gate.
func (c *child) describeGate(v *view, s *state) {
	if v.settings.Allowlist {
		s.Rules = fmt.Sprintf("%#v %q", v.settings.Allow, v.settings.Deny)
	}
	switch g, err := c.gateOf(v); {
	case err != nil:
		s.Notice = append(s.Notice, "integrity: "+report.Safe(err.Error())+" (calls are refused until then)")
	case g != nil && g.Notice() != "":
		s.Notice = append(s.Notice, "integrity: "+g.Notice())
	}
}

// gateCall judges a call before OpenCode looks at its own permissions.
func (c *child) gateCall(ctx context.Context, v *view, call toolCall) callVerdict {
	g, err := c.gateOf(v)
	if err != nil {
		return callVerdict{Refuse: "integrity refuses this: " + err.Error()}
	} else if g == nil {
		return callVerdict{}
	}
	request := c.gateRequest(call)
	verdict := c.judgeCall(ctx, g, call, request)
	switch {
	case verdict.Decision == gate.Deny:
		return callVerdict{Refuse: verdict.Message()}
	case verdict.Untouched:
		return callVerdict{}
	case c.host == lockfile.HostV1:
		return v1Verdict(call, request, verdict, c.leavesProject(v, request))
	case request.Action != rule.Shell:
		return callVerdict{} // V2 says what such a call acts on when it evaluates it.
	}
	return callVerdict{Effect: verdict.Decision, Unseen: verdict.Decision == gate.Ask && gate.OnlyChangesFolder(request.Resources[0])}
}

func (c *child) gateRequest(call toolCall) gate.Request {
	request := gate.Request{Action: rule.Scope(call.Tool), Dir: c.directory, Servers: append([]string{}, call.Servers...)}
	var resource string
	switch request.Action {
	case rule.Shell:
		resource, request.Dir = call.text("command"), c.workdir(call)
	case rule.Edit, rule.Read:
		request.Resources = patchedPaths(call.text("patchText"))
		if call.Tool == "patch" || call.Tool == "apply_patch" {
			return request
		}
		// The other version's argument would be ignored, and so could be a decoy.
		resource = call.text("path")
		if c.host == lockfile.HostV1 {
			resource = call.text("filePath")
		}
	case "skill", "subagent":
		resource = call.text("id", "agent")
		if c.host == lockfile.HostV1 {
			resource = call.text(map[string]string{"skill": "name", "subagent": "subagent_type"}[request.Action])
		}
	case "grep", "glob":
		resource = call.text("pattern")
	case "read_mcp_resource":
		request.Action, resource = rule.MCP, call.text("server")
	}
	request.Resources = []string{resource}
	return request
}

func (c *child) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.directory, path)
}

// workdir is the folder in which a shell call would run.
func (c *child) workdir(call toolCall) string { return c.absolute(call.text("workdir", "cwd")) }

// leavesProject reports whether a read plainly names an outside path, about which OpenCode asks by itself.
func (c *child) leavesProject(v *view, request gate.Request) bool {
	return request.Action == rule.Read && len(request.Resources) == 1 && !within(c.absolute(request.Resources[0]), v.root)
}

func (c *child) judgeCall(ctx context.Context, g *gate.Gate, call toolCall, request gate.Request) gate.Verdict {
	command, isCommand := call.Input["command"].(string)
	verdict := g.CheckTool(ctx, request, command, isCommand)
	if folder := c.absolute(call.text("path")); (call.Tool == "grep" || call.Tool == "glob") && !within(folder, c.view.Load().root) {
		if outside := g.Check(ctx, gate.Request{Action: rule.External, Resources: []string{filepath.Join(folder, "*")}}); outside.Decision == gate.Deny {
			return outside
		}
	}
	if !g.Reviewable(verdict, command) {
		return verdict
	}
	return g.Reviewed(verdict, c.review(ctx, g, call.Session, verdict, command))
}

// review has the plugin put a blocked command to a model. Any failure is an empty answer.
func (c *child) review(ctx context.Context, g *gate.Gate, session string, verdict gate.Verdict, command string) (answer string) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(g.Review(verdict, command, nil).TimeoutMS)*time.Millisecond)
	defer cancel()
	var conversation []gate.Message
	err := c.wire.ask(ctx, "conversation", session, &conversation)
	if err == nil {
		err = c.wire.ask(ctx, "review", struct {
			gate.Review
			Session string `json:"session"`
		}{g.Review(verdict, command, conversation), session}, &answer)
	}
	if err != nil {
		c.trace.log("review failed", "timedOut", ctx.Err() != nil)
		return ""
	}
	return answer
}

// v1Verdict turns an allow or an ask into what V1's dialog rules need.
func v1Verdict(call toolCall, request gate.Request, verdict gate.Verdict, leavesProject bool) callVerdict {
	permission, opens := gate.V1Dialog(call.Tool, call.Agent, call.Servers, call.Rules)
	reply := callVerdict{Effect: verdict.Decision, Permission: permission}
	switch {
	case verdict.Decision == gate.Allow || leavesProject:
	case request.Action == rule.Read:
		reply.Refuse = "integrity refuses this: the path leaves the project by a link; read the real path, so that the user is asked"
	case permission != "" && !opens:
		reply.Refuse = "integrity refuses this: it needs the user's approval, and this agent cannot ask for it; the user can add an allow rule, or run /integrity check to reload"
	case request.Action == rule.Shell:
		reply.Prefix = verdict.AskLine()
	}
	return reply
}

// permissionRequest is what V2's evaluate hook is asked about.
type permissionRequest struct {
	Action    string   `json:"action"`
	Resources []string `json:"resources"`
	Servers   []string `json:"servers"`
	Workdir   string   `json:"workdir"`
}

// permit answers V2's evaluate hook. No effect leaves the decision to OpenCode.
func (c *child) permit(ctx context.Context, asked permissionRequest) callVerdict {
	v := c.view.Load()
	g, err := c.gateOf(v)
	if g == nil || err != nil { // With an error, the call was refused before it got here.
		return callVerdict{}
	}
	request := gate.Request{Action: asked.Action, Resources: asked.Resources, Dir: c.absolute(asked.Workdir), Servers: append([]string{}, asked.Servers...)}
	switch verdict := g.CheckTool(ctx, request, "", false); {
	case verdict.Decision == gate.Deny:
		return callVerdict{Effect: gate.Deny, Refuse: verdict.Message()}
	case verdict.Untouched || c.leavesProject(v, request):
		return callVerdict{}
	default:
		return callVerdict{Effect: verdict.Decision}
	}
}

// v1Permissions are the permission objects of V1's config, whose order counts.
type v1Permissions struct {
	Shared  json.RawMessage            `json:"shared"`
	Agents  map[string]json.RawMessage `json:"agents"`
	Servers []string                   `json:"servers"`
}

// dialogs gives, for each V1 agent, the rules that open a dialog where the gate may ask.
func (c *child) dialogs(ctx context.Context, config v1Permissions) map[string][]gate.V1Rule {
	v, rules := c.view.Load(), map[string][]gate.V1Rule{}
	if g, _ := c.gateOf(v); g != nil && v.settings.Allowlist {
		for agent, own := range config.Agents {
			rules[agent] = g.DialogRules(ctx, agent, config.Servers, gjson.ParseBytes(config.Shared), gjson.ParseBytes(own))
		}
	}
	return rules
}
