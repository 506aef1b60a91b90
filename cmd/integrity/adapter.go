package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/project"
	adapter "integrity/runtime-adapter"
	"integrity/runtime-adapter/relay"
)

func (a *app) adapterCommand() *cli.Command {
	return &cli.Command{
		Name:  "adapter",
		Usage: "install or remove the plugin that checks while OpenCode runs",
		Description: `The plugin serves OpenCode V1 and V2. It tells you of drift, holds back a changed server
and any change with a finding, and adds the command /integrity. "mode" in integrity.json
can be "warn", which holds nothing back, or "enforce", which holds back all drift.

  integrity adapter install
  integrity adapter install --global`,
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return unknownCommand(cmd, cmd.Args().First())
			}
			return errors.New("adapter needs install or uninstall")
		},
		Commands: []*cli.Command{
			{
				Name: "install", Usage: "write the plugin into the project, or with --global into your own config",
				Action: a.changeAdapter(adapter.Install, "installed", "is up to date"),
			},
			{Name: "uninstall", Usage: "remove the plugin", Action: a.changeAdapter(adapter.Uninstall, "removed", "is not there")},
			{Name: "serve", Hidden: true, Usage: "answer the plugin", Action: a.serveAdapter},
			{Name: "relay", Hidden: true, Usage: "stand between OpenCode V1 and an MCP server", Action: a.relay, Flags: []cli.Flag{
				&cli.StringFlag{Name: "socket", Required: true}, &cli.StringFlag{Name: "server", Required: true}, &cli.BoolFlag{Name: "hold"},
			}},
		},
	}
}

func (a *app) changeAdapter(act func(*project.Project) (adapter.Outcome, error), done, idle string) cli.ActionFunc {
	return func(_ context.Context, cmd *cli.Command) error {
		if err := noArguments(cmd); err != nil {
			return err
		}
		return withProject(a, cmd, func(p *project.Project, _ audit.Options) (adapter.Outcome, error) { return act(p) },
			func(outcome adapter.Outcome) error {
				if !outcome.Changed {
					a.say("%s %s", outcome.Name, idle)
					return nil
				}
				a.say("%s %s", done, outcome.Name)
				if outcome.NeedsLock {
					a.say("approve that with `%s lock`", printer(cmd, nil, false).Command)
				}
				return nil
			})
	}
}

// untilSignal is the context of a process that lives as long as OpenCode.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	// Unlike a command it should stay small, but OpenCode is waiting for its first check.
	time.AfterFunc(2*time.Second, func() { debug.SetGCPercent(100) })
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

func (a *app) serveAdapter(ctx context.Context, _ *cli.Command) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	return adapter.Serve(ctx, a.stdin, a.stdout)
}

func (a *app) relay(ctx context.Context, cmd *cli.Command) error {
	if !cmd.Args().Present() {
		return errors.New("relay needs the server's command")
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	r := relay.Relay{Socket: cmd.String("socket"), Server: cmd.String("server"), Hold: cmd.Bool("hold"), Command: cmd.Args().Slice()}
	code, err := r.Run(ctx, a.stdin, a.stdout, a.stderr)
	if err != nil {
		return err
	}
	return exitCode(code)
}
