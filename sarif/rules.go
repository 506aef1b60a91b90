package sarif

import (
	"fmt"
	"strings"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"

	"integrity/audit/compare"
	"integrity/lockfile"
	"integrity/scan"
)

const rulePrefix = "integrity/"

// The rules about the run itself.
const (
	ruleNoLock     = "lockfile-missing"
	ruleUnverified = "unverified"
	ruleFailed     = "run-failed"
	ruleOmitted    = "results-omitted"
	ruleLoosened   = "review-loosened"
	ruleUnpinned   = "review-unpinned"
	ruleGained     = "review-gained"
)

func driftRule(kind lockfile.Kind, change lockfile.Change) string {
	return string(kind) + "-" + string(change)
}

// rules lists every rule, whatever the run found, so that a rule's index is the same in every run.
func rules() (all []scan.Rule) {
	nouns := map[lockfile.Kind]string{
		lockfile.Plugin: "a plugin", lockfile.MCP: "an MCP server", lockfile.MCPTool: "an MCP server's tool or prompt", lockfile.Skill: "a skill",
		lockfile.Agent: "an agent", lockfile.Command: "a command", lockfile.Tool: "a custom tool",
		lockfile.Instruction: "an instruction file", lockfile.Config: "a config key",
		lockfile.File: "a file that OpenCode may read", lockfile.Other: "a file of another agent",
	}
	for _, kind := range append([]lockfile.Kind{lockfile.MCPTool}, lockfile.Kinds...) {
		live := ""
		if kind == lockfile.MCPTool {
			live = " --live"
		}
		for _, change := range []lockfile.Change{lockfile.Added, lockfile.Changed, lockfile.Removed} {
			all = append(all, scan.Rule{
				ID: driftRule(kind, change), Severity: compare.Severity(kind, change),
				Title: fmt.Sprintf("%s was %s without approval", nouns[kind], change),
				Why:   "What OpenCode would load differs from the lock, so nobody has approved it.",
				Fix:   fmt.Sprintf("Review it with `integrity diff%s`. Then undo it, or run `integrity lock%[1]s` and commit the lock.", live),
			})
		}
	}
	all = append(all, scan.Rule{
		ID: ruleNoLock, Severity: scan.High, Title: "the project has no lock",
		Why: "With no lock, no change to what OpenCode loads can be noticed.", Fix: "Run `integrity lock` and commit the lock.",
	}, scan.Rule{
		ID: ruleUnverified, Severity: scan.Medium, Title: "something that OpenCode loads could not be compared",
		Why: "It is not installed here, its tools were never captured, or its server did not answer.",
		Fix: "Install or build it before the check. `integrity install` fetches package plugins, and `integrity lock --live` captures tools.",
	}, scan.Rule{
		ID: ruleFailed, Severity: scan.High, Title: "integrity could not tell whether anything changed",
		Why: "The run ended early, so the absence of other results means nothing.", Fix: "Mend what the message names, and run it again.",
	}, scan.Rule{
		ID: ruleOmitted, Severity: scan.Medium, Title: "there are more results than code scanning keeps",
		Why: "The least severe results were left out of this log.", Fix: "Run integrity with `--json` for all of them.",
	}, scan.Rule{
		ID: ruleLoosened, Severity: scan.High, Title: "the branch checks or forbids less than its base",
		Why: "A setting or a permission rule was dropped or relaxed.", Fix: "Have it reviewed, or take the change back and lock again.",
	}, scan.Rule{
		ID: ruleUnpinned, Severity: scan.Medium, Title: "the branch leaves a package or a tool list unpinned",
		Why: "It can change after this review without anyone being told.",
		Fix: "Run `integrity lock --live` with the network on, and commit the lock.",
	}, scan.Rule{
		ID: ruleGained, Severity: scan.Medium, Title: "an asset can do something that it could not before",
		Why: "New abilities are where a harmful update shows.", Fix: "Read the lines that `integrity diff --base` shows.",
	})
	return append(all, scan.Rules()...)
}

func level(severity scan.Severity) string {
	return map[scan.Severity]string{scan.High: "error", scan.Medium: "warning", scan.Low: "note"}[severity]
}

func describe(rule scan.Rule) *gosarif.ReportingDescriptor {
	// GitHub ranks an alert by its rule's score: 7.0 to 8.9 is high, 4.0 to 6.9 medium.
	score := map[scan.Severity]string{scan.High: "8.0", scan.Medium: "5.0", scan.Low: "2.0"}[rule.Severity]
	return gosarif.NewRule(rulePrefix + rule.ID).
		WithDescription(sentence(rule.Title)).
		WithFullDescription(gosarif.NewMultiformatMessageString(rule.Why)).
		WithHelp(gosarif.NewMultiformatMessageString(rule.Why + " " + rule.Fix)).
		WithDefaultConfiguration(gosarif.NewReportingConfiguration().WithLevel(level(rule.Severity))).
		WithProperties(gosarif.Properties{"tags": []string{"security", "supply-chain"}, "security-severity": score})
}

func sentence(title string) string { return strings.ToUpper(title[:1]) + title[1:] }
