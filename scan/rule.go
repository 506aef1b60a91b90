// Package scan finds hostile text and code in what OpenCode would load. It is
// offline and deterministic, and works on bytes: it opens no file and runs nothing.
package scan

import (
	"slices"
	"sync"
)

// Severity says how urgently a finding needs a person.
type Severity string

// The severities. A high finding stops `lock` until it is accepted.
const (
	Low    Severity = "low"
	Medium Severity = "medium"
	High   Severity = "high"
)

// Rank orders severities: the more severe, the greater.
func (s Severity) Rank() int { return slices.Index([]Severity{Low, Medium, High}, s) }

// Rule is one kind of finding.
type Rule struct {
	ID       string // stable, in kebab case
	Severity Severity
	Title    string // what was found, as a message
	Why      string // why it matters
	Fix      string // what to do
}

// Rules that are raised while files are read.
const (
	LinkEscapes = "link-escapes"
	Unparsable  = "unparsable-file"
	TooLarge    = "file-too-large"
)

// Rules returns every rule, in the manual's order.
func Rules() []Rule { return slices.Clone(catalogue()) }

// Lookup returns the rule with that id.
func Lookup(id string) (Rule, bool) {
	for _, rule := range catalogue() {
		if rule.ID == id {
			return rule, true
		}
	}
	return Rule{}, false
}

var catalogue = sync.OnceValue(func() []Rule {
	return []Rule{{
		ID: LinkEscapes, Severity: High,
		Title: "a link leads out of the asset and the project",
		Why:   "Whatever reads the link gets a file of this machine, which the lock does not cover.",
		Fix:   "Replace the link with a copy of the file, or remove it.",
	}, {
		ID: Unparsable, Severity: High,
		Title: "code cannot be parsed, so its imports are unknown",
		Why:   "The files that it imports may be missing from the lock.",
		Fix:   "Correct the syntax error, or remove the file.",
	}, {
		ID: TooLarge, Severity: Medium,
		Title: "a file is too large to scan",
		Why:   "The file is hashed, but nothing has looked at what it says.",
		Fix:   "Read it yourself, split it, or move it out of the asset.",
	}}
})
