package adapter

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/asset"
	"integrity/audit/live"
	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

const commandUsage = "usage: /integrity [audit | check | diff | lock [SELECTOR...] [--accept-findings] [--force]] [--global] [-C FOLDER]"

type commandRequest struct {
	Arguments string `json:"arguments"`
	// Resume finishes a lock, once OpenCode has started the servers that it was awaiting.
	Resume bool `json:"resume"`
}

type commandReply struct {
	// Text is for the user alone: it quotes what changed.
	Text string `json:"text"`
	// Awaiting are servers that our client could not reach, and OpenCode may.
	Awaiting []string `json:"awaiting,omitempty"`
}

// invocation is what follows /integrity.
type invocation struct {
	verb, folder string
	global       bool
	lock         audit.LockOptions
}

func parseInvocation(arguments string) (in invocation, err error) {
	words, err := shell.Fields(arguments, func(string) string { return "" })
	if err != nil {
		return in, errors.New("its arguments do not parse; put a selector in single quotes")
	}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--global":
			in.global = true
		case word == "--accept-findings":
			in.lock.AcceptFindings = true
		case word == "--force":
			in.lock.Force = true
		case word == "--live": // it always is
		case word == "-C" && i+1 < len(words):
			i++
			in.folder = words[i]
		case strings.HasPrefix(word, "-"):
			return in, fmt.Errorf("unknown flag %s", word)
		case in.verb == "":
			in.verb = word
		default:
			if err := settings.CheckSelector(word); err != nil {
				return in, fmt.Errorf("selector %q: %w", word, err)
			}
			in.lock.Selectors = append(in.lock.Selectors, word)
		}
	}
	if !slices.Contains([]string{"", "audit", "check", "diff", "lock"}, in.verb) {
		return in, fmt.Errorf("unknown command %q", in.verb)
	}
	if in.verb != "lock" && (len(in.lock.Selectors) > 0 || in.lock.AcceptFindings || in.lock.Force) {
		return in, errors.New("only lock takes selectors, --accept-findings and --force")
	}
	return in, nil
}

// command runs /integrity, which only a person can: the model has no way to send a slash command.
func (c *child) command(ctx context.Context, request commandRequest) (reply commandReply) {
	in, err := parseInvocation(request.Arguments)
	if err != nil {
		return commandReply{Text: "integrity: " + report.Safe(err.Error()) + "\n" + commandUsage}
	}
	var text strings.Builder
	v := c.checkOrBlind()
	if in.verb == "lock" {
		reply.Awaiting, err = c.lock(ctx, v, in, request.Resume, &text)
	} else {
		err = c.show(v, in, &text)
	}
	if err != nil {
		text.WriteString("integrity: " + report.Safe(err.Error()) + "\n")
	}
	c.trace.log("command", "verb", in.verb, "failed", err != nil)
	reply.Text = shortened(strings.Trim(text.String(), "\n")) // the first row keeps its indent, to line up with the rest
	return reply
}

// shortened keeps the start and the verdict of a report that would swamp the conversation.
func shortened(text string) string {
	const head, tail = 400, 20
	lines := strings.Split(text, "\n")
	if left := len(lines) - head - tail; left > 0 {
		lines = slices.Replace(lines, head, head+left, fmt.Sprintf("… %d lines are left out; the integrity command in a terminal shows them all", left))
	}
	return strings.Join(lines, "\n")
}

// open reads every byte again, as the CLI does.
func (c *child) open(v *view, in invocation) (*project.Project, error) {
	directory := c.directory
	if in.folder != "" {
		directory = filepath.Join(v.root, in.folder) // as a report's hint gives it
	}
	return project.Open(project.Options{Directory: directory, Global: in.global, IsAdapter: IsPlugin})
}

func (in invocation) printer(out *strings.Builder) report.Printer {
	p := report.Printer{Out: out, Command: "/integrity"}
	if in.global {
		p.Command += " --global"
	}
	if in.folder != "" {
		p.Command += " -C " + report.ShellWord(in.folder)
	}
	return p
}

func (c *child) show(v *view, in invocation, out *strings.Builder) error {
	p, err := c.open(v, in)
	if err != nil {
		return err
	}
	defer p.Close()
	look, print := audit.Check, in.printer(out).Diff
	switch in.verb {
	case "", "audit":
		look, print = audit.Audit, in.printer(out).Audit
	case "check":
		print = func(r *audit.Result) { in.printer(out).Check(r, false) }
	}
	result, err := look(p, audit.Options{})
	if err != nil {
		return err
	}
	print(c.offers.withDrift(result))
	printWarnings(out, result.Warnings)
	for _, warning := range c.offers.warnings() {
		out.WriteString("warning: " + report.Safe(warning) + "\n")
	}
	if last := len(v.results) - 1; last > 0 && !in.global && in.folder == "" && !c.offers.withDrift(v.results[last]).OK() {
		in.global = true
		out.WriteString("\nyour own lock:\n")
		return c.show(v, in, out)
	}
	return nil
}

func printWarnings(out *strings.Builder, warnings []asset.Warning) {
	for _, warning := range warnings {
		out.WriteString("warning: " + report.Safe(warning.String()) + "\n")
	}
}

// lock is `lock --live`, with what this OpenCode has seen besides. Our own client starts the servers, so nothing
// that they say can reach the model before it is scanned. It returns the servers that OpenCode should try instead.
func (c *child) lock(ctx context.Context, v *view, in invocation, resumed bool, out *strings.Builder) (awaiting []string, err error) {
	in.lock.Live = &live.Options{
		Begin: func(snapshot.Assets) (context.Context, func()) { return ctx, func() {} },
		Seen:  c.offers.unlocked(c.host), Opened: c.directory,
	}
	p, err := c.open(v, in)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	update, err := approval.Lock(p, in.lock)
	if err != nil {
		return nil, err
	}
	in.printer(out).Lock(update)
	printWarnings(out, update.Warnings)
	if update.Refused {
		return nil, nil
	}
	for _, server := range update.Unanswered {
		if !resumed && c.host == lockfile.HostV2 && v.enforces() && v.drifted(lockfile.MCP, server.ID) {
			awaiting = append(awaiting, server.ID)
		}
	}
	c.offers.hide(awaiting)
	c.checkOrBlind()
	return awaiting, nil
}
