package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"integrity/audit/mcp"
	"integrity/audit/settings"
	"integrity/audit/settings/rule"
	"integrity/lockfile"
)

// Live makes Check, Audit and Lock ask the MCP servers what they offer. That runs them.
type Live struct {
	// Begin is told which servers are about to be started or contacted. They are ended when its
	// context is, and end is called once they all have.
	Begin func(servers []*Asset) (ctx context.Context, end func())
	// Seen holds, by server, what a running OpenCode was offered. It joins what our own client
	// gets, and stands in for that when our client fails, as it does without OpenCode's OAuth token.
	Seen map[string][]mcp.Offer
	// Opened is the folder of that OpenCode.
	Opened string
}

// errInterrupted is returned when the context of Live.Begin ends.
var errInterrupted = errors.New("interrupted; the servers were ended and the lock is as it was")

// answer is what one server offered, or why that is not known.
type answer struct {
	capture  *lockfile.Capture
	warnings []string
	err      error
}

// startable returns the servers that OpenCode would start, and that wanted accepts.
func (r *Result) startable(wanted func(*Asset) bool) (servers []*Asset) {
	for _, a := range r.Assets {
		if a.Kind == lockfile.MCP && a.Item != nil && len(a.Item.Servers) > 0 && wanted(a) {
			servers = append(servers, a)
		}
	}
	return servers
}

// hasDrifted reports whether the lock does not vouch for what a server's declaration runs.
func (r *Result) hasDrifted(a *Asset) bool {
	return slices.ContainsFunc(r.Drift, func(d Drift) bool {
		return d.Key() == a.Key || d.Unapprovable && slices.Contains(a.Sources, d.Path)
	})
}

// checkLive compares what the locked servers offer with their captures.
func (r *Result) checkLive() error {
	servers := r.startable(func(a *Asset) bool {
		drifted := r.hasDrifted(a)
		if drifted {
			r.warn(a, "not started, because the lock does not hold it as it is now")
		}
		return !drifted
	})
	if err := r.ask(servers, func(lockfile.Key) bool { return true }); err != nil {
		return err
	}
	for _, a := range servers {
		if a.Old.Captured != nil {
			r.Drift = append(r.Drift, captureDrift(a.Old.Captured, a)...)
		} else if a.Captured != nil {
			r.unverified(a, NotCaptured, "the lock has none of its tools")
			r.warn(a, "the lock has no tools to compare with; run `integrity lock --live`")
		}
	}
	sortDrift(r.Drift)
	return nil
}

