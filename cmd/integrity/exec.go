package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/urfave/cli/v3"

	"integrity/audit/approval"
	"integrity/audit/install"
	"integrity/audit/program"
	"integrity/audit/report"
	"integrity/audit/snapshot"
)

func (a *app) execCommand() *cli.Command {
	return &cli.Command{
		Name:      "exec",
		Usage:     "check, then launch OpenCode, or another agent",
		ArgsUsage: "-- COMMAND [ARG...]",
		Description: `Launches only if everything matches the project's lock and yours, the locked plugins are installed,
and you have approved this lock. Otherwise it exits 1. After the launch the exit code is the command's.

  integrity exec -- opencode
  integrity exec --trust-lock -- opencode run "review this change"`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "trust-lock", Usage: "launch without asking you to approve the lock, as in CI"}},
		// Whatever follows the command's name is the command's own.
		StopOnNthArg: new(1),
		Action:       a.exec,
	}
}

func (a *app) exec(ctx context.Context, cmd *cli.Command) error {
	command := cmd.Args().Slice()
	if len(command) == 0 {
		return errors.New("there is no command to launch; try `integrity exec -- opencode`")
	}
	if err := refuseReportFlags(cmd, "exec, which checks both locks and writes no report", "global"); err != nil {
		return err
	}
	where, options, err := projectOptions(cmd)
	if err != nil {
		return err
	}
	// A question can stay open for long, so everything is checked again after each answer.
	for {
		options.Progress = &snapshot.Progress{}
		stopProgress := a.showProgress(options.Progress)
		launch, err := approval.PrepareLaunch(where, options, command)
		stopProgress()
		if err != nil {
			return err
		}
		asked, err := a.admit(ctx, cmd, launch)
		launch.Close()
		if err != nil {
			return err
		} else if !asked {
			return a.launch(launch, where.Home != "", command)
		}
	}
}

// admit refuses a launch, or asks for what it lacks. It reports whether it asked.
func (a *app) admit(ctx context.Context, cmd *cli.Command, launch *approval.Launch) (asked bool, err error) {
	out := printer(cmd, a.stderr, wantsColour(a.stderr))
	for _, r := range launch.Failed {
		out.For(r).Check(r, false)
	}
	switch {
	case len(launch.Failed) > 0:
		return false, a.refuseLaunch(launch.Agent + " would load what is not locked")
	case len(launch.Unlocked) > 0 && launch.UnlockedDigest() != a.launchesOnce:
		return true, a.offerOnce(out, launch)
	case len(launch.Gaps) > 0:
		return false, a.refuseLaunch(launch.Gaps...)
	case len(launch.Missing) > 0:
		return true, a.offerInstall(ctx, out, launch)
	}
	for _, r := range launch.Results {
		if cmd.Bool("strict") && r.Locked && len(r.Verifiable()) > 0 {
			out.For(r).Check(r, true)
			return false, a.refuseLaunch("--strict wants everything verified")
		}
	}
	if cmd.Bool("trust-lock") {
		return false, nil
	}
	return a.askApproval(out, launch)
}

func (a *app) refuseLaunch(reasons ...string) error {
	for _, reason := range reasons {
		a.say("not launched: %s", reason)
	}
	return exitCode(exitFailed)
}

// offerInstall installs the locked packages that OpenCode's caches lack, if the user agrees.
func (a *app) offerInstall(ctx context.Context, out report.Printer, launch *approval.Launch) error {
	var ids []string
	for _, asset := range launch.Missing {
		ids = append(ids, asset.Key.String())
	}
	a.say("OpenCode would fetch unchecked what its caches lack: %s", strings.Join(ids, ", "))
	if !a.canAsk() || !a.confirm("Install the locked bytes now?") {
		return a.refuseLaunch("run `" + out.Command + " install` first; add --global for a plugin of your own")
	}
	done, err := a.installPackages(ctx, install.Options{Selectors: ids}, launch.Results...)
	if err == nil {
		out.Install(done)
	}
	return err
}

// askApproval shows each lock that the user has not approved, and asks. It reports whether there was one.
func (a *app) askApproval(out report.Printer, launch *approval.Launch) (asked bool, err error) {
	approvals, err := launch.Unapproved()
	for _, pending := range approvals {
		out.Approval(pending)
		if pending.Baseline == nil && launch.NotCovered > 0 {
			a.say("your global assets (%d) are not checked until you run `integrity lock --global`", launch.NotCovered)
		}
		if !a.canAsk() {
			return false, a.refuseLaunch("you have not approved this lock; run the command at a terminal, or pass --trust-lock")
		}
		if !a.confirm("Approve this lock?") {
			return false, a.refuseLaunch("the lock is not approved")
		}
		if err := pending.Grant(); err != nil {
			return false, err
		}
	}
	return len(approvals) > 0, err
}

// launch starts the command in the folder, and with the home, that were checked, and with launchers that lead to the pins.
func (a *app) launch(launch *approval.Launch, otherHome bool, command []string) error {
	err := errors.Join(os.Chdir(launch.Dir), os.Setenv("PWD", launch.Dir), os.Setenv(program.BytecodeVariable, program.BytecodeFolder()))
	if otherHome {
		err = errors.Join(err, os.Setenv("HOME", launch.Home), os.Setenv("USERPROFILE", launch.Home))
	}
	if err != nil {
		return err
	}
	file, err := exec.LookPath(command[0])
	if err != nil {
		return fmt.Errorf("cannot launch %s: %w; install it, or give its path", command[0], errors.Unwrap(err))
	}
	shims, notices, err := launch.Shims()
	if err == nil && shims != "" {
		err = os.Setenv("PATH", shims+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	if err != nil {
		return err
	}
	for _, notice := range notices {
		a.say("warning: %s", notice)
	}
	return become(file, command)
}
