package adapter

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"integrity/audit/report"
	"integrity/audit/settings"
	"integrity/audit/settings/rule"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/runtime-adapter/gate"
)

// gateCache holds the gate for as long as the settings stay the same.
type gateCache struct {
	mu       sync.Mutex
	settings settings.Settings
	gate     *gate.Gate
	err      error
}

// gateOf returns nil while all of the gate is off.
func (c *child) gateOf(r *checkResult) (*gate.Gate, error) {
	s, cache := r.settings, &c.gateCache
	if !s.Gated() {
		return nil, nil
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if !reflect.DeepEqual(s, cache.settings) {
		cache.settings = s
		cache.gate, cache.err = gate.New(gateOptions(r, os.Getenv, func(line string) { c.trace.log("gate", "line", line) }))
	}
	return cache.gate, cache.err
}

func gateOptions(r *checkResult, getenv func(string) string, log func(string)) gate.Options {
	s := r.settings
	return gate.Options{Project: r.root, Allow: s.Allow, Deny: s.Deny, Allowlist: s.Allowlist, Guard: s.Guard, Getenv: getenv, Log: log}
}

// namesLockedSkill reports whether a request is for one skill, which is in a lock and matches it.
func (r *checkResult) namesLockedSkill(request gate.Request) bool {
	if request.Action != "skill" || len(request.Resources) != 1 || r.failed {
		return false
	}
	skills := r.find(lockfile.Skill, request.Resources[0])
	return len(skills) > 0 && !slices.ContainsFunc(skills, func(e *assetState) bool { return e.drifted || !e.result.Locked })
}

// dialogReason is what the user is told beside a dialog.
func dialogReason(verdict gate.Verdict) string {
	if verdict.Decision != gate.Ask {
		return ""
	}
	return verdict.Message()
}

// gateNotice is what the user needs to know of the gate.
func (c *child) gateNotice(r *checkResult) []string {
	switch g, err := c.gateOf(r); {
	case err != nil:
		return []string{"integrity: " + report.Safe(err.Error()) + " (calls are refused until then)"}
	case g != nil && g.Notice() != "":
		return []string{"integrity: " + g.Notice()}
	}
	return nil
}

// gateCall puts a call to the gate before OpenCode looks at its own permissions.
func (c *child) gateCall(ctx context.Context, r *checkResult, call toolCall) callVerdict {
	g, err := c.gateOf(r)
	if err != nil {
		return callVerdict{Refuse: "integrity refuses this: " + err.Error()}
	} else if g == nil {
		return callVerdict{}
	}
	request := c.gateRequest(call)
	request.Locked = r.namesLockedSkill(request)
	verdict := c.checkCall(ctx, g, call, request)
	switch {
	case verdict.Decision == gate.Deny:
		return callVerdict{Refuse: verdict.Message()}
	case verdict.Untouched:
		return callVerdict{}
	}
	return c.version.dialog(r, call, request, verdict)
}

func (c *child) gateRequest(call toolCall) gate.Request {
	request := gate.Request{Action: rule.Scope(call.Tool), Dir: c.directory, Servers: append([]string{}, call.Servers...)}
	var resource string
	file, skill, subagent := c.version.arguments()
	switch request.Action {
	case rule.Shell:
		resource, request.Dir = call.text("command"), c.workdir(call)
	case rule.Edit, rule.Read:
		request.Resources = patchedPaths(call.text("patchText"))
		if call.Tool == "patch" || call.Tool == "apply_patch" {
			return request
		}
		resource = call.text(file)
	case "skill":
		resource = call.text(skill...)
	case "subagent":
		resource = call.text(subagent...)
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
func (c *child) leavesProject(r *checkResult, request gate.Request) bool {
	return request.Action == rule.Read && len(request.Resources) == 1 && !tree.Within(filepath.Clean(c.absolute(request.Resources[0])), r.root)
}

func (c *child) checkCall(ctx context.Context, g *gate.Gate, call toolCall, request gate.Request) gate.Verdict {
	command, isCommand := call.Input["command"].(string)
	verdict := g.CheckTool(ctx, request, command, isCommand)
	if folder := c.absolute(call.text("path")); (call.Tool == "grep" || call.Tool == "glob") &&
		!tree.Within(filepath.Clean(folder), c.latest.Load().root) {
		outside := g.Check(ctx, gate.Request{Action: rule.External, Resources: []string{filepath.Join(folder, "*")}})
		if outside.Decision == gate.Deny {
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
