package adapter

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"integrity/audit/agent/opencode"
	"integrity/lockfile"
	"integrity/runtime-adapter/gate"
)

// toolCall is a call that the model has made and OpenCode has not run yet.
type toolCall struct {
	Tool    string    `json:"tool"`
	Input   arguments `json:"input"`
	Session string    `json:"session"`
	Call    string    `json:"call"`
	// Servers are the MCP servers that the tool may belong to. In V1, Rules are the keys of the Agent's permissions.
	Servers []string `json:"servers"`
	Agent   string   `json:"agent"`
	Rules   []string `json:"rules"`
}

// arguments are what the model wrote, which OpenCode has not validated yet.
type arguments map[string]any

// UnmarshalJSON takes anything but an object as no arguments, so that a bad call is no fault of the protocol.
func (a *arguments) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]any)(a))
	return nil
}

// text is the first of the named arguments that is a string.
func (t toolCall) text(names ...string) string {
	for _, name := range names {
		if text, ok := t.Input[name].(string); ok {
			return text
		}
	}
	return ""
}

// callVerdict answers a toolCall.
type callVerdict struct {
	// Refuse is what the model reads instead of a result.
	Refuse string `json:"refuse,omitempty"`
	// Effect is the gate's decision, if it has one. ForceDialog says that V2 will not open a dialog for it unasked.
	Effect      gate.Decision `json:"effect,omitempty"`
	ForceDialog bool          `json:"forceDialog,omitempty"`
	// Reason says why a dialog opens.
	Reason string `json:"reason,omitempty"`
	// Permission is the one that V1 checks for the call, and Prefix a first line that makes V1 ask about a command.
	Permission string `json:"permission,omitempty"`
	Prefix     string `json:"prefix,omitempty"`
}

const (
	refusedHeld = "integrity holds this back because it does not match the lock; the user can review it with /integrity diff"
	onlyTheUser = "only the user may change the lock, integrity's settings or its adapter"
)

// before checks again the asset that a call uses, and keeps the model away from the lock, which is what a mode or a gate rests on.
func (c *child) before(ctx context.Context, call toolCall) (verdict callVerdict) {
	r, held := c.latest.Load(), false
	for _, key := range c.assetsOf(r, call) {
		r = c.recheck(key.Kind, key.ID)
		held = held || r.holds(key.Kind, key.ID)
	}
	switch {
	case held || r.holding() && c.lists.holdsTool(call.Tool):
		verdict.Refuse = refusedHeld
	case r.holding() || r.gated():
		if step := c.tampering(r, call); step != "" {
			verdict.Refuse = "integrity refuses this: " + onlyTheUser + "; " + step
		}
	}
	if verdict.Refuse == "" {
		verdict = c.gateCall(ctx, r, call)
	}
	if verdict.Refuse != "" {
		c.trace.log("refused", "tool", modelSafe(call.Tool), "reason", verdict.Refuse)
	}
	return verdict
}

// assetsOf names the locked assets that a call may use.
func (c *child) assetsOf(r *checkResult, call toolCall) (keys []lockfile.Key) {
	add := func(kind lockfile.Kind, name string) {
		if len(r.find(kind, name)) > 0 {
			keys = append(keys, lockfile.Key{Kind: kind, ID: name})
		}
	}
	switch call.Tool {
	case "skill":
		add(lockfile.Skill, call.text("id"))
		add(lockfile.Skill, call.text("name"))
	case "task", "subagent":
		add(lockfile.Agent, call.text("subagent_type"))
		add(lockfile.Agent, call.text("agent"))
	}
	if server, ok := c.lists.owner(call.Tool); ok {
		return append(keys, lockfile.Key{Kind: lockfile.MCP, ID: server})
	}
	for _, key := range c.version.assetsBehind(call.Tool) {
		add(key.Kind, key.ID)
	}
	return keys
}

// tampering gives the model's next step if a call would change what only the user may, and otherwise "".
func (c *child) tampering(r *checkResult, call toolCall) (step string) {
	var paths []string
	protected := slices.Concat(r.protected, c.own)
	if namesSwitch(call.text("command") + call.text("content") + call.text("newString") + call.text("patchText")) {
		protected = append(protected, c.configs(r)...)
	}
	switch call.Tool {
	case "bash", "shell":
		return gate.Tampering(call.text("command"), c.workdir(call), protected)
	case "write", "edit":
		paths = []string{call.text("path"), call.text("filePath")}
	case "patch", "apply_patch":
		paths = patchedPaths(call.text("patchText"))
	}
	if slices.ContainsFunc(paths, func(path string) bool { return path != "" && gate.Protects(path, c.directory, protected) }) {
		return gate.AskToLock
	}
	return ""
}

// namesSwitch reports whether text has, as a word in any quoting, a plugin entry by which a V2 config turns the adapter off at once.
func namesSwitch(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`\\[],=", r) })
	// A lone dash turns off every plugin, but is also a common argument.
	return slices.Contains(words, "-"+opencode.AdapterID) || slices.Contains(words, "-*") ||
		strings.Contains(text, "plugin") && (strings.Contains(text, `"-"`) || strings.Contains(text, `"-\"`) || strings.Contains(text, `'-'`))
}

// configs are the places where OpenCode looks for a config, from the opened folder up.
func (c *child) configs(r *checkResult) (paths []string) {
	folders := []string{r.dirs.Config}
	for folder, below := c.directory, ""; folder != below; folder, below = filepath.Dir(folder), folder {
		folders = append(folders, folder, filepath.Join(folder, ".opencode"))
	}
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, "opencode.json"), filepath.Join(folder, "opencode.jsonc"))
	}
	return paths
}

// patchedPaths lists the files that a patch adds, changes, deletes or moves to.
func patchedPaths(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "*** "); ok {
			if _, path, ok := strings.Cut(header, ":"); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}
