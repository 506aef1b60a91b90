package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/urfave/cli/v3"

	"integrity/audit/program"
	"integrity/audit/project"
	"integrity/audit/store"
	"integrity/audit/store/pin"
)

func (a *app) runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "start a server from its locked packages, in place of npx, uvx or docker run",
		ArgsUsage: "-- COMMAND [ARG...]",
		Description: `Takes a launcher's command as a config has it, fetches the locked packages if the store lacks them, verifies
every byte, and becomes the server. Exits 1 if the command is not pinned, or the bytes differ from the lock.

  integrity run -- npx -y @modelcontextprotocol/server-memory`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "plan", Hidden: true, Usage: "take the pins from `DIR` in the store, not from the lock"},
			&cli.BoolFlag{Name: "shim", Hidden: true, Usage: "pass on a command that fetches nothing"},
		},
		StopOnNthArg: new(1),
		Action:       a.startServer,
	}
}

func (a *app) startServer(ctx context.Context, cmd *cli.Command) error {
	command := cmd.Args().Slice()
	if len(command) == 0 {
		return errors.New("there is no command to run; try `integrity run -- npx -y PACKAGE`")
	}
	if err := refuseReportFlags(cmd, "run, whose output is the server's"); err != nil {
		return err
	}
	plan, err := planOf(cmd)
	if err != nil {
		return err
	}
	// Signals are left as they were inherited unless there is a fetch to clean up after.
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	signals := make(chan os.Signal, 1)
	watch := sync.OnceFunc(func() {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		go func() { <-signals; interrupt() }()
	})
	process, err := plan.Start(ctx, command, cmd.Bool("shim"), func(what string) { watch(); a.say("%s", what) })
	signal.Stop(signals)
	pin.NoteStart(cmd.String("plan"), process, err)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; the store is as it was")
	case errors.Is(err, pin.ErrNotLocked):
		a.say("%s", err)
		return exitCode(exitFailed)
	case err != nil:
		return a.differing(err)
	}
	for _, notice := range process.Notices {
		a.say("%s", notice)
	}
	for _, variable := range append([]string{program.BytecodeEnv()}, process.Env...) {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return become(process.Path, process.Args)
}

// planOf returns the plan that was handed on, or else the pins of the locks that cover the working folder.
func planOf(cmd *cli.Command) (pin.Plan, error) {
	if dir := cmd.String("plan"); dir != "" {
		return pin.ReadPlan(dir)
	}
	where, _, err := projectOptions(cmd)
	if err != nil {
		return pin.Plan{}, err
	}
	pins, err := project.PinsAround(where)
	return pin.Plan{Store: store.Of(project.Machine(where)), Pins: pins, Unpinned: pin.Refuse}, err
}

func refuseReportFlags(cmd *cli.Command, reason string, more ...string) error {
	for _, flag := range append(more, "format", "json", "output") {
		if cmd.IsSet(flag) {
			return fmt.Errorf("--%s does not go with %s", flag, reason)
		}
	}
	return nil
}
