package main

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/report"
)

func (a *app) scanCommand() *cli.Command {
	return &cli.Command{
		Name:      "scan",
		Usage:     "scan a skill, a plugin or a saved tools/list reply before you install it",
		ArgsUsage: "PATH...",
		Description: `Needs no project, runs nothing and uses no network. Exits 1 on a medium or high finding.

  integrity scan downloads/some-skill
  integrity scan some-plugin/ tools.json --json`,
		Action: a.scan,
	}
}

func (a *app) scan(_ context.Context, cmd *cli.Command) error {
	f := formats[*audit.Scanned]{
		formatText:     asText(report.Printer.Scan),
		formatJSON:     func(p report.Printer, r *audit.Scanned) error { return report.ScanJSON(p.Out, r) },
		formatSARIF:    func(p report.Printer, r *audit.Scanned) error { return sarifTo(p).Scan(r, cmd.String("directory")) },
		formatMarkdown: asText(report.Printer.ScanMarkdown),
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	if !cmd.Args().Present() {
		return errors.New("scan needs a path: a skill folder, a plugin or a saved tools/list reply; `integrity audit` scans the project")
	}
	where, options, err := projectOptions(cmd)
	if err != nil {
		return err
	}
	r, err := audit.Scan(cmd.Args().Slice(), where, options)
	if err != nil {
		return err
	}
	a.warn(cmd, r.Warnings)
	if err := f.write(a, cmd, r); err != nil {
		return err
	}
	return failIf(r.Findings.Alarming())
}
