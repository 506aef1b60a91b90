// Package gate decides whether an action of the agent may go ahead: first the
// deny rules, then the guard against destructive commands, then the allow rules.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"integrity/audit/settings/rule"
	"integrity/runtime-adapter/gate/guard"
	"integrity/scan/shell"
)

// Decision is allow, ask or deny.
type Decision string

// The decisions. Ask is for the user to answer, never a model.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// Verdict is a decision and its grounds. Apart from what dcg says, its texts
// never quote the command.
type Verdict struct {
	Decision Decision `json:"decision"`
	// Rule is the user's rule as written, or the id of a built-in or dcg rule.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Safer is what to run instead of a command that the guard denied.
	Safer string `json:"safer,omitempty"`
	// Untouched marks an Allow that is no opinion: OpenCode's own rules decide.
	Untouched bool `json:"-"`
	// ifApproved holds for a guard's deny that a review overturns.
	ifApproved *Verdict
}

// Message words a deny for the agent, and an ask for the user.
func (v Verdict) Message() string {
	if v.Decision == Ask {
		return "integrity asks because " + v.Reason + " (" + v.Rule + ")"
	} else if v.Decision == Allow {
		return v.Reason
	}
	message := "integrity blocked this (" + v.Rule + "): " + v.Reason
	if v.Safer != "" {
		message += "\nsafer: " + v.Safer
	}
	return message + "\ndo not work around this; if it is needed, ask the user to do it"
}

// Request is one action of the agent.
type Request struct {
	// Action is the permission or tool, under its V1 or V2 name, or "mcp".
	Action string
	// Resources are whole command lines for shell, paths for edit and read,
	// and server or server:tool for mcp.
	Resources []string
	// Dir is where relative paths start. It defaults to the project.
	Dir string
	// Servers names the MCP servers, to tell whose tool an Action of the form
	// server_tool is. When it is nil, any prefix may be the server.
	Servers []string
	// Locked says that the skill which the request names is as the lock has it.
	Locked bool
}

// Options set up a Gate.
type Options struct {
	// Project is the absolute path of the project.
	Project string
	// Allow and Deny are the rules. A nil Allow means the default rules.
	Allow, Deny []string
	// Allowlist and Guard turn the two halves on. The deny rules apply without either.
	Allowlist, Guard bool
	// Getenv reads the user's environment, for the DCG_ variables, HOME and TMPDIR.
	Getenv func(string) string
	// Log, if set, gets the lines of DCG_PLUGIN_DEBUG.
	Log func(string)
}

// defaultAllow gives the allow rules that hold until the user lists their own.
func defaultAllow() []string {
	return []string{
		"shell:git status *", "shell:git diff *", "shell:git log *", "shell:ls *", "shell:cat *", "shell:pwd *", "shell:echo *",
	}
}

// Gate judges requests. It is safe for concurrent use.
type Gate struct {
	options     Options
	variables   variables
	places      places
	allow, deny []rule.Rule
	findDCG     func() string
}

// New checks the rules and the DCG_ variables, and makes a gate of them.
func New(options Options) (*Gate, error) {
	g := &Gate{options: options, places: newPlaces(options.Project, options.Getenv)}
	if options.Allow == nil {
		options.Allow = defaultAllow()
	}
	var err error
	if g.allow, err = parseRules("allow", options.Allow, rule.ParseAllow); err != nil {
		return nil, err
	}
	if g.deny, err = parseRules("deny", options.Deny, rule.Parse); err != nil {
		return nil, err
	}
	if options.Guard {
		if g.variables, err = readVariables(options.Getenv); err != nil {
			return nil, err
		}
	}
	g.findDCG = sync.OnceValue(g.lookForDCG)
	return g, nil
}

func parseRules(list string, texts []string, parse func(string) (rule.Rule, error)) ([]rule.Rule, error) {
	rules := make([]rule.Rule, len(texts))
	for i, text := range texts {
		var err error
		if rules[i], err = parse(text); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", list, i, err)
		}
	}
	return rules, nil
}

// Check judges a request. The strictest verdict on any of its resources wins.
func (g *Gate) Check(ctx context.Context, request Request) Verdict {
	return g.check(ctx, request, g.guards(request.Action))
}

func (g *Gate) check(ctx context.Context, request Request, guarded bool) Verdict {
	request.Action = rule.Scope(request.Action)
	request.Dir = g.places.absolute(g.places.project, cmp.Or(request.Dir, "."))
	if len(request.Resources) == 0 {
		request.Resources = []string{""}
	}
	var verdict Verdict
	for _, resource := range request.Resources {
		verdict = stricter(verdict, g.checkResource(ctx, request, resource, guarded))
	}
	if len(request.Resources) > 1 {
		verdict.ifApproved = nil // A review is of one command.
	}
	g.debug(fmt.Sprintf("%s: %s (%s)", request.Action, verdict.Decision, verdict.Rule))
	return verdict
}

// stricter gives the stricter verdict, or the first of two that decide alike. Any is stricter than the zero Verdict.
func stricter(first, second Verdict) Verdict {
	order := []Decision{Allow, Ask, Deny}
	if slices.Index(order, second.Decision) > slices.Index(order, first.Decision) {
		return second
	}
	return first
}

