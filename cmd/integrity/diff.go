package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/audit/review"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name:  "diff",
		Usage: "show what changed since the lock, line by line",
		Description: `Shows changed lines where git has the locked text, and config by field. It never exits 1.

  integrity diff
  integrity diff --include skills
  integrity diff --base origin/main --format markdown`,
		Flags: []cli.Flag{
			liveFlag("show how their tools changed"),
			&cli.StringFlag{Name: "base", Usage: "show what today's lock approves that the lock at `REF` did not"},
		},
		Action: a.diff,
	}
}

func (a *app) diff(_ context.Context, cmd *cli.Command) error {
	if cmd.IsSet("base") {
		return a.review(cmd)
	}
	f := formats[*audit.Result]{
		formatText: asText(report.Printer.Diff), formatJSON: resultAsJSON, formatMarkdown: asText(report.Printer.DiffMarkdown),
	}
	return a.report(cmd, audit.Check, f, func(*audit.Result) bool { return false })
}

func (a *app) review(cmd *cli.Command) error {
	f := formats[*review.Review]{
		formatText: asText(report.Printer.Review), formatMarkdown: asText(report.Printer.ReviewMarkdown),
		formatJSON: func(p report.Printer, r *review.Review) error { return report.ReviewJSON(p.Out, r) },
	}
	if cmd.Bool("live") {
		return errors.New("--base compares two locks, so --live has no part in it")
	}
	if err := cmp.Or(noArguments(cmd), f.check(cmd)); err != nil {
		return err
	}
	since := func(p *project.Project, options audit.Options) (*review.Review, error) {
		return review.Since(cmd.String("base"), p, options)
	}
	return withProject(a, cmd, since, func(r *review.Review) error {
		a.warn(cmd, r.Warnings)
		return f.write(a, cmd, r)
	})
}
