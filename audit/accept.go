package audit

import (
	"slices"

	"integrity/audit/inspect"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/secret"
)

// acceptance settles the new findings of one Lock.
type acceptance struct {
	LockOptions
	// declined is shared with the choice, which then leaves those assets as they were.
	declined map[lockfile.Key]bool
	// agreed has the evidence that the user has said yes to, so that a line is asked about once.
	agreed map[string]bool
}

// withFindings inspects the wanted assets, and reports whether high findings keep the lock from being written.
// They do unless they are all accepted or, asset by asset, some are.
func (ac acceptance) withFindings(ps pass, r Result, wanted predicate) (_ Result, refused bool, err error) {
	reports, drift := ps.inspect(r.Inventory, r.Comparison, wanted)
	if err := r.Project.Tree.Err(); err != nil {
		return r, false, err
	}
	for _, a := range r.Assets {
		findings := reports[a].Findings
		for i, f := range findings {
			if !f.Accepted && f.Severity != scan.Low {
				findings[i].Reason = secret.Mask(ac.Reason)
			}
		}
		if !ac.accepts(findings.Blocking()) {
			ac.declined[a.Key] = true
		}
	}
	for a, earlier := range r.Reports {
		if _, again := reports[a]; !again {
			reports[a] = earlier
		}
	}
	r.Reports, r.Drift, r.Findings = reports, drift, reports.Findings(r.Assets).Unaccepted()
	return r, len(ac.declined) > 0 && len(ac.agreed) == 0, nil
}

func (ac acceptance) accepts(blocking inspect.Findings) bool {
	blocking = slices.DeleteFunc(blocking, func(f inspect.Finding) bool { return ac.agreed[f.Evidence()] })
	if len(blocking) > 0 && !ac.AcceptFindings && (ac.Confirm == nil || !ac.Confirm(blocking)) {
		return false
	}
	for _, f := range blocking {
		ac.agreed[f.Evidence()] = true
	}
	return true
}
