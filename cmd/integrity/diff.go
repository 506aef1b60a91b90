package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/project"
	"integrity/audit/relock"
	"integrity/audit/report"
	"integrity/audit/review"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show what changed since the lock, line by line",
		ArgsUsage: "[SELECTOR...]",
		Description: `Shows changed lines, inside packages too, and config by field. Selectors narrow what is shown.
It exits 1 only with --fail-on.

  integrity diff
  integrity diff plugin:some-plugin
  integrity diff --base origin/main --format markdown
  integrity diff --base origin/main --fail-on loosened,accepted,unpinned,gained`,
		Flags: []cli.Flag{
			liveFlag("show how their tools changed; a changed server is started too"),
			&cli.StringFlag{Name: "base", Usage: "show what today's lock approves that the lock at `REF` did not"},
			&cli.BoolFlag{Name: "fetch", Usage: "fetch the locked packages that are needed to show a change, and their age"},
			&cli.StringSliceFlag{Name: "fail-on", Usage: "with --base, exit 1 for `KINDS`: " + strings.Join(review.Kinds, ", ")},
		},
		Action: a.diff,
	}
}

func (a *app) diff(ctx context.Context, cmd *cli.Command) error {
	if err := checkSelectors(cmd.Args().Slice()); err != nil {
		return err
	} else if cmd.IsSet("base") {
		return a.review(ctx, cmd)
	} else if cmd.IsSet("fail-on") {
		return errors.New("--fail-on judges what a branch approves, so it needs --base; `integrity check` fails on drift")
	}
	var history *review.History
	f := formats[*audit.Result]{
		formatText:     asText(func(p report.Printer, r *audit.Result) { p.DiffOf(r, history) }),
		formatJSON:     func(p report.Printer, r *audit.Result) error { return report.DiffJSON(p.Out, r, history) },
		formatMarkdown: asText(func(p report.Printer, r *audit.Result) { p.DiffMarkdown(r, history) }),
	}
	look := func(p *project.Project, options audit.Options) (*audit.Result, error) {
		options.Preview = &relock.Choice{Selectors: cmd.Args().Slice()}
		r, err := audit.Check(p, options)
		if err != nil {
			return nil, err
		}
		history = review.HistoryOf(r)
		if _, err := a.fetchSides(ctx, cmd, history); err != nil {
			return nil, err
		}
		a.prepareHistory(ctx, cmd, history, r.Drift)
		return r, nil
	}
	return a.reportOn(cmd, look, f, func(*audit.Result) bool { return false })
}

func (a *app) review(ctx context.Context, cmd *cli.Command) error {
	f := formats[*review.Review]{
		formatText: asText(report.Printer.Review), formatMarkdown: asText(report.Printer.ReviewMarkdown),
		formatJSON:  func(p report.Printer, r *review.Review) error { return report.ReviewJSON(p.Out, r) },
		formatSARIF: func(p report.Printer, r *review.Review) error { return sarifTo(p).Review(r, cmd.Bool("strict")) },
	}
	if cmd.Bool("live") {
		return errors.New("--base compares two locks, so --live has no part in it")
	}
	failOn := listFlag(cmd, "fail-on")
	if i := slices.IndexFunc(failOn, func(kind string) bool { return !slices.Contains(review.Kinds, kind) }); i >= 0 {
		return fmt.Errorf("--fail-on %s: the kinds are %s", failOn[i], strings.Join(review.Kinds, ", "))
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	since := func(p *project.Project, options audit.Options) (*review.Review, error) {
		r, err := review.Since(cmd.String("base"), p, options)
		if err != nil {
			return nil, err
		}
		// What was fetched is inspected too, and that takes another pass.
		fetched, err := a.fetchSides(ctx, cmd, r.History)
		if fetched && err == nil {
			r, err = review.Since(cmd.String("base"), p, options)
		}
		if err != nil {
			return nil, err
		}
		a.prepareHistory(ctx, cmd, r.History, r.Drift)
		return r, nil
	}
	return withProject(a, cmd, since, func(r *review.Review) error {
		a.warn(cmd, r.Warnings)
		if err := f.write(a, cmd, r); err != nil {
			return err
		}
		found := r.Among(failOn)
		if kinds := r.Undecided(failOn); len(found) == 0 && kinds != "" {
			return fmt.Errorf("--fail-on %s needs the files of a changed package, which are not in the store; add --fetch", kinds)
		}
		if len(found) > 0 {
			a.say("this change needs a security review: %s", strings.Join(found, ", "))
		}
		return failIf(len(found) > 0)
	})
}

func (a *app) fetchSides(ctx context.Context, cmd *cli.Command, history *review.History) (fetched bool, err error) {
	if !cmd.Bool("fetch") {
		return false, nil
	}
	a.stopProgress()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	return history.Fetch(ctx, func(what string) { a.say("%s", what) })
}

// prepareHistory applies the selectors, and with --fetch asks how old the new packages are.
func (a *app) prepareHistory(ctx context.Context, cmd *cli.Command, history *review.History, drift []compare.Drift) {
	history.Selectors = cmd.Args().Slice()
	if len(drift) > 0 && len(history.Only(drift)) == 0 {
		a.say("warning: nothing that changed matches %s", strings.Join(history.Selectors, " "))
	}
	if cmd.Bool("fetch") {
		history.AskAges(ctx, drift)
	}
}
