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

const commandUsage = "usage: /integrity [audit | check | diff | lock [SELECTOR...] [--accept-findings] [--force]] " +
	"[--global] [-C FOLDER] [--show-low]"

type commandRequest struct {
	Arguments string `json:"arguments"`
}

// invocation is what follows /integrity.
type invocation struct {
	verb, folder    string
	global, showLow bool
	// directory is where the user has opened OpenCode. The child itself runs in their home.
	directory string
	// again marks the second lock, once OpenCode has started the servers that the first could not reach.
	again bool
	lock  audit.LockOptions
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
		case word == "--show-low":
			in.showLow = true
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
// The reply is for the user alone, since it quotes what changed.
func (c *child) command(ctx context.Context, request commandRequest) textReply {
	in, err := parseInvocation(request.Arguments)
	if err != nil {
		return textReply{"integrity: " + report.Safe(err.Error()) + "\n" + commandUsage}
	}
	in.directory = c.directory
	text, unreached := c.run(ctx, in)
	if len(unreached) == 0 {
		return textReply{text}
	}
	if err := c.wire.ask(ctx, "startServers", unreached, new(any)); err != nil {
		return textReply{text + "\n\nintegrity: OpenCode could not start the servers that did not answer: " + report.Safe(err.Error())}
	}
	in.again = true
	second, _ := c.run(ctx, in)
	return textReply{text + "\n\n" + second}
}

// run returns a report, and the servers that our client could not reach and OpenCode may.
func (c *child) run(ctx context.Context, in invocation) (_ string, unreached []string) {
	var err error
	var text strings.Builder
	r := c.checkOrFailed()
	if in.verb == "lock" {
		unreached, err = c.lock(ctx, r, in, &text)
	} else {
		err = c.show(r, in, &text)
	}
	if err != nil {
		text.WriteString("integrity: " + report.Safe(err.Error()) + "\n")
	}
	c.trace.log("command", "verb", in.verb, "failed", err != nil)
	return shortened(strings.Trim(text.String(), "\n")), unreached // the first row keeps its indent, to line up with the rest
}

// shortened keeps the start and the verdict of a report that would swamp the conversation.
func shortened(text string) string {
	const head, tail = 400, 20
	lines := strings.Split(text, "\n")
	if left := len(lines) - head - tail; left > 0 {
		gap := fmt.Sprintf("… %d lines are left out; the integrity command in a terminal shows them all", left)
		lines = slices.Replace(lines, head, head+left, gap)
	}
	return strings.Join(lines, "\n")
}

// open reads every byte again, as the CLI does.
func (c *child) open(r *checkResult, in invocation) (*project.Project, error) {
	directory := c.directory
	if in.folder != "" {
		directory = filepath.Join(r.root, in.folder) // as a report's hint gives it
	}
	// No notice names a change to another agent's files, so none is approved from here. A first lock takes in everything.
	p, err := project.Open(project.Options{Directory: directory, Global: in.global, IsAdapter: IsPlugin, OpenCodeOnly: r.hadLock})
	if err != nil {
		return nil, err
	}
	return r.withLastLock(p), nil
}

func (in invocation) printer(out *strings.Builder) report.Printer {
	p := report.Printer{Out: out, Command: "/integrity", ShowLow: in.showLow, Directory: in.directory}
	if in.global {
		p.Command += " --global"
	}
	if in.folder != "" {
		p.Command += " -C " + report.ShellWord(in.folder)
	}
	return p
}

// show prints the report of one lock. That of the project goes on to the user's own lock, and to what no lock declares.
func (c *child) show(r *checkResult, in invocation, out *strings.Builder) error {
	if err := c.showLock(r, in, out); err != nil || in.folder != "" {
		return err
	}
	if last := len(r.results) - 1; last > 0 && !in.global && !c.lists.withDrift(r.results[last]).OK() {
		own := in
		own.global = true
		out.WriteString("\nyour own lock:\n")
		if err := c.showLock(r, own, out); err != nil {
			return err
		}
	}
	in.printer(out).Unlocked(unlockedDrift(in.within(c.lists.outsideLocks())), in.verb == "diff")
	for _, warning := range slices.Concat(c.startWarnings(r), c.lists.warnings()) {
		out.WriteString("warning: " + report.Safe(warning) + "\n")
	}
	return nil
}

// within narrows lists to the user's own, if that is what was asked for.
func (in invocation) within(lists []*comparedList) []*comparedList {
	return slices.DeleteFunc(lists, func(l *comparedList) bool { return in.global && !l.origin.global() })
}

func (c *child) showLock(r *checkResult, in invocation, out *strings.Builder) error {
	p, err := c.open(r, in)
	if err != nil {
		return err
	}
	defer p.Close()
	printer := in.printer(out)
	look, print := audit.Check, printer.Diff
	switch in.verb {
	case "", "audit":
		look, print = audit.Audit, printer.Audit
	case "check":
		print = func(r *audit.Result) { printer.Check(r, false) }
	}
	result, err := look(p, audit.Options{Opened: []string{c.directory}})
	if err != nil {
		return err
	}
	lists := c.lists.inLockOf(result)
	if in.folder == "" {
		lists = in.within(c.lists.all())
	}
	printer.Running(r.running(lists))
	result = c.lists.withDrift(result)
	result.Findings = slices.Concat(result.Findings, firstSeenFindings(lists)).BySeverity()
	print(result)
	printWarnings(out, printer, result.Warnings)
	return nil
}

func printWarnings(out *strings.Builder, printer report.Printer, warnings []asset.Warning) {
	for _, warning := range warnings {
		out.WriteString("warning: " + printer.Hint(report.Safe(warning.String())) + "\n")
	}
}

// lock is `lock --live`, with what this OpenCode has seen besides. Our own client starts the servers, so nothing
// that they say can reach the model before it is scanned. It returns the servers that OpenCode should try instead.
func (c *child) lock(ctx context.Context, r *checkResult, in invocation, out *strings.Builder) (unreached []string, err error) {
	var added []*comparedList
	if !in.global && in.folder == "" && !in.again {
		added = c.lists.addedAtRunTime(in.lock.Selectors)
	}
	// A selector of something that a plugin has added picks nothing in the lock.
	selectors := len(in.lock.Selectors)
	in.lock.Selectors = slices.DeleteFunc(slices.Clone(in.lock.Selectors), func(selector string) bool {
		return len(added) > 0 && !strings.ContainsAny(selector, "*?") && len(c.lists.addedAtRunTime(settings.Selectors{selector})) > 0
	})
	if selectors == 0 || len(in.lock.Selectors) > 0 {
		if unreached, err = c.writeLock(ctx, r, in, out); err != nil {
			return nil, err
		}
	}
	err = c.approveRunTime(added, in.lock.AcceptFindings, in.printer(out))
	c.checkOrFailed()
	return unreached, err
}

func (c *child) writeLock(ctx context.Context, r *checkResult, in invocation, out *strings.Builder) (unreached []string, err error) {
	in.lock.Live = &live.Options{
		Begin: func(snapshot.Assets) (context.Context, func()) { return ctx, func() {} },
		Seen:  c.lists.unlocked(c.host, in.global), Opened: c.directory,
	}
	p, err := c.open(r, in)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	update, err := approval.Lock(p, in.lock)
	if err != nil {
		return nil, err
	}
	in.printer(out).Lock(update)
	printWarnings(out, in.printer(out), update.Warnings)
	if update.Refused {
		return nil, nil
	}
	for _, server := range update.Unanswered {
		if !in.again && c.version.startsHidden() && r.holds(lockfile.MCP, server.ID) {
			unreached = append(unreached, server.ID)
		}
	}
	c.lists.hide(unreached)
	return unreached, nil
}
