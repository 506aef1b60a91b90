package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/report"
	adapter "integrity/runtime-adapter"
	"integrity/runtime-adapter/gate"
	"integrity/scan/shell"
)

// exitAsk is the gate's third answer: the user would be asked.
const exitAsk = 3

func (a *app) gateCommand() *cli.Command {
	return &cli.Command{
		Name:      "gate",
		Usage:     "say whether the allowlist and the guard would let an action through",
		ArgsUsage: "ACTION RESOURCE...",
		Description: `Gives the verdict that OpenCode would get, and does not run the command. While no setting turns
the gate on, it judges as if both halves were. Exits 0 for allow and for what is left to OpenCode,
1 for deny and 3 for ask. Quote a command line as one argument, or give - to read it from
standard input.

  integrity gate shell 'git status && rm -rf build'
  integrity gate edit docs/index.md
  integrity gate mcp docs:search`,
		HideHelpCommand: true, // "help" is a shell command too
		Action:          a.gate,
	}
}

func (a *app) gate(ctx context.Context, cmd *cli.Command) error {
	f := formats[gate.Verdict]{
		formatText: printVerdict,
		formatJSON: func(p report.Printer, v gate.Verdict) error { return report.WriteJSON(p.Out, v) },
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	request, err := a.gateRequest(cmd)
	if err != nil {
		return err
	}
	judge := func(p *project.Project, checks audit.Options) (gate.Verdict, error) {
		if p.SettingsEdited() && p.LockErr == nil {
			a.say("warning: the project's settings apply as they were locked; run `integrity lock` for your edit to count")
		}
		if !p.Settings.Gated() && p.LockErr == nil {
			a.say("no setting turns the gate on; judging as if the allowlist and the guard both were")
		}
		return adapter.Try(ctx, p, checks, request, func(line string) { a.say("%s", line) })
	}
	return withProject(a, cmd, judge, func(v gate.Verdict) error {
		if err := f.write(a, cmd, v); err != nil {
			return err
		}
		if v.Decision == gate.Ask {
			return exitCode(exitAsk)
		}
		return failIf(v.Decision == gate.Deny)
	})
}

func (a *app) gateRequest(cmd *cli.Command) (gate.Request, error) {
	request := gate.Request{Action: cmd.Args().First(), Resources: cmd.Args().Tail()}
	if request.Action == "" || len(request.Resources) == 0 && gate.NeedsResource(request.Action) {
		return request, errors.New("give an action and what it acts on, as in `integrity gate shell 'git status'`")
	}
	if slices.Equal(request.Resources, []string{"-"}) {
		text, err := io.ReadAll(io.LimitReader(a.stdin, shell.MaxLength+1))
		if err != nil {
			return request, fmt.Errorf("cannot read standard input: %w", err)
		}
		request.Resources = []string{string(text)}
	}
	var err error
	request.Dir, err = project.RealDirectory(cmp.Or(cmd.String("directory"), "."))
	return request, err
}

func printVerdict(p report.Printer, v gate.Verdict) error {
	text := fmt.Sprintf("%s: %s\nrule: %s\n", v.Decision, report.Safe(v.Reason), report.Safe(v.Rule))
	if v.Safer != "" {
		text += "safer: " + report.Safe(v.Safer) + "\n"
	}
	_, err := io.WriteString(p.Out, text)
	return err
}
