package gate

import (
	"context"
	"slices"
	"strings"

	"integrity/audit/project"
	"integrity/audit/settings/rule"
)

// NeedsResource reports whether an action means nothing without a resource.
func NeedsResource(action string) bool {
	return slices.Contains([]string{"shell", "edit", "read", "mcp", "external_directory"}, rule.Scope(action)) ||
		strings.Contains(action, " ")
}

// Try judges a request by a project's settings, as if the allowlist and the guard were both on.
func Try(ctx context.Context, p *project.Project, request Request, log func(string)) (Verdict, error) {
	if p.LockErr != nil { // The project's rules are in the lock.
		return Verdict{}, p.LockErr
	}
	g, err := New(Options{
		Project: p.Tree.Root, Allow: p.Settings.Allow, Deny: p.Settings.Deny,
		Allowlist: true, Guard: true, Getenv: p.Tree.Env, Log: log,
	})
	if err != nil {
		return Verdict{}, err
	}
	if strings.Contains(request.Action, "_") && !NeedsResource(request.Action) {
		servers, err := p.ServerNames()
		if err != nil {
			return Verdict{}, err
		}
		if len(toolsCalled(request.Action, servers)) > 0 {
			request.Servers = servers
		}
	}
	return g.Check(ctx, request), nil
}
