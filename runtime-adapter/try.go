package adapter

import (
	"context"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/project"
	"integrity/audit/settings/rule"
	"integrity/runtime-adapter/gate"
)

// Try gives the verdict that a request would get in OpenCode. Where no setting turns any of the gate on, it judges as if the
// allowlist and the guard both were.
func Try(ctx context.Context, p *project.Project, checks audit.Options, request gate.Request, log func(string)) (gate.Verdict, error) {
	if p.LockErr != nil { // The project's rules are in the lock.
		return gate.Verdict{}, p.LockErr
	}
	c, r := &child{directory: request.Dir}, newCheckResult(request.Dir)
	r.root, r.settings, r.dirs = p.Tree.Root, p.Settings, opencode.UserDirs(p.Tree.Home, p.Tree.Env)
	if !r.gated() {
		r.settings.Allowlist, r.settings.Guard = true, true
	}
	g, err := gate.New(gateOptions(r, p.Tree.Env, log))
	if err != nil {
		return gate.Verdict{}, err
	}
	if strings.Contains(request.Action, "_") && !gate.NeedsResource(request.Action) {
		servers, err := p.ServerNames()
		if err != nil {
			return gate.Verdict{}, err
		}
		if gate.IsServerTool(request.Action, servers) {
			request.Servers = servers
		}
	}
	if request.Action == "skill" {
		result, err := audit.Check(p, checks)
		if err != nil {
			return gate.Verdict{}, err
		}
		r.index(result, false, &c.rules)
		request.Locked = r.namesLockedSkill(request)
	}
	verdict := g.Check(ctx, request)
	r.protect(p)
	if verdict.Decision != gate.Deny && slices.ContainsFunc(request.Resources, func(resource string) bool {
		argument := "path"
		if rule.Scope(request.Action) == rule.Shell {
			argument = "command"
		}
		return c.tampering(r, toolCall{Tool: rule.Scope(request.Action), Input: arguments{argument: resource}}) != ""
	}) {
		return gate.Verdict{Decision: gate.Deny, Rule: "gate:tampering", Reason: onlyTheUser}, nil
	}
	return verdict, nil
}
