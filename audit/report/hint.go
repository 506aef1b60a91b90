package report

import "strings"

// Hint words the commands that a hint quotes so that they act on the lock which the reader is looking at.
// Inside OpenCode only `lock` is a slash command; the others stay commands for a terminal.
func (p Printer) Hint(text string) string {
	if p.Command == "" {
		return text
	}
	terminal := "`" + strings.TrimSuffix(strings.TrimPrefix(p.Command, "/"), " --staged")
	return strings.NewReplacer(
		"`integrity lock", "`"+p.Command+" lock", "`integrity install", terminal+" install", "`integrity diff", terminal+" diff",
	).Replace(text)
}
