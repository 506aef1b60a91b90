package main

import (
	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/report"
)

// offerOnce shows the audit of the folders that have no lock, and asks whether to launch all the same.
// A yes holds for this launch, and for the very bytes that were shown.
func (a *app) offerOnce(out report.Printer, launch *approval.Launch) error {
	for _, r := range launch.Unlocked {
		if !a.canAsk() {
			out.For(r).Check(r, false)
			continue
		}
		audited, err := audit.Audit(r.Project, audit.Options{Opened: launch.Opened()})
		if err != nil {
			return err
		}
		out.For(r).Audit(audited)
	}
	if !a.canAsk() || !a.confirm("Launch this once, with no lock?") {
		return a.refuseLaunch(launch.Agent + " would load what is not locked")
	}
	a.launchesOnce = launch.UnlockedDigest()
	return nil
}
