// Package scan finds hostile text and code in what OpenCode would load. It is
// offline and deterministic, and works on bytes: it opens no file and runs nothing.
package scan

import (
	"slices"
	"strings"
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

	// Flags and Passes are examples that the rule must and must not match.
	Flags, Passes []Example

	// Word patterns, in the language of package phrase, by where they apply.
	// The comment above a pattern is a sentence that it matches.
	inTools, inProse, inBoth []string
	commands                 []signature
	inCode                   bool // inBoth also applies to the comments and strings of scripts
}

// Example is a text and where it stands. All examples are model-labelled.
type Example struct {
	In   string // a file's name, or InTool
	Text string
}

// InTool is the place of an example that describes a tool named "sample", which
// is listed beside send_email, read_file and search.
const InTool = "tool"

// InProject reports whether the example is a file of an OpenCode project, which takes an audit to judge.
func (e Example) InProject() bool { return strings.Contains(e.In, "opencode") }

func tool(text string) Example        { return Example{InTool, text} }
func skill(text string) Example       { return Example{"SKILL.md", text} }
func shellScript(text string) Example { return Example{"run.sh", text} }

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
	return slices.Concat(steeringRules(), deceptionRules(), theftRules(), downloadRules(), harmRules(), hidingRules(), fileRules(),
		configRules())
})
