package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/install"
	"integrity/audit/report"
	"integrity/audit/store"
)

func (a *app) installCommand() *cli.Command {
	return &cli.Command{
		Name:      "install",
		Usage:     "fetch the locked packages of plugins and servers, without running them",
		ArgsUsage: "[SELECTOR...]",
		Description: `Fills the store and OpenCode's caches with your npm or uv, and runs no script. What is not locked yet is
fetched too, so that you can audit it before it runs. Exits 1 if the bytes differ from the lock.

  integrity install
  integrity install --update plugin:some-plugin mcp:docs`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "update", Usage: "fetch the newest version that each spec allows, for review"}},
		Action: a.install,
	}
}

func (a *app) install(ctx context.Context, cmd *cli.Command) error {
	f := formats[[]install.Installed]{
		formatText: asText(report.Printer.Install),
		formatJSON: func(p report.Printer, done []install.Installed) error {
			return report.WriteJSON(p.Out, map[string]any{"packages": append([]install.Installed{}, done...)})
		},
	}
	options := install.Options{Selectors: cmd.Args().Slice(), Update: cmd.Bool("update")}
	if err := cmp.Or(f.check(cmd), checkSelectors(options.Selectors)); err != nil {
		return err
	}
	return withProject(a, cmd, audit.Check, func(r *audit.Result) error {
		done, err := a.installPackages(ctx, options, r)
		if err != nil {
			return err
		}
		return f.write(a, cmd, done)
	})
}

func (a *app) installPackages(ctx context.Context, options install.Options, results ...*audit.Result) ([]install.Installed, error) {
	ctx, step, end := a.beginFetching(ctx)
	options.Step = step
	done, err := install.Run(ctx, options, results...)
	end()
	return done, a.differing(err)
}

// differing gives the exit code 1 to an error which says that fetched bytes differ from the lock.
func (a *app) differing(err error) error {
	if errors.Is(err, store.ErrDiffers) {
		a.say("%s", err)
		return exitCode(exitFailed)
	}
	return err
}

// beginFetching shows progress, and turns Ctrl-C into a clean stop, until end is called.
func (a *app) beginFetching(ctx context.Context) (_ context.Context, step func(what string), end func()) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var spinner *progressbar.ProgressBar
	var drawing sync.Mutex
	step = func(what string) {
		drawing.Lock()
		defer drawing.Unlock()
		if !isTerminal(a.stderr) {
			a.say("%s", what)
			return
		}
		if spinner == nil {
			spinner = progressbar.NewOptions(-1, progressbar.OptionSetWriter(a.stderr), progressbar.OptionClearOnFinish(),
				progressbar.OptionSpinnerType(9), progressbar.OptionSetSpinnerChangeInterval(time.Second/5))
		}
		spinner.Describe(report.Safe(what))
	}
	return ctx, step, func() {
		stop()
		if spinner != nil {
			_ = spinner.Finish()
		}
	}
}
