package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/report"
)

func (a *app) checkCommand() *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "compare with the lock; exit 1 on any change",
		Description: `Reads every byte, and without --live runs nothing and uses no network. Exits 0 if all matches,
1 on drift or with no lock, and 2 if it could not tell.

  integrity check
  integrity check --live
  integrity check --staged
  integrity check --format sarif --output integrity.sarif
  integrity check --strict --ignore 'skill:draft-*'`,
		Flags:  []cli.Flag{liveFlag("compare their tools with the lock")},
		Action: a.check,
	}
}

func (a *app) check(_ context.Context, cmd *cli.Command) error {
	strict := cmd.Bool("strict")
	f := formats[*audit.Result]{
		formatText:     asText(func(p report.Printer, r *audit.Result) { p.Check(r, strict) }),
		formatJSON:     resultAsJSON,
		formatSARIF:    func(p report.Printer, r *audit.Result) error { return sarifTo(p).Project(r, strict) },
		formatMarkdown: asText(func(p report.Printer, r *audit.Result) { p.CheckMarkdown(r, strict) }),
	}
	return a.report(cmd, audit.Check, f, func(r *audit.Result) bool { return !r.OK() || strict && len(r.Verifiable()) > 0 })
}
