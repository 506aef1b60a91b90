package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	adapter "integrity/runtime-adapter"
)

// sharedFlags may stand before or after the command.
func sharedFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "directory", Aliases: []string{"C"}, Usage: "act on the project around `DIR`", TakesFile: true},
		&cli.StringFlag{Name: "home", Usage: "take `DIR` for the home folder", TakesFile: true},
		&cli.StringFlag{Name: "lockfile", Usage: "use `FILE` as the lock, relative to the project", TakesFile: true},
		&cli.StringFlag{Name: "format", Value: formatText, Usage: "write the report as `FORMAT`: text, json, sarif, markdown or cyclonedx"},
		&cli.BoolFlag{Name: "json", Usage: "short for --format json"},
		&cli.StringFlag{Name: "output", Usage: "write the report to `FILE`", TakesFile: true},
		&cli.StringSliceFlag{Name: "include", Usage: "look only at `CLASSES`, such as plugins,mcp,skills"},
		&cli.StringSliceFlag{Name: "ignore", Usage: "leave out `SELECTOR`: id, kind:id or path:GLOB"},
		&cli.BoolFlag{Name: "include-global", Usage: "put your global assets in the project's lock"},
		&cli.BoolFlag{Name: "global", Usage: "use your own lock, of your global assets"},
		&cli.BoolFlag{Name: "show-low", Usage: "list the low findings, instead of counting them"},
		&cli.BoolFlag{Name: "staged", Usage: "read what git has staged, in audit, check, diff and lock"},
		&cli.BoolFlag{Name: "strict", Usage: "make audit fail as check does, and check fail on what it could not verify"},
	}
}

// projectOptions reads the shared flags.
func projectOptions(cmd *cli.Command) (where project.Options, options audit.Options, err error) {
	where = project.Options{
		IsAdapter: adapter.IsPlugin,
		Directory: cmd.String("directory"), Home: cmd.String("home"), Lockfile: cmd.String("lockfile"), Global: cmd.Bool("global"),
	}
	options.Narrow.Ignore = cmd.StringSlice("ignore")
	// What runs or installs anything goes by the work tree, so a verdict on the index would say nothing of it.
	where.Staged = cmd.Bool("staged")
	if where.Staged && (cmd.Bool("live") || !slices.Contains([]string{cmd.Root().Name, "audit", "check", "diff", "lock"}, cmd.Name)) {
		return where, options, errors.New("--staged works with audit, check, diff and lock, and not with --live")
	}
	if cmd.IsSet("include-global") {
		where.IncludeGlobal = new(cmd.Bool("include-global"))
	}
	for _, classes := range cmd.StringSlice("include") {
		for class := range strings.SplitSeq(classes, ",") {
			class = strings.TrimSpace(class)
			if err := settings.CheckClass(class); err != nil {
				return where, options, fmt.Errorf("--include %s: %w", class, err)
			}
			options.Narrow.Include = append(options.Narrow.Include, class)
		}
	}
	return where, options, checkSelectors(options.Narrow.Ignore)
}

// listFlag gives the names in every use of a flag, which commas or spaces may part.
func listFlag(cmd *cli.Command, name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(cmd.StringSlice(name), " "), ",", " "))
}

func checkSelectors(selectors []string) error {
	for _, selector := range selectors {
		if err := settings.CheckSelector(selector); err != nil {
			return fmt.Errorf("selector %q: %w", selector, err)
		}
	}
	return nil
}

// withProject opens the project for some work, and shows a progress bar if that takes long.
func withProject[T any](a *app, cmd *cli.Command, work func(*project.Project, audit.Options) (T, error), then func(T) error) error {
	where, options, err := projectOptions(cmd)
	if err != nil {
		return err
	}
	options.Progress, options.Live = &snapshot.Progress{}, a.live(cmd)
	a.stopProgress = a.showProgress(options.Progress)
	defer a.stopProgress()
	p, err := project.Open(where)
	if err != nil {
		return err
	}
	defer p.Close()
	outcome, err := work(p, options)
	if err != nil {
		return err
	}
	a.stopProgress()
	return then(outcome)
}
