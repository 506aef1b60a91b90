// Package guard finds commands that destroy work. Its git and rm rules follow
// the always-on packs of dcg (destructive_command_guard) and keep their ids.
package guard

import "integrity/scan/shell"

// Rule is one kind of destructive command.
type Rule struct {
	ID     string
	Reason string
	// Safer is a command that reaches the same end, or shows what would be lost.
	Safer string
}

// Check gives the first rule that the script breaks, or nil. tmpdir is the
// value of TMPDIR.
func Check(script *shell.Script, tmpdir string) *Rule {
	scratch := newScratch(script, tmpdir)
	for _, c := range script.Commands {
		if rule := checkCommand(c, scratch); rule != nil {
			return rule
		}
	}
	for _, r := range script.Redirects {
		if r.Writes && isDisk(r.Target.Text) {
			return &deviceWrite
		}
	}
	for _, p := range script.Programs {
		if rule := checkProgram(p, scratch); rule != nil {
			return rule
		}
	}
	return nil
}

func checkCommand(c *shell.Command, scratch scratch) *Rule {
	if git, ok := c.Git(); ok {
		return checkGit(git)
	}
	switch c.Name {
	case "rm", "grm":
		return checkRemove(c.Args(), scratch)
	case "find", "gfind":
		return checkFind(c.Args(), scratch)
	}
	return checkDevices(c)
}
