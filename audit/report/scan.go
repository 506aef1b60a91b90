package report

import (
	"io"

	"integrity/audit"
	"integrity/scan"
)

// Scan prints what was scanned and what was found.
func (p Printer) Scan(r *audit.Scanned) {
	var rows [][]cell
	for _, a := range r.Assets {
		what := contents(a)
		if a.Content == nil {
			what = count(r.Tools[a], "tool")
		}
		rows = append(rows, []cell{{label(a.Kind, a.ID), plain}, {Safe(what), plain}, {Safe(a.Sources[0]), dim}})
	}
	p.line("%s", p.paint(bold, "scanned"))
	p.table(rows)
	p.line("")
	p.capabilities(r.Assets, r.Reports)
	p.Findings(r.Findings)
	if !r.Findings.Alarming() {
		p.line("%s no medium or high finding", p.paint(green, "✓"))
		return
	}
	counts := map[scan.Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	p.line("%s %d high, %d medium", p.paint(red, "✗"), counts[scan.High], counts[scan.Medium])
}

// ScanJSON is JSON for what was scanned, where ok says that no finding is medium or high.
func ScanJSON(w io.Writer, r *audit.Scanned) error {
	doc := newDocument(r.Assets, r.Reports, r.Findings, r.Warnings)
	doc.OK = !r.Findings.Alarming()
	return WriteJSON(w, doc)
}
