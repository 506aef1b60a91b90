package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/asset"
	"integrity/audit/project"
	"integrity/audit/report"
)

const (
	formatText      = "text"
	formatJSON      = "json"
	formatSARIF     = "sarif"
	formatMarkdown  = "markdown"
	formatCycloneDX = "cyclonedx"
)

// formats are the ways in which a command can write its outcome.
type formats[T any] map[string]func(report.Printer, T) error

// asText adapts a printer's method, which cannot fail.
func asText[T any](print func(report.Printer, T)) func(report.Printer, T) error {
	return func(p report.Printer, outcome T) error { print(p, outcome); return nil }
}

func resultAsJSON(p report.Printer, r *audit.Result) error { return report.JSON(p.Out, r) }

func formatOf(cmd *cli.Command) string {
	if cmd.Bool("json") {
		return formatJSON
	}
	return cmd.String("format")
}

// check refuses a format before any work is done.
func (f formats[T]) check(cmd *cli.Command) error {
	if cmd.Bool("json") && cmd.IsSet("format") && cmd.String("format") != formatJSON {
		return fmt.Errorf("--json and --format %s contradict each other", cmd.String("format"))
	}
	if f[formatOf(cmd)] == nil {
		return fmt.Errorf("--format %s: this command writes %s", formatOf(cmd), strings.Join(slices.Sorted(maps.Keys(f)), ", "))
	}
	return nil
}

// write sends the report to stdout or to --output, which is not touched until there is a report.
func (f formats[T]) write(a *app, cmd *cli.Command, outcome T) error {
	var text bytes.Buffer
	path := cmd.String("output")
	toStdout := path == "" || path == "-"
	if err := f[formatOf(cmd)](printer(cmd, &text, toStdout && wantsColour(a.stdout)), outcome); err != nil {
		return err
	}
	if toStdout && formatOf(cmd) == formatText {
		_, err := io.WriteString(a.stdout, withOwnCommand(text.String()))
		return err
	} else if toStdout {
		_, err := text.WriteTo(a.stdout)
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// printer repeats, in the commands that it suggests, the flags that chose the lock.
func printer(cmd *cli.Command, out io.Writer, colour bool) report.Printer {
	command := ownCommand()
	for _, flag := range []string{"-C", "--home", "--lockfile"} {
		if value := cmd.String(strings.TrimLeft(flag, "-")); value != "" {
			command += " " + flag + " " + report.ShellWord(filepath.ToSlash(value))
		}
	}
	for _, flag := range []string{"global", "staged"} {
		if cmd.Bool(flag) {
			command += " --" + flag
		}
	}
	return report.Printer{Out: out, Colour: colour, ShowLow: cmd.Bool("show-low"), Command: command}
}

// warn prints the warnings, unless the report carries them.
func (a *app) warn(cmd *cli.Command, warnings []asset.Warning) {
	if formatOf(cmd) != formatJSON {
		for _, warning := range warnings {
			a.say("warning: %s", printer(cmd, nil, false).Hint(warning.String()))
		}
	}
}

// checker is audit.Check or audit.Audit.
type checker = func(*project.Project, audit.Options) (*audit.Result, error)

// report is the whole of a command that only looks: check the usage, look, write the report, and give the verdict.
func (a *app) report(cmd *cli.Command, look checker, f formats[*audit.Result], fails func(*audit.Result) bool) error {
	if err := noArguments(cmd); err != nil {
		return err
	}
	return a.reportOn(cmd, look, f, fails)
}

// reportOn is report for a command that takes arguments.
func (a *app) reportOn(cmd *cli.Command, look checker, f formats[*audit.Result], fails func(*audit.Result) bool) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	return withProject(a, cmd, look, func(r *audit.Result) error {
		a.warn(cmd, r.Warnings)
		if err := f.write(a, cmd, r); err != nil {
			return err
		}
		// Drift is an answer, even if a server gave none.
		if len(r.Unanswered) > 0 && (len(r.Drift) == 0 || !fails(r)) {
			return exitCode(exitUnknown)
		}
		return failIf(fails(r))
	})
}
