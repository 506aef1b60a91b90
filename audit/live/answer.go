package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"integrity/audit/mcp"
	"integrity/audit/snapshot"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// answer is what one server listed, and why the rest is not known. Either may be nil.
type answer struct {
	capture  *lockfile.Capture
	warnings []string
	err      error
	// onlyRefused says that err is the server's own refusal, of lists of which the lock has nothing.
	onlyRefused bool
}

func askOne(ctx context.Context, t *tree.Tree, runner pin.Runner, a *snapshot.Asset, options *Options) answer {
	var answers []mcp.Answer
	unready := preparePins(ctx, runner, a)
	// One after another, since they are one program, which may not run twice.
	for _, start := range a.Item.Servers {
		if len(start.Command) > 0 && unready == nil {
			start.Command, unready = pin.Wrap(t.Layout, a.Pins, start.Command, false)
		}
		if unready != nil {
			return answer{err: unready}
		}
		answers = append(answers, mcp.AskAll(ctx, start.Server, start.Hosts...)...)
	}
	result := combine(answers, options.Seen[a.ID], a.Captured, Placeholders(t, a, options.Opened))
	for _, launch := range a.Launches {
		if notice := pin.ScriptsNotice(a.Pins[launch.Key()]); notice != "" && result.err != nil && result.capture == nil {
			result.err = fmt.Errorf("%w; %s", result.err, notice)
		}
	}
	return result
}

// preparePins fetches and builds ahead of the start, where that would use up the server's time and its errors would not be seen.
func preparePins(ctx context.Context, runner pin.Runner, a *snapshot.Asset) error {
	for _, launch := range a.Launches {
		if p, pinned := a.Pins[launch.Key()]; pinned {
			if _, err := runner.Prepare(ctx, launch.Command, p); err != nil {
				return fmt.Errorf("%s was not started: %w", pin.Describe(launch.Key(), p), err)
			}
			if launch.Entry == nil {
				launch.Entry, _ = pin.Read(runner.Store, launch.Command, p, nil) // if that fails, it stays absent
			}
		}
	}
	return nil
}

// combine joins the hosts' answers with what a running OpenCode has seen. Whatever could not be listed stays as locked.
func combine(answers []mcp.Answer, seen []mcp.Listing, locked *lockfile.Capture, placeholders mcp.Placeholders) answer {
	var listings []mcp.Listing
	var failed []mcp.Answer
	for _, got := range answers {
		if errors.Is(got.Err, mcp.ErrLimit) {
			return answer{err: got.Err}
		}
		if got.HasTools() {
			listings = append(listings, got.Listing)
		}
		if got.Err != nil {
			failed = append(failed, got)
		}
	}
	if len(listings)+len(seen) == 0 && len(failed) > 0 {
		return answer{err: causes(failed)}
	}
	capture, warnings, err := placeholders.Store(slices.Concat(listings, seen)...)
	if err != nil {
		return answer{err: err}
	}
	if len(listings) == 0 {
		// OpenCode shows its plugins little but tools, and what was out of sight is not gone.
		if len(capture.Prompts) == 0 {
			capture.Prompts = locked.List(lockfile.PartPrompt)
		}
		if len(capture.Instructions) == 0 {
			capture.Instructions = locked.List(lockfile.PartInstructions)
		}
		return answer{capture: capture, warnings: warnings}
	}
	result := answer{capture: capture, warnings: warnings, onlyRefused: true}
	var unknown []mcp.Answer
	for _, got := range failed {
		if errors.Is(got.Err, mcp.ErrProtocol) {
			result.warnings = append(result.warnings, fmt.Sprintf("OpenCode %s cannot use it: %v", hostName(got.Host), got.Err))
			continue
		}
		kept := unlisted(locked, got)
		result.capture, unknown = lockfile.Union(result.capture, kept), append(unknown, got)
		if !errors.Is(got.Err, mcp.ErrRefused) || len(kept.Tools)+len(kept.Prompts)+len(kept.Instructions) > 0 {
			result.onlyRefused = false
		}
	}
	result.err, result.onlyRefused = causes(unknown), result.onlyRefused && len(unknown) > 0
	if len(unknown) == 1 && len(answers) > 1 {
		result.err = forHost(unknown[0])
	}
	return result
}

// unlisted returns the entries of the lock that a failed answer would have been compared with.
func unlisted(locked *lockfile.Capture, failed mcp.Answer) *lockfile.Capture {
	ofHost := func(part lockfile.Part) (list []lockfile.Descriptor) {
		for _, d := range locked.List(part) {
			if slices.Contains(d.Hosts, failed.Host) {
				d.Hosts = []lockfile.Host{failed.Host}
				list = append(list, d)
			}
		}
		return list
	}
	kept := &lockfile.Capture{Prompts: ofHost(lockfile.PartPrompt)}
	if !failed.HasTools() {
		kept.Tools, kept.Instructions = ofHost(lockfile.PartTool), ofHost(lockfile.PartInstructions)
	}
	return kept
}

// causes gives the cause of some failures once if they share it, and else each with its host.
func causes(failed []mcp.Answer) error {
	if len(failed) == 0 {
		return nil
	}
	if !slices.ContainsFunc(failed, func(a mcp.Answer) bool { return a.Err.Error() != failed[0].Err.Error() }) {
		return failed[0].Err
	}
	all := forHost(failed[0])
	for _, got := range failed[1:] {
		all = fmt.Errorf("%w; %w", all, forHost(got))
	}
	return all
}

func forHost(failed mcp.Answer) error {
	return fmt.Errorf("asked as OpenCode %s, %w", hostName(failed.Host), failed.Err)
}

func hostName(host lockfile.Host) string { return strings.ToUpper(string(host)) }