// guards reports whether the guard checks the command argument of a tool.
func (g *Gate) guards(tool string) bool {
	return g.options.Guard && !g.variables.bypass && slices.Contains(g.variables.tools, rule.Scope(tool))
}

// CheckTool is Check for a tool call. Where a tool other than the shell has a
// command argument, it is that which the guard looks at.
func (g *Gate) CheckTool(ctx context.Context, request Request, command string, hasCommand bool) Verdict {
	if rule.Scope(request.Action) == rule.Shell {
		return g.Check(ctx, request)
	}
	verdict := g.check(ctx, request, false)
	if verdict.Decision == Deny || !hasCommand || !g.guards(request.Action) {
		return verdict
	}
	script, err := shell.Parse(command)
	if err != nil {
		return overLimit(err)
	}
	return g.guard(ctx, command, script, g.places.absolute(g.places.project, cmp.Or(request.Dir, ".")), verdict)
}

func (g *Gate) checkResource(ctx context.Context, request Request, resource string, guarded bool) Verdict {
	verdict := untouched("it is left to OpenCode's own permissions")
	hasRules := g.options.Allowlist || len(g.deny) > 0
	if request.Action != rule.Shell && hasRules {
		if ruled := g.checkAction(request, resource); g.options.Allowlist || ruled.Decision == Deny {
			verdict = ruled
		}
	}
	listed := request.Action == rule.Shell && hasRules
	if verdict.Decision == Deny || !guarded && !listed {
		return verdict
	}
	script, err := shell.Parse(resource)
	if err != nil {
		return overLimit(err)
	}
	if listed {
		dirs, followed := g.places.folders(script, request.Dir)
		if r, denied := g.deniedScript(script, dirs); denied {
			return deniedBy(r)
		} else if g.options.Allowlist {
			verdict = g.checkScript(script, dirs, followed)
		}
	}
	if !guarded {
		return verdict
	}
	return g.guard(ctx, resource, script, request.Dir, verdict)
}

// guard gives the objection of dcg or of the built-in guard, or else otherwise.
func (g *Gate) guard(ctx context.Context, command string, script *shell.Script, dir string, otherwise Verdict) Verdict {
	binary := g.findDCG()
	if binary == "" && g.variables.strictMissing {
		return Verdict{Decision: Deny, Rule: "dcg:missing", Reason: "dcg was not found; install it, or unset DCG_PLUGIN_STRICT_MISSING"}
	}
	excepted := g.exceptions(script, dir)
	isExcepted := make(map[*shell.Command]bool, len(excepted))
	for _, c := range excepted {
		isExcepted[c] = true
	}
	site := guard.Site{Project: g.places.project, Dir: dir, Home: g.places.home, TMPDIR: g.places.tmpdir, Resolve: g.places.resolve}
	broken := guard.Check(script, site, func(c *shell.Command) bool { return isExcepted[c] })
	if binary != "" {
		reply, err := g.askDCG(ctx, binary, without(command, excepted))
		switch {
		case err == nil && reply.Decision == string(Allow):
			return otherwise
		case err == nil:
			return reviewable(reply.rule(broken), otherwise)
		case !g.variables.failOpen:
			return Verdict{
				Decision: Deny, Rule: "dcg:no-verdict", Reason: err.Error() +
					"; repair dcg, or set DCG_PLUGIN_FAIL_MODE=open to fall back on the built-in guard",
			}
		}
		g.debug(err.Error() + "; using the built-in guard")
	}
	switch {
	case broken == nil:
		return otherwise
	case broken.Asks:
		return Verdict{Decision: Ask, Rule: broken.ID, Reason: broken.Reason}
	}
	return reviewable(*broken, otherwise)
}

func reviewable(broken guard.Rule, ifApproved Verdict) Verdict {
	return Verdict{Decision: Deny, Rule: broken.ID, Reason: broken.Reason, Safer: broken.Safer, ifApproved: &ifApproved}
}

func overLimit(err error) Verdict {
	return Verdict{Decision: Deny, Rule: "gate:limit", Reason: err.Error(), Safer: "several shorter, plainer commands"}
}

func untouched(reason string) Verdict {
	return Verdict{Decision: Allow, Rule: "gate:left-alone", Reason: reason, Untouched: true}
}

func ask(id, reason string) Verdict {
	return Verdict{Decision: Ask, Rule: "gate:" + id, Reason: reason}
}

func unlisted() Verdict { return ask("unlisted", "no allow rule covers it") }

func allowedBy(rules ...string) Verdict {
	return Verdict{Decision: Allow, Rule: strings.Join(rules, ", "), Reason: "an allow rule covers it"}
}

func deniedBy(r rule.Rule) Verdict {
	return Verdict{Decision: Deny, Rule: r.Text, Reason: "a deny rule covers it"}
}

func (g *Gate) debug(line string) {
	if g.variables.debug && g.options.Log != nil {
		g.options.Log(line)
	}
}
