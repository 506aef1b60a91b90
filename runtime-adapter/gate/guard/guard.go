// Package guard works out what a command line would destroy. Where the always-on packs of dcg
// (destructive_command_guard) have a git or rm rule for the same thing, its id is kept.
package guard

import "integrity/scan/shell"

// Rule is one kind of destructive command.
type Rule struct {
	ID     string
	Reason string
	// Safer is a command that reaches the same end, or shows what would be lost.
	Safer string
	// Asks marks a lesser loss, which is put to the user instead of being denied.
	Asks bool
}

// Site is where a command line would run. Its paths are absolute, and those that are not known are empty.
type Site struct {
	Project, Dir, Home, TMPDIR string
	// Resolve gives the clean path of a name, with its links followed.
	Resolve func(name string) string
}

// Check gives the gravest rule that the script breaks, or nil. It passes over the excepted commands and what they run.
func Check(script *shell.Script, site Site, excepted func(*shell.Command) bool) *Rule {
	l := newLocator(script, site)
	var gravest *Rule
	for _, c := range script.Commands {
		if !skipped(c, excepted) {
			gravest = graver(gravest, graver(l.checkCommand(c), l.checkServices(c)))
			if gravest != nil && !gravest.Asks {
				return gravest
			}
		}
	}
	for _, r := range script.Redirects {
		gravest = graver(gravest, l.checkRedirect(r))
	}
	for _, p := range script.Programs {
		if !skipped(p.Command, excepted) {
			gravest = graver(gravest, l.checkProgram(p))
		}
	}
	return gravest
}

func skipped(c *shell.Command, excepted func(*shell.Command) bool) bool {
	for ; c != nil; c = c.Wrapper {
		if c.Settled || excepted(c) {
			return true
		}
	}
	return false
}

// graver gives the graver rule, or the first of two that are alike. Either may be nil.
func graver(first, second *Rule) *Rule {
	if first == nil || second != nil && first.Asks && !second.Asks {
		return second
	}
	return first
}

func when(broken bool, rule *Rule) *Rule {
	if broken {
		return rule
	}
	return nil
}

func (l *locator) checkCommand(c *shell.Command) *Rule {
	if git, ok := c.Git(); ok {
		return l.checkGit(c, git)
	}
	switch c.Name {
	case "rm", "grm", "unlink", "shred", "srm", "rimraf":
		return graver(checkDevices(c), l.checkRemove(c))
	case "find", "gfind":
		return l.checkFind(c)
	case "rsync":
		return l.checkRsync(c)
	case "mkdir":
		l.noteMade(c)
	}
	return graver(checkDevices(c), l.checkOverwrite(c))
}
