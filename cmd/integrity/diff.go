package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/project"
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
			liveFlag("show how their tools changed, before you approve them"),
			&cli.StringFlag{Name: "base", Usage: "show what today's lock approves that the lock at `REF` did not"},
			&cli.StringSliceFlag{Name: "fail-on", Usage: "with --base, exit 1 for `KINDS`: " + strings.Join(review.Kinds, ", ")},
		},
		Action: a.diff,
	}
}

func (a *app) diff(_ context.Context, cmd *cli.Command) error {
	if err := checkSelectors(cmd.Args().Slice()); err != nil {
		return err
	} else if cmd.IsSet("base") {
		return a.review(cmd)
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
		r, err := audit.Check(p, options)
		if err != nil {
			return nil, err
		}
		history = review.HistoryOf(r)
		return r, a.prepareHistory(cmd, history, r.Drift)
	}
	return a.reportOn(cmd, look, f, func(*audit.Result) bool { return false })
}

// prepareHistory applies the selectors.
func (a *app) prepareHistory(cmd *cli.Command, history *review.History, drift []compare.Drift) error {
	history.Selectors = cmd.Args().Slice()
	if len(drift) > 0 && len(history.Only(drift)) == 0 {
		a.say("warning: nothing that changed matches %s", strings.Join(history.Selectors, " "))
	}
	return nil
}

func (a *app) review(cmd *cli.Command) error {
	f := formats[*review.Review]{
		formatText: asText(report.Printer.Review), formatMarkdown: asText(report.Printer.ReviewMarkdown),
		formatJSON:  func(p report.Printer, r *review.Review) error { return report.ReviewJSON(p.Out, r) },
		formatSARIF: func(p report.Printer, r *review.Review) error { return sarifTo(p).Review(r) },
	}
	if cmd.Bool("live") {
		return errors.New("--base compares two locks, so --live has no part in it")
	}
	failOn := strings.FieldsFunc(strings.Join(cmd.StringSlice("fail-on"), ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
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
		return r, a.prepareHistory(cmd, r.History, r.Drift)
	}
	return withProject(a, cmd, since, func(r *review.Review) error {
		a.warn(cmd, r.Warnings)
		if err := f.write(a, cmd, r); err != nil {
			return err
		}
		found := r.Among(failOn)
		if len(found) > 0 {
			a.say("this change needs a security review: %s", strings.Join(found, ", "))
		}
		return failIf(len(found) > 0)
	})
}
