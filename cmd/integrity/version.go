package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/urfave/cli/v3"

	"integrity/audit/report"
)

// version is stamped in by the release build.
var version string

func (a *app) versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "print the version", Action: a.version}
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

func (a *app) version(_ context.Context, cmd *cli.Command) error {
	f := formats[string]{
		formatText: func(p report.Printer, v string) error { _, err := fmt.Fprintln(p.Out, "integrity", v); return err },
		formatJSON: func(p report.Printer, v string) error {
			return report.WriteJSON(p.Out, map[string]string{"version": v})
		},
	}
	if err := cmp.Or(noArguments(cmd), f.check(cmd)); err != nil {
		return err
	}
	return f.write(a, cmd, currentVersion())
}
