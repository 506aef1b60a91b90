package report

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/compare"
)

// closingLine says that all is well with a lock. It has a tick only if nothing is left that the user could still pin.
func (p Printer) closingLine(r *audit.Result, text string) {
	left := slices.Concat(
		leftToDo(r, "not pinned", p.Command+" lock", func(u compare.Unverified) bool { return u.Fetchable }),
		leftToDo(r, "never seen installed", "install or build it, then "+p.Command+" lock", func(u compare.Unverified) bool {
			return u.Reason == compare.NoDigest && !u.Fetchable
		}),
		leftToDo(r, "tools not captured", p.Command+" lock --live", func(u compare.Unverified) bool { return u.Reason == compare.NotCaptured }),
		leftToDo(r, "cannot be pinned as written", p.Command+" audit says what to change", func(u compare.Unverified) bool {
			return u.Unpinnable
		}),
	)
	sign := p.paint(green, "✓")
	if len(left) > 0 {
		sign = p.paint(yellow, "!")
	}
	p.line("%s %s%s%s", sign, text, p.coverage(r), strings.Join(left, ""))
}

// leftToDo names the assets of the unverified entries that match, and the next step.
func leftToDo(r *audit.Result, what, step string, matches func(compare.Unverified) bool) []string {
	const mostNamed = 5
	var names []string
	for _, u := range r.Unverified {
		if name := label(u.Kind, u.ID); matches(u) && (len(names) == 0 || names[len(names)-1] != name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	} else if len(names) > mostNamed+1 {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return []string{fmt.Sprintf("; %s: %s (next: %s)", what, strings.Join(names, ", "), step)}
}
