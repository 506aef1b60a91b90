package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/inspect"
	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/audit/snapshot"
	"integrity/policygen"
)

func (a *app) lockCommand() *cli.Command {
	return &cli.Command{
		Name:      "lock",
		Usage:     "approve what is there now, and write the lock",
		ArgsUsage: "[SELECTOR...]",
		Description: `A selector is id or kind:id, with * and ?, or path:GLOB. With none, everything is approved.
Packages that are not pinned yet are fetched and scanned; none is run.

  integrity lock
  integrity lock skill:deploy 'mcp:*'
  integrity lock --live mcp:docs
  integrity lock --global`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "accept-findings", Usage: "lock in spite of new high findings, and record them"},
			&cli.StringFlag{Name: "reason", Usage: "record `TEXT` as why the new findings are accepted"},
			liveFlag("lock their tools, prompts and instructions"),
			&cli.BoolFlag{Name: "offline", Usage: "fetch nothing, and lock what is not pinned yet as no-digest"},
			&cli.StringSliceFlag{Name: "allow-scripts", Usage: "let the install scripts of a server's package `NAME` run, for its locked bytes"},
			&cli.BoolFlag{Name: "force", Usage: "replace a lock that cannot be read"},
			&cli.BoolFlag{Name: "prune", Usage: "drop locked content that git does not track and this machine lacks"},
		},
		Action: a.lock,
	}
}

func (a *app) lock(ctx context.Context, cmd *cli.Command) error {
	f := formats[*audit.Update]{
		formatText: asText(report.Printer.Lock),
		formatJSON: func(p report.Printer, u *audit.Update) error { return report.LockJSON(p.Out, u) },
	}
	options := audit.LockOptions{
		Selectors: cmd.Args().Slice(), AcceptFindings: cmd.Bool("accept-findings"), Force: cmd.Bool("force"), Prune: cmd.Bool("prune"),
		Reason: cmd.String("reason"),
	}
	options.Offline = cmd.Bool("offline")
	options.AllowScripts = listFlag(cmd, "allow-scripts")
	options.Begin = func() (context.Context, func(string), func()) {
		a.stopProgress()
		return a.beginFetching(ctx)
	}
	if err := cmp.Or(f.check(cmd), checkSelectors(options.Selectors)); err != nil {
		return err
	}
	if cmd.IsSet("reason") && !options.AcceptFindings && !a.canAsk() {
		return errors.New("--reason says why findings are accepted, so it goes with --accept-findings")
	}
	if a.canAsk() {
		options.Confirm = func(blocking inspect.Findings) bool {
			a.stopProgress()
			printer(cmd, a.stderr, wantsColour(a.stderr)).Findings(blocking)
			return a.confirm("Accept this, and lock " + report.Safe(string(blocking[0].Kind)+" "+blocking[0].ID) + "?")
		}
	}
	lock := func(p *project.Project, shared audit.Options) (*audit.Update, error) {
		if options.Options = shared; options.CaptureOnly {
			options.Live = a.askServers()
		}
		return approval.Lock(p, options)
	}
	var uncaptured snapshot.Assets
	show := func(u *audit.Update) error {
		uncaptured = u.Uncaptured()
		a.warn(cmd, u.Warnings)
		if file, written := policygen.StaleAfter(u); file != "" {
			defer a.sayStale(cmd, file, written)
		}
		return cmp.Or(f.write(a, cmd, u), failIf(u.Refused || u.Declined > 0))
	}
	if err := withProject(a, cmd, lock, show); err != nil || !a.offerCapture(cmd, uncaptured) {
		return a.differing(err)
	}
	options.CaptureOnly, options.Selectors, options.AllowScripts = true, nil, nil
	options.AcceptFindings, options.Prune = false, false // what was said of the files was not said of the tools
	for _, server := range uncaptured {
		options.Selectors = append(options.Selectors, server.Key.String())
	}
	return withProject(a, cmd, lock, show)
}

// offerCapture asks a person whether to start the servers whose tools were never captured.
func (a *app) offerCapture(cmd *cli.Command, servers snapshot.Assets) bool {
	if len(servers) == 0 || !a.canAsk() || cmd.Bool("live") || cmd.Bool("staged") || cmd.IsSet("output") || formatOf(cmd) != formatText {
		return false
	}
	var names []string
	for _, server := range servers {
		names = append(names, serverName(server))
	}
	return a.confirm("\nStart " + report.Safe(strings.Join(names, ", ")) + " now, and capture the tools?")
}
