package main

import (
	"slices"

	"github.com/urfave/cli/v3"

	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/audit/review"
	"integrity/sarif"
)

func sarifTo(p report.Printer) sarif.Writer {
	return sarif.Writer{Out: p.Out, Version: currentVersion()}
}

// reportFailure gives a run that was asked for SARIF a log even though it failed, so that
// an upload neither breaks nor sends the log of an earlier run.
func (a *app) reportFailure(root *cli.Command, failure error) {
	if formatOf(root) != formatSARIF || !slices.Contains([]string{"", "audit", "check", "diff", "scan"}, root.Args().First()) {
		return
	}
	at := review.LocateFailure(project.Options{Directory: root.String("directory"), Lockfile: root.String("lockfile")}, failure)
	f := formats[error]{formatSARIF: func(p report.Printer, failure error) error { return sarifTo(p).Failure(failure, at) }}
	if err := f.write(a, root, failure); err != nil && err.Error() != failure.Error() {
		a.say("%s", err)
	}
}
