package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/report"
)

func (a *app) auditCommand() *cli.Command {
	return &cli.Command{
		Name:  "audit",
		Usage: "list what OpenCode would load, with findings and drift (the default)",
		Description: `Needs no lock and changes nothing. With --strict it exits 1 on drift, on a missing lock,
and on a high finding that was not accepted.

  integrity audit --include plugins,mcp
  integrity audit --json --output audit.json
  integrity audit --format cyclonedx --output opencode.cdx.json`,
		Flags:  []cli.Flag{liveFlag("compare their tools with the lock")},
		Action: a.audit,
	}
}

func (a *app) audit(_ context.Context, cmd *cli.Command) error {
	f := formats[*audit.Result]{
		formatText: asText(report.Printer.Audit), formatJSON: resultAsJSON, formatMarkdown: asText(report.Printer.AuditMarkdown),
		formatSARIF:     func(p report.Printer, r *audit.Result) error { return sarifTo(p).Project(r, false) },
		formatCycloneDX: func(p report.Printer, r *audit.Result) error { return report.CycloneDX(p.Out, r, currentVersion()) },
	}
	return a.report(cmd, audit.Audit, f, func(r *audit.Result) bool {
		return cmd.Bool("strict") && (!r.OK() || len(r.Findings.Blocking()) > 0)
	})
}
