package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/inspect"
	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/policygen"
)

func (a *app) lockCommand() *cli.Command {
	return &cli.Command{
		Name:      "lock",
		Usage:     "approve what is there now, and write the lock",
		ArgsUsage: "[SELECTOR...]",
		Description: `A selector is id or kind:id, with * and ?, or path:GLOB. With none, everything is approved.

  integrity lock
  integrity lock skill:deploy 'mcp:*'
  integrity lock --live mcp:docs
  integrity lock --global`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "accept-findings", Usage: "lock in spite of new high findings, and record them"},
			&cli.StringFlag{Name: "reason", Usage: "record `TEXT` as why the new findings are accepted"},
			liveFlag("lock their tools, prompts and instructions"),
			&cli.BoolFlag{Name: "force", Usage: "replace a lock that cannot be read"},
			&cli.BoolFlag{Name: "prune", Usage: "drop locked content that git does not carry and this machine lacks"},
		},
		Action: a.lock,
	}
}

func (a *app) lock(_ context.Context, cmd *cli.Command) error {
	f := formats[*audit.Update]{
		formatText: asText(report.Printer.Lock),
		formatJSON: func(p report.Printer, u *audit.Update) error { return report.LockJSON(p.Out, u) },
	}
	options := audit.LockOptions{
		Selectors: cmd.Args().Slice(), AcceptFindings: cmd.Bool("accept-findings"), Force: cmd.Bool("force"), Prune: cmd.Bool("prune"),
		Reason: cmd.String("reason"),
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
		options.Options = shared
		return approval.Lock(p, options)
	}
	return withProject(a, cmd, lock, func(u *audit.Update) error {
		a.warn(cmd, u.Warnings)
		if file, written := policygen.StaleAfter(u); file != "" {
			defer a.sayStale(cmd, file, written)
		}
		return cmp.Or(f.write(a, cmd, u), failIf(u.Refused || u.Declined > 0))
	})
}