// ask runs the servers at the same time, and gives each asset what it offers of the entries that takes accepts.
// A server that does not answer keeps what the lock has.
func (r *Result) ask(servers []*Asset, takes func(lockfile.Key) bool) error {
	if len(servers) == 0 {
		return nil
	}
	ctx, end := r.Project.options.Live.Begin(servers)
	defer end()
	answers := make([]answer, len(servers))
	group, asking := errgroup.WithContext(ctx)
	for i, a := range servers {
		group.Go(func() error {
			if answers[i] = r.askOne(asking, a); errors.Is(answers[i].err, mcp.ErrLimit) {
				return fmt.Errorf("mcp %s: %w", a.ID, answers[i].err)
			}
			return nil
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	for i, a := range servers {
		r.Unverified = slices.DeleteFunc(r.Unverified, func(u Unverified) bool { return u.Reason == NotCaptured && u.ID == a.ID })
		if err := answers[i].err; err != nil {
			r.unverified(a, NotCaptured, "%v", err)
			r.Unanswered = append(r.Unanswered, r.Unverified[len(r.Unverified)-1])
			continue
		}
		for _, warning := range answers[i].warnings {
			r.warn(a, "%s", warning)
		}
		r.Answered++
		a.Captured = a.Captured.With(answers[i].capture, func(part lockfile.Part, name string) bool {
			key := offerKey(a.ID, part, name)
			return takes(key) && !r.ignoresOffer(key)
		})
	}
	r.warnOfCollisions()
	return nil
}

func (r *Result) askOne(ctx context.Context, a *Asset) answer {
	live, starts := r.Project.options.Live, a.Item.Servers
	var offers []mcp.Offer
	var failure error
	// One after another, since they are one program, which may not run twice.
	for _, start := range starts {
		got, err := mcp.AskAll(ctx, start.Server, start.Hosts...)
		offers = append(offers, got...)
		if err != nil {
			offers, failure = nil, err
			break
		}
	}
	seen := live.Seen[a.ID]
	if failure != nil && len(seen) == 0 {
		return answer{err: failure}
	}
	capture, warnings, err := r.Placeholders(a, live.Opened).Store(append(offers, seen...)...)
	if failure != nil && err == nil && a.Captured != nil {
		// OpenCode shows its plugins little but tools, and what was out of sight is not gone.
		if len(capture.Prompts) == 0 {
			capture.Prompts = a.Captured.Prompts
		}
		if len(capture.Instructions) == 0 {
			capture.Instructions = a.Captured.Instructions
		}
	}
	return answer{capture, warnings, err}
}

// toolSelectors are selectors such as mcp-tool:docs:search, which pick single tools and prompts of a server.
type toolSelectors struct {
	settings.Selectors
	// servers are picked only for their sake.
	servers map[string]bool
}

// splitToolSelectors replaces each selector of tools by the servers that it may concern.
func (r *Result) splitToolSelectors(options *LockOptions) (toolSelectors, error) {
	tools := toolSelectors{servers: map[string]bool{}}
	var others, servers settings.Selectors
	for _, selector := range options.Selectors {
		pattern, isTool := strings.CutPrefix(selector, string(lockfile.MCPTool)+":")
		serverPattern, _, _ := strings.Cut(pattern, ":")
		concerned := r.startable(func(a *Asset) bool {
			return strings.HasPrefix(pattern, a.ID+":") || isTool && rule.Match(serverPattern, a.ID)
		})
		if len(concerned) == 0 || !isTool && (LockOptions{Selectors: settings.Selectors{selector}}).checkSelectors(r) == nil {
			others = append(others, selector)
			continue
		}
		if r.Project.options.Live == nil {
			return tools, fmt.Errorf("%q selects a server's tools, which takes --live", selector)
		}
		for _, a := range concerned {
			if r.hasDrifted(a) || a.Captured == nil {
				return tools, fmt.Errorf("%q: its server has changed or was never captured, so select the whole of %s", selector, a.Key)
			}
			servers, tools.servers[a.ID] = append(servers, a.Key.String()), true
		}
		tools.Selectors = append(tools.Selectors, selector)
	}
	for id := range tools.servers {
		tools.servers[id] = !others.Asset(lockfile.Key{Kind: lockfile.MCP, ID: id}, nil)
	}
	options.Selectors = append(others, servers...)
	return tools, nil
}

// captureForLock asks the servers that the lock will approve, and returns them.
func (r *Result) captureForLock(options LockOptions, tools toolSelectors) ([]*Asset, error) {
	servers := r.startable(func(a *Asset) bool { return options.picks(a.Asset) })
	err := r.ask(servers, func(key lockfile.Key) bool {
		for server, partly := range tools.servers {
			if partly && (key.ID == server || strings.HasPrefix(key.ID, server+":")) {
				return key.Kind == lockfile.MCPTool && tools.Asset(key, nil)
			}
		}
		return true
	})
	known := map[lockfile.Key]bool{}
	for _, a := range servers {
		for _, part := range lockfile.Parts() {
			for _, d := range slices.Concat(a.Captured.List(part), cmp.Or(a.Old, a.Asset).Captured.List(part)) {
				known[offerKey(a.ID, part, d.Name)] = true
			}
		}
		// This drift makes nextLock record the findings of the new wording.
		r.Drift = append(r.Drift, captureDrift(cmp.Or(a.Old, &lockfile.Asset{}).Captured, a)...)
	}
	for _, selector := range tools.Selectors {
		picks := func(key lockfile.Key) bool { return settings.Selectors{selector}.Asset(key, nil) }
		if err == nil && len(r.Unanswered) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(known)), picks) {
			err = fmt.Errorf("nothing matches %q; `integrity check --live` names the tools that changed", selector)
		}
	}
	return servers, err
}

// dropStaleCaptures takes out of the next lock what was captured from another declaration, unless the server was just asked.
func (r *Result) dropStaleCaptures(next *lockfile.Lock, asked []*Asset) {
	for i, locked := range next.Assets {
		a := r.Find(locked.Key)
		if locked.Captured == nil || a == nil || a.Old == nil || slices.Contains(asked, a) ||
			lockfile.Diff(&lockfile.Asset{Fields: a.Old.Fields}, &lockfile.Asset{Fields: locked.Fields}).Empty() {
			continue
		}
		dropped := *locked
		dropped.Captured, a.Captured, next.Assets[i] = nil, nil, &dropped
		if a.Item != nil && len(a.Item.Servers) > 0 {
			r.unverified(a, NotCaptured, "its tools need capturing again")
			r.warn(a, "its declaration changed, so its tools need capturing again; run `integrity lock --live`")
		}
	}
}
