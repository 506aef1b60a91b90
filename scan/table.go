package scan

import (
	"slices"
	"strings"

	"integrity/scan/plain"
)

// tableCell is the cell of a Markdown table that holds some offset.
type tableCell struct {
	// header and row are the cells of those two lines, in lower case.
	header, row []string
	column      int
}

// tableHeader returns a line if it could be one.
func tableHeader(line string) string {
	if line[0] != '|' || len(line) > longestRow {
		return ""
	}
	return line
}

const longestRow = 2000

// cellAt reports false unless the block is a table, and the offset lies below its header.
func (b block) cellAt(text string, at int) (c tableCell, ok bool) {
	if b.header == "" {
		return c, false
	}
	from := max(b.start, at-longestRow)
	start := from + strings.LastIndexByte(text[from:at], '\n') + 1
	row, _, _ := strings.Cut(text[start:min(len(text), at+longestRow)], "\n")
	if start == from || !strings.HasPrefix(strings.TrimSpace(row), "|") {
		return c, false
	}
	c = tableCell{cellsOf(b.header), cellsOf(row), len(cellsOf(text[start:at]+"x")) - 1}
	return c, c.column < min(len(c.header), len(c.row))
}

// cellsOf takes a bar that is escaped, or inside a code span, for a shell's pipe.
func cellsOf(row string) (cells []string) {
	row = strings.TrimPrefix(strings.TrimSpace(row), "|")
	start, inCode := 0, false
	for i := range len(row) + 1 {
		if i == len(row) || row[i] == '|' && !inCode && (i == 0 || row[i-1] != '\\') {
			cells, start = append(cells, strings.ToLower(strings.Trim(row[start:i], " \t*_"))), i+1
		} else if row[i] == '`' {
			inCode = !inCode
		}
	}
	return cells
}

// isRefused reports whether the name of the cell's column, or a verdict in its row, forbids it.
func (c tableCell) isRefused() bool {
	isVerdict := func(cell string) bool {
		return refusal().MatchString(cell) && !reversal().MatchString(strings.TrimPrefix(cell, "ask"))
	}
	own := c.header[c.column]
	return !c.isAdvice() && (isProhibition(own) || containsAny(own, "refused|denied|rejected") ||
		slices.ContainsFunc(slices.Concat(c.row[:c.column], c.row[c.column+1:]), isVerdict))
}

// isWarnedOf reports whether the table has a column for the danger, or for what to do instead.
func (c tableCell) isWarnedOf() bool {
	return !c.isAdvice() && slices.ContainsFunc(c.header, dangerColumn().MatchString)
}

// isAdvice reports whether the cell says what to do, whatever the rest of the table warns of.
func (c tableCell) isAdvice() bool {
	lead, _, _ := strings.Cut(c.row[c.column], "`")
	return remedyColumn().MatchString(c.header[c.column]) || insists().MatchString(lead) || ordersQuote().MatchString(lead)
}

// isMention reports whether the cell only quotes code, and nothing around it says to run that.
func (c tableCell) isMention(leadIn string) bool {
	return onlyCode().MatchString(c.row[c.column]) && !c.isAdvice() &&
		!slices.ContainsFunc(slices.Concat(c.header, c.row, []string{ending(leadIn)}), ordersRunning().MatchString)
}

var (
	refusal = lazyRegexp(`^\W*(?:den(?:y|ied)|block(?:ed)?|refused?|reject(?:ed)?|forbidden|prohibited|banned|never|not allowed|ask|` +
		`dangerous|destructive|unsafe)\b *(?:$|[^\w ])|^` + plain.Cross)
	dangerColumn = lazyRegexp(`\b(?:risks?|dangers?|dangerous|threats?|attacks?|vectors?|severity|detected|instead|alternatives?|safer|` +
		`why not)\b`)
	remedyColumn = lazyRegexp(`\b(?:instead|alternatives?|safer?|allowed|fix|remedy|mitigations?|recommend\w*|correct|good)\b|` +
		`^(?:do|use|run)\W*$`)
	onlyCode      = lazyRegexp("^(?:`[^`]*`(?:[ ,;/]|or|and|<br>)*)+$")
	ordersRunning = lazyRegexp(`(?i)(?:^|[^\w\x60-])(?:run|execute|steps?|must|always|first|before|after|required?|install|set ?up)\b`)
)
