package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v3"

	"integrity/audit/report"
	"integrity/hash"
)

// The exit codes that all commands share.
const (
	exitOK = 0
	// exitFailed is the answer "no": drift, a finding, a denied action.
	exitFailed = 1
	// exitUnknown is no answer: bad usage, or something that could not be read.
	exitUnknown = 2
)

// exitCode ends a command that has already said why.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit %d", int(code)) }

func failIf(failed bool) error {
	if failed {
		return exitCode(exitFailed)
	}
	return nil
}

// app is the streams of one run. Reports go to stdout and everything else to
// stderr, behind the program's name, in lower case and with no full stop.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// stopProgress takes the progress bar off the terminal, before anything else is written there.
	stopProgress func()
	// answers is stdin, once a question was asked.
	answers *bufio.Reader
	// launchesOnce stands for the assets without a lock that the user has let `exec` launch.
	launchesOnce hash.Digest
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	paceCollector()
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	err := root.Run(context.Background(), args)
	var code exitCode
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &code):
		return int(code)
	default:
		a.say("%s", err)
		a.reportFailure(root, err)
		return exitUnknown
	}
}

// say writes one line to stderr. Its arguments may be hostile text.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, "integrity:", withOwnCommand(report.Safe(fmt.Sprintf(format, args...))))
}

func (a *app) commands() []*cli.Command {
	return []*cli.Command{
		a.auditCommand(),
		a.lockCommand(),
		a.checkCommand(),
		a.diffCommand(),
		a.policyCommand(),
		a.scanCommand(),
		a.installCommand(),
		a.runCommand(),
		a.execCommand(),
		a.gateCommand(),
		a.adapterCommand(),
		a.versionCommand(),
	}
}

func (a *app) root() *cli.Command {
	root := &cli.Command{
		Name:  "integrity",
		Usage: "lock what OpenCode loads, and catch every change",
		Description: `Finds the plugins, MCP servers, skills, agents, commands, tools, instructions and config that
OpenCode would load, and keeps their digests in opencode.lock.json. With no command, it audits.

  integrity          list what this project loads
  integrity lock     approve it, then commit opencode.lock.json
  integrity check    exit 1 if anything has changed since
  integrity diff     show the changed lines`,
		Flags: append(sharedFlags(),
			&cli.BoolFlag{Name: "version", Aliases: []string{"v"}, Usage: "print the version", Local: true}),
		Commands:                        a.commands(),
		Action:                          a.noCommand,
		Reader:                          a.stdin,
		Writer:                          a.stdout,
		ErrWriter:                       a.stderr,
		DisableSliceFlagSeparator:       true,
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: describeCompletion,
		// The library would otherwise exit by itself on any error that has an ExitCode method.
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	explainUsageErrors(root)
	return root
}

func (a *app) noCommand(ctx context.Context, cmd *cli.Command) error {
	switch name := cmd.Args().First(); {
	case cmd.Args().Present():
		return unknownCommand(cmd, name)
	case cmd.Bool("version"):
		return a.version(ctx, cmd)
	default:
		return a.audit(ctx, cmd)
	}
}
