// Package live asks MCP servers for their tools, prompts and instructions. That runs them.
package live

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/mcp"
	"integrity/audit/project"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Options say how servers are asked.
type Options struct {
	// Begin is told which servers are about to be started or contacted. They are ended when its
	// context is, and end is called once they all have.
	Begin func(servers snapshot.Assets) (ctx context.Context, end func())
	// Seen holds, by server, what a running OpenCode was told. It joins what our own client
	// gets, and stands in for that when our client fails, as it does without OpenCode's OAuth token.
	Seen map[string][]mcp.Listing
	// Opened is the folder of that OpenCode.
	Opened string
}

// errInterrupted is returned when the context of Options.Begin ends.
var errInterrupted = errors.New("interrupted; the servers were ended and the lock is as it was")

// Outcome is what some servers said.
type Outcome struct {
	// Captures has what the lock would hold of each server that answered.
	Captures map[*snapshot.Asset]*lockfile.Capture
	// Unanswered are the servers that could not be compared with the lock, in whole or in part.
	Unanswered []compare.Unverified
	// Refused are those that refuse a list of which the lock has nothing, as they do to OpenCode.
	Refused  []compare.Unverified
	Warnings []asset.Warning
}

// Ask runs the servers at the same time. Of the entries that takes refuses, a capture keeps what the asset had.
func Ask(p *project.Project, servers snapshot.Assets, options *Options, takes func(lockfile.Key) bool) (Outcome, error) {
	outcome := Outcome{Captures: map[*snapshot.Asset]*lockfile.Capture{}}
	ctx, end := options.Begin(servers)
	defer end()
	answers := make([]answer, len(servers))
	group, asking := errgroup.WithContext(ctx)
	for i, a := range servers {
		group.Go(func() error {
			if answers[i] = askOne(asking, p.Tree, p.Runner(p.Layers.Locked), a, options); errors.Is(answers[i].err, mcp.ErrLimit) {
				return fmt.Errorf("mcp %s: %w", a.ID, answers[i].err)
			}
			return nil
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return outcome, errInterrupted
	} else if err != nil {
		return outcome, err
	}
	for i, a := range servers {
		if err := answers[i].err; answers[i].onlyRefused {
			outcome.Refused = append(outcome.Refused, compare.Because(a, compare.NotCaptured, "%v", err))
			outcome.Warnings = append(outcome.Warnings, a.Warning(err.Error()))
		} else if err != nil {
			outcome.Unanswered = append(outcome.Unanswered, compare.Because(a, compare.NotCaptured, "%v", err))
		}
		if answers[i].capture == nil {
			continue
		}
		for _, warning := range answers[i].warnings {
			outcome.Warnings = append(outcome.Warnings, a.Warning(warning))
		}
		outcome.Captures[a] = a.Captured.With(answers[i].capture, func(part lockfile.Part, name string) bool {
			return takes(compare.EntryKey(a.ID, part, name))
		})
	}
	return outcome, nil
}

// Collisions names the tools that OpenCode would offer under one id, where one hides the other.
func Collisions(assets snapshot.Assets) (warnings []asset.Warning) {
	holders := map[string]string{}
	for _, a := range assets {
		for _, tool := range a.Captured.List(lockfile.PartTool) {
			id, name := mcp.ToolID(a.ID, tool.Name), compare.EntryKey(a.ID, lockfile.PartTool, tool.Name).ID
			if holder, taken := holders[id]; taken && holder != name {
				message := fmt.Sprintf("the tools %s and %s are both %s to OpenCode, so one hides the other", holder, name, id)
				warnings = append(warnings, a.Warning(message))
			}
			holders[id] = name
		}
	}
	return warnings
}
