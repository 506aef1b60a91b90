package report

import (
	"strings"

	"github.com/rivo/uniseg"
)

// cell is text that is already safe.
type cell struct {
	text  string
	style style
}

// table prints rows in aligned columns, and drops the columns that are empty in every row.
func (p Printer) table(rows [][]cell) {
	const widest = 56 // one long name should not push every row across the screen
	var widths []int
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(uniseg.StringWidth(c.text), widest))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			if widths[i] > 0 {
				line.WriteString("  " + p.paint(c.style, c.text) + strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(c.text))))
			}
		}
		p.line("%s", strings.TrimRight(line.String(), " "))
	}
}
