package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/audit/mcp"
	"integrity/audit/settings/rule"
	"integrity/scan/shell"
)

// A plugin cannot open a dialog in OpenCode V1; only a permission rule can. So
// each agent gets rules that ask wherever the gate might, and the adapter
// answers the dialogs of calls that the gate allows. A shell command is instead
// given a first line that a rule asks about.

// askVariable starts that line. An assignment, because "always" approves a
// program's name, and so cannot switch the rule off.
const askVariable = "INTEGRITY_ASK="

// AskLine gives a first line that does nothing but make V1 ask, and shows the user why.
func (v Verdict) AskLine() string {
	return askVariable + "'" + strings.ReplaceAll(v.Reason, "'", "’") + " (" + v.Rule + ")' true\n"
}

// V1Rule is one rule of OpenCode V1, where the last that matches wins.
type V1Rule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
}

// DialogRules gives the rules to put after those of a V1 agent. permissions are
// the "permission" objects that apply to it, in order. They are repeated with
// ask for allow, so whatever they deny stays denied.
func (g *Gate) DialogRules(ctx context.Context, agent string, servers []string, permissions ...gjson.Result) []V1Rule {
	configured := flatten(permissions)
	var added v1Rules
	if g.options.Allowlist {
		added = g.toolRules(ctx, agent, servers, configured)
	}
	// V1 hides a tool whose last rule denies everything, and one more rule would show it.
	hidden := isToolless(agent)
	for _, r := range configured {
		if rule.Match(r.Permission, "bash") {
			hidden = r.Pattern == "*" && r.Action == "deny"
		}
	}
	if !hidden {
		added.add("bash", askVariable+"*", "ask")
	}
	return added
}

// toolRules gives the rules for all but the shell.
func (g *Gate) toolRules(ctx context.Context, agent string, servers []string, configured []V1Rule) (added v1Rules) {
	var tools []string
	for _, server := range servers {
		if g.Check(ctx, Request{Action: rule.MCP, Resources: []string{server}, Servers: servers}).Decision != Allow {
			tools = append(tools, mcp.IDPart(server)+"_*")
			added.askByDefault(agent, tools[len(tools)-1])
		}
	}
	for _, r := range configured {
		added.repeatForTools(r, tools)
	}
	for _, name := range []string{rule.Edit, rule.External, "webfetch", "websearch", "codesearch", "skill", "task"} {
		if name != rule.Edit && g.Check(ctx, Request{Action: name, Servers: servers}).Decision == Allow {
			continue
		}
		added.askByDefault(agent, name)
		for _, r := range configured {
			if rule.Match(r.Permission, name) {
				added.repeat(name, r)
			}
		}
	}
	return added
}

func flatten(permissions []gjson.Result) []V1Rule {
	var rules []V1Rule
	// Where an object is expected, a string stands for {"*": string}.
	entries := func(object gjson.Result, each func(key string, value gjson.Result)) {
		if object.Type == gjson.String {
			each("*", object)
		} else if object.IsObject() {
			for key, value := range object.ForEach {
				each(key.String(), value)
			}
		}
	}
	for _, permission := range permissions {
		entries(permission, func(name string, patterns gjson.Result) {
			entries(patterns, func(pattern string, action gjson.Result) {
				rules = append(rules, V1Rule{name, pattern, action.String()})
			})
		})
	}
	return rules
}

func isToolless(agent string) bool {
	return slices.Contains([]string{"title", "summary", "compaction"}, agent)
}

// restrictedByV1 reports whether V1's built-in rules for an agent deny or ask already.
func restrictedByV1(agent, permission string) bool {
	return permission == rule.External || isToolless(agent) || agent == "plan" && permission == rule.Edit ||
		agent == "explore" && !slices.Contains([]string{"bash", "webfetch", "websearch"}, permission)
}

// V1Dialog gives the permission that V1 checks for a tool, or "" if it checks
// none of the gate's, and whether an agent with these permission keys has the
// rule that asks about it.
func V1Dialog(tool, agent string, servers, keys []string) (permission string, opens bool) {
	key := tool
	if rule.Scope(tool) == rule.Edit {
		tool, key = rule.Edit, rule.Edit
	} else if tools := toolsCalled(tool, append([]string{}, servers...)); len(tools) > 0 {
		key = mcp.IDPart(tools[0].server) + "_*"
	} else if !slices.Contains([]string{"bash", "webfetch", "websearch", "codesearch", "skill", "task"}, tool) {
		return "", false
	}
	return tool, slices.Contains(keys, key+" *") || restrictedByV1(agent, tool)
}

// OnlyChangesFolder reports whether a command line has no command but cd and
// the like. V2 evaluates no permission for one, even if it redirects into a file.
func OnlyChangesFolder(command string) bool {
	script, err := shell.Parse(command)
	return err == nil && !slices.ContainsFunc(script.Commands, func(c *shell.Command) bool {
		return c.Origin == shell.Written && !slices.Contains([]string{
			"cd", "chdir", "pushd", "popd", "export", "declare", "typeset", "local", "readonly", "unset", "[",
		}, c.Name)
	})
}

type v1Rules []V1Rule

// add appends a rule. The rules become members of an object, so the key gets a
// final " *", which matches the same name and leaves the user's own key in place.
func (rules *v1Rules) add(permission, pattern, action string) {
	if strings.Trim(pattern, "0123456789") == "" {
		pattern += " *" // JavaScript would move a number to the front.
	}
	added := V1Rule{permission + " *", pattern, action}
	*rules = append(slices.DeleteFunc(*rules, func(r V1Rule) bool { return r.Permission == added.Permission && r.Pattern == pattern }),
		added)
}

// askByDefault asks where V1's built-in rules for the agent allow.
func (rules *v1Rules) askByDefault(agent, permission string) {
	if restrictedByV1(agent, permission) {
		return
	}
	rules.add(permission, "*", "ask")
	if agent == "plan" && permission == "task" {
		rules.add(permission, "general", "deny")
	}
}

func (rules *v1Rules) repeat(permission string, r V1Rule) {
	if r.Action == "allow" {
		r.Action = "ask"
	}
	rules.add(permission, r.Pattern, r.Action)
}

// repeatForTools repeats a rule for the MCP tools, given as server_*, that it bears on.
func (rules *v1Rules) repeatForTools(r V1Rule, tools []string) {
	if !rule.Match(r.Pattern, "*") { // An MCP call has this one pattern.
		return
	}
	r.Pattern = "*"
	for _, all := range tools {
		switch {
		case rule.Match(r.Permission, all):
			rules.repeat(all, r)
		case strings.HasPrefix(r.Permission, "*_") && !strings.Contains(all[:len(all)-2], "_"):
			// Of this server's tools, *_drop names db_drop and db_*_drop.
			rules.repeat(all[:len(all)-2]+r.Permission[1:], r)
			rules.repeat(all+r.Permission[1:], r)
		case rule.Match(all, r.Permission), r.Action == "deny" && strings.ContainsAny(r.Permission, "*?"):
			rules.repeat(r.Permission, r)
		}
	}
}
