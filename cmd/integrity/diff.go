package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/report"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name:  "diff",
		Usage: "show what changed since the lock, line by line",
		Description: `Shows changed lines where git has the locked text, and config by field. It never exits 1.

  integrity diff
  integrity diff --include skills`,
		Flags:  []cli.Flag{liveFlag("show how their tools changed")},
		Action: a.diff,
	}
}

func (a *app) diff(_ context.Context, cmd *cli.Command) error {
	f := formats[*audit.Result]{formatText: asText(report.Printer.Diff), formatJSON: resultAsJSON}
	return a.report(cmd, (*audit.Project).Check, f, func(*audit.Result) bool { return false })
}
