package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/mcp"
	"integrity/audit/settings/rule"
)

// readOnly lists the actions that are left alone unless a rule names them.
var readOnly = []string{"read", "grep", "glob", "list", "question"}

// NeedsResource reports whether an action means nothing without a resource.
func NeedsResource(action string) bool {
	return slices.Contains([]string{rule.Shell, rule.Edit, rule.Read, rule.MCP, rule.External}, rule.Scope(action)) ||
		strings.Contains(action, " ")
}

// IsServerTool reports whether an id of the form server_tool belongs to one of the servers.
func IsServerTool(id string, servers []string) bool { return len(toolsCalled(id, servers)) > 0 }

// checkAction applies the allowlist to any action but the shell.
func (g *Gate) checkAction(request Request, resource string) Verdict {
	switch request.Action {
	case rule.Edit, rule.Read, rule.External:
		return g.checkPath(request, resource)
	case rule.MCP, "opencode_read_mcp_resource":
		server, tool, _ := strings.Cut(resource, ":")
		if slices.Contains(request.Servers, resource) {
			server, tool = resource, ""
		}
		return g.checkTool(request.Action, []mcpTool{{server, tool}})
	}
	if tools := toolsCalled(request.Action, request.Servers); len(tools) > 0 {
		return g.checkTool(request.Action, tools)
	}
	matches := func(r rule.Rule) bool {
		return r.Scope == request.Action && (r.Pattern == "" || rule.Match(r.Pattern, resource))
	}
	verdict := g.decide(request.Action, matches, matches)
	if verdict.Decision == Ask && request.Locked {
		return Verdict{Decision: Allow, Rule: "gate:locked", Reason: "the skill matches the lock"}
	}
	return verdict
}

// decide applies the order: deny, then allow, then ask.
func (g *Gate) decide(action string, denies, allows func(rule.Rule) bool) Verdict {
	if i := slices.IndexFunc(g.deny, denies); i >= 0 {
		return deniedBy(g.deny[i])
	}
	if i := slices.IndexFunc(g.allow, allows); i >= 0 {
		return allowedBy(g.allow[i].Text)
	}
	if slices.Contains(readOnly, action) {
		return untouched("no rule names this read-only action")
	}
	return unlisted()
}

func (g *Gate) checkPath(request Request, name string) Verdict {
	p := g.places
	joined := p.joined(request.Dir, name)
	// OpenCode may clean the path before the system follows its links, or not.
	targets := []string{g.places.resolve(joined), g.places.resolve(filepath.Clean(joined))}
	if strings.HasPrefix(name, "~") { // Nor does every tool expand this.
		targets = append(targets, p.absolute(request.Dir, "./"+name))
	}
	outside := request.Action == rule.External || slices.ContainsFunc(targets, func(path string) bool { return !within(path, p.project) })
	spellings := append([]string{filepath.Clean(joined)}, targets...)
	denies := func(r rule.Rule) bool {
		return (r.Scope == request.Action || outside && r.Scope == rule.External) && p.coversAny(r.Pattern, spellings)
	}
	allows := func(r rule.Rule) bool {
		return r.Scope == request.Action && !outside && !slices.ContainsFunc(targets, func(path string) bool {
			return !p.covers(r.Pattern, path)
		})
	}
	verdict := g.decide(request.Action, denies, allows)
	if outside && verdict.Decision != Deny {
		return outsideProject()
	}
	return verdict
}

func outsideProject() Verdict { return ask("outside-project", "it names a path outside the project") }

// covers reports whether a rule's path pattern takes a clean, absolute path.
func (p places) covers(pattern, path string) bool {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = filepath.ToSlash(p.absolute(p.project, "~")) + "/" + rest
	}
	if !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "/") {
		path = p.relative(path)
	}
	return pattern == "" || rule.Match(fold(pattern), fold(filepath.ToSlash(path)))
}

// coversAny is the wider match of a deny rule: any spelling of the path, and
// also the place to which the pattern's own folder leads.
func (p places) coversAny(pattern string, paths []string) bool {
	fixed := pattern
	if wild := strings.IndexAny(pattern, "*?"); wild >= 0 {
		fixed = pattern[:strings.LastIndex(pattern[:wild], "/")+1]
	}
	resolved := filepath.ToSlash(filepath.Join(p.absolute(p.project, fixed), pattern[len(fixed):]))
	return slices.ContainsFunc(paths, func(path string) bool {
		return p.covers(pattern, path) || p.covers(resolved, path) ||
			strings.HasPrefix(pattern, "*") && rule.Match(pattern, filepath.ToSlash(path))
	})
}

type mcpTool struct{ server, name string }

// toolsCalled gives the MCP tools that an id of the form server_tool may stand for.
func toolsCalled(id string, servers []string) []mcpTool {
	var tools []mcpTool
	if servers == nil && id != "doom_loop" {
		for i, c := range id {
			if c == '_' && i > 0 {
				tools = append(tools, mcpTool{id[:i], id[i+1:]})
			}
		}
	}
	for _, server := range servers {
		name, ok := strings.CutPrefix(id, mcp.ToolID(server, ""))
		switch {
		case !ok || len(tools) > 0 && len(name) > len(tools[0].name):
		case len(tools) > 0 && len(name) == len(tools[0].name):
			tools = append(tools, mcpTool{server, name})
		default: // The longest name wins: docs_admin_x is not a tool of docs.
			tools = []mcpTool{{server, name}}
		}
	}
	return tools
}

// checkTool denies a call if any reading of it is denied, and allows it if all are allowed.
func (g *Gate) checkTool(action string, readings []mcpTool) Verdict {
	var verdict Verdict
	for _, tool := range readings {
		matches := func(r rule.Rule) bool {
			if r.Scope != rule.MCP {
				return r.Scope == mcp.ToolID(tool.server, tool.name) ||
					r.Scope == action && (r.Pattern == "" || rule.Match(r.Pattern, tool.server+":"+tool.name))
			}
			// Users of the earlier plugin wrote the server as it stands in an id.
			return r.Pattern == "" || rule.Match(r.Pattern, tool.server) || rule.Match(r.Pattern, mcp.IDPart(tool.server)) ||
				strings.Contains(r.Pattern, ":") && rule.Match(r.Pattern, tool.server+":"+tool.name)
		}
		verdict = stricter(verdict, g.decide(action, matches, matches))
	}
	return verdict
}
