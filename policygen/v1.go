package policygen

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/mcp"
	"integrity/audit/settings/rule"
	"integrity/lockfile"
)

// Rules is an object of V1's `permission`, in which the last key that matches wins.
type Rules []Rule

// Rule is one key. Its value is an effect, or further Rules.
type Rule struct {
	Pattern string
	Value   any
}

// MarshalJSON keeps the order.
func (rules Rules) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, r := range rules {
		key, _ := json.Marshal(r.Pattern) // a string always marshals
		value, err := json.Marshal(r.Value)
		if err != nil {
			return nil, err
		}
		members = append(members, slices.Concat(key, []byte(":"), value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// guardedByV1 are V1's own permissions that the pattern for a server's tools could match.
var guardedByV1 = []string{"external_directory", "doom_loop", "plan_enter", "plan_exit"}

// Permission returns the nearest that OpenCode V1 has to a policy: which skills and which MCP tools the model may use.
func (p *Policy) Permission() (Rules, error) {
	var skills []string
	var servers []*lockfile.Asset
	for _, a := range p.assets {
		// V1 knows a skill by the name in its frontmatter.
		for _, name := range append([]string{a.ID}, a.Names...) {
			if a.Kind == lockfile.Skill {
				skills = append(skills, name)
			}
			if err := checkLiteral(a.Asset, name); err != nil && a.Kind != lockfile.Plugin {
				return nil, err
			}
		}
		if a.Kind == lockfile.MCP {
			servers = append(servers, a.Asset)
		}
	}
	rules := Rules{}
	if slices.Contains(p.kinds, lockfile.Skill) {
		rules = append(rules, Rule{"skill", p.skillRules(skills)})
	}
	rules = append(rules, p.toolRules(servers)...)
	p.note("V1 cannot restrict plugins: every plugin loads, locked or not")
	p.note("V1 cannot restrict servers: every server starts, and one that this output does not name keeps its tools")
	p.note("in V1 an agent's own permissions and an \"always\" answer overrule these; " +
		"`integrity exec` and the adapter's enforce mode go further")
	return rules, nil
}

func allowing(rules Rules, names []string) Rules {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		rules = append(rules, Rule{name, allow})
	}
	return rules
}

func (p *Policy) skillRules(names []string) Rules {
	if !p.options.DenyUnlisted {
		return allowing(Rules{}, names)
	}
	p.eachPresent(func(item *asset.Item, name, status string) {
		known := func(name string) bool { return slices.Contains(names, name) }
		if item.Kind == lockfile.Skill && !known(name) && !slices.ContainsFunc(item.Names, known) {
			p.note("this policy blocks the %s skill %s", status, item.ID)
		}
	})
	return allowing(Rules{{everything, deny}}, slices.Concat(names, opencode.BuiltInSkillsV1))
}

// toolRules puts the patterns first, shortest first, since the server docs's also matches the tools of docs_admin.
func (p *Policy) toolRules(servers []*lockfile.Asset) (rules Rules) {
	var tools []string
	effects := map[string]string{}
	for _, server := range servers {
		prefix := mcp.ToolID(server.ID, "")
		switch {
		case slices.ContainsFunc(guardedByV1, func(own string) bool { return strings.HasPrefix(own, prefix) }):
			p.note("mcp %s is left out: a rule for its tools would also match one of V1's own permissions", server.ID)
			continue
		case server.Captured == nil:
			effects[prefix] = allow
			p.note("mcp %s keeps all its tools, as they were never captured; `integrity lock --live` lists them", server.ID)
		case p.options.DenyUnlisted && effects[prefix] == "":
			effects[prefix] = deny
		}
		for _, tool := range server.Captured.List(lockfile.PartTool) {
			tools = append(tools, mcp.ToolID(server.ID, tool.Name))
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(effects)) {
		// An allowance is needed only to undo another server's denial, and would otherwise lift the user's "ask".
		if effects[prefix] == deny || slices.ContainsFunc(rules, func(r Rule) bool { return rule.Match(r.Pattern, prefix) }) {
			rules = append(rules, Rule{prefix + everything, effects[prefix]})
		}
	}
	return allowing(rules, tools)
}
