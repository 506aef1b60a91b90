package report

import (
	"integrity/audit"
	"integrity/scan"
)

var severityStyle = map[scan.Severity]style{scan.High: red, scan.Medium: yellow, scan.Low: dim}

// Findings prints findings in the order given.
func (p Printer) Findings(findings []audit.Finding) {
	for _, f := range findings {
		accepted := ""
		if f.Accepted {
			accepted = p.paint(dim, "  accepted")
		}
		p.line("%s  %s  %s%s", p.paint(severityStyle[f.Severity], string(f.Severity)), p.paint(bold, f.Rule), Safe(string(f.Kind)+" "+f.ID), accepted)
		p.line("    %s: %s", p.paint(dim, place(f.Path, f.Line)), Safe(f.Message))
	}
	if len(findings) > 0 {
		p.line("")
	}
}
