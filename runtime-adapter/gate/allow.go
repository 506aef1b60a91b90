package gate

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/settings/rule"
	"integrity/scan/shell"
)

// checkScript applies the allow rules to a command line, which visits dirs and, unless they were all followed, more.
func (g *Gate) checkScript(script *shell.Script, dirs []string, followed bool) Verdict {
	if script.Opaque != "" {
		return ask("unclear", script.Opaque)
	}
	if !followed || slices.ContainsFunc(dirs, func(dir string) bool { return !within(dir, g.places.project) }) {
		return outsideProject()
	}
	for _, redirect := range script.Redirects {
		if redirect.Writes && !isHarmlessDevice(redirect.Target) {
			return ask("redirection", "it redirects into a file")
		}
		if doubt, ok := g.doubtfulPath(dirs, redirect.Target); ok {
			return doubt
		}
	}
	var used []string
	patterns := map[*shell.Command]string{}
	for _, c := range script.Commands {
		if c.Origin != shell.Written {
			continue
		}
		r, verdict := g.checkCommand(c, patterns[c.Wrapper], dirs)
		if verdict.Decision != Allow {
			return verdict
		}
		patterns[c] = r.Pattern
		if r.Text != "" && !slices.Contains(used, r.Text) {
			used = append(used, r.Text)
		}
	}
	if len(patterns) == 0 {
		return unlisted()
	}
	if len(used) == 0 {
		return untouched("it runs nothing that needs a rule")
	}
	return allowedBy(used...)
}

// checkCommand gives the rule that allows one command. outer is the pattern
// that allowed its wrapper, which covers the command if it names it.
func (g *Gate) checkCommand(c *shell.Command, outer string, dirs []string) (rule.Rule, Verdict) {
	program := c.Words[0]
	if program.Computed || program.Glob || strings.ContainsAny(program.Text, " \t\n") {
		return rule.Rule{}, ask("computed-program", "the name of its program is computed")
	}
	if spellsOut(outer, program.Text) {
		return rule.Rule{Pattern: outer}, g.checkStrictly(c, outer, dirs)
	}
	var doubt Verdict
	plain, written, unpaged := unambiguous(c.Words), asWritten(c), unambiguous(withoutPager(c))
	// A command that differs from an allowed one by a prefix or a path gets that as its reason.
	bare := c.Name + plain[len(unambiguous(c.Words[:1])):]
	fits := func(pattern string) bool {
		if pattern == "" || rule.Match(pattern, plain) || rule.Match(pattern, written) || rule.Match(pattern, unpaged) {
			return true
		}
		return strings.Contains(program.Text, "/") && rule.Match(pattern, bare) && !spellsOut(pattern, program.Text)
	}
	for _, r := range g.allow {
		if r.Scope != rule.Shell || !fits(r.Pattern) {
			continue
		}
		verdict := g.checkStrictly(c, r.Pattern, dirs)
		if verdict.Decision == Allow {
			return r, verdict
		}
		doubt = cmp.Or(doubt, verdict)
	}
	if doubt.Decision == "" && needsNoRule(c) {
		return rule.Rule{}, g.checkStrictly(c, "", dirs)
	}
	return rule.Rule{}, cmp.Or(doubt, unlisted())
}

// needsNoRule reports whether a command does nothing but change folder, give an exit status, or time or slow another,
// which is judged too.
func needsNoRule(c *shell.Command) bool {
	switch c.Words[0].Text {
	case "cd", "true", "false", ":", "exit":
		return true
	case "timeout", "gtimeout", "nice", "stdbuf":
		return len(shell.Unwrap(c.Name, c.Args()).Words) > 0
	}
	return false
}

// withoutPager gives a command's words without the options of git that only make it do less.
func withoutPager(c *shell.Command) []shell.Word {
	rest := c.Args()
	for c.Name == "git" && len(rest) > 0 && slices.Contains([]string{"--no-pager", "-P", "--no-optional-locks"}, rest[0].Text) {
		rest = rest[1:]
	}
	if len(rest) == len(c.Args()) {
		return c.Words
	}
	return slices.Concat(c.Words[:1], rest)
}

// checkStrictly asks about whatever would make a matching command do more than
// it seems to, unless the pattern spells that very thing out.
func (g *Gate) checkStrictly(c *shell.Command, pattern string, dirs []string) Verdict {
	for _, assign := range c.Assigns {
		if name, _, _ := strings.Cut(assign, "="); !spellsOut(pattern, assign) && !spellsOut(pattern, name+"=*") {
			return ask("variable-prefix", "it sets a variable for the program")
		}
	}
	if program := c.Words[0].Text; strings.ContainsAny(program, `/\`) && !spellsOut(pattern, program) && !inNamedFolder(pattern, program) {
		return ask("program-path", "its program is given by path")
	}
	for _, flag := range riskyFlags(c) {
		if !spellsOut(pattern, flag) {
			return ask("writing-flag", "an argument makes it write a file or run another program")
		}
	}
	for _, word := range pathWords(c) {
		if doubt, ok := g.doubtfulPath(dirs, word); ok && (word.Computed || !spellsOut(pattern, word.Text)) {
			return doubt
		}
		if word.Glob && !slices.Contains([]string{"echo", "ls", "cat"}, c.Name) && matchesFlag(dirs, word) {
			return ask("writing-flag", "a wildcard in it matches a file that is named like a flag")
		}
	}
	return Verdict{Decision: Allow}
}

func (g *Gate) doubtfulPath(dirs []string, word shell.Word) (Verdict, bool) {
	if word.Computed {
		return ask("computed-argument", "an argument is computed, so it could be any path or flag"), true
	}
	return outsideProject(), len(g.places.outside(dirs, word)) > 0
}

// unambiguous joins words so that one with a space cannot pass for two.
func unambiguous(words []shell.Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
		if strings.Contains(word.Text, " ") {
			texts[i] = "'" + word.Text + "'"
		}
	}
	return strings.Join(texts, " ")
}

// spellsOut reports whether text is one of the pattern's own words.
func spellsOut(pattern, text string) bool {
	for word := range strings.FieldsSeq(pattern) {
		word = strings.Trim(word, `"'`)
		if word != "*" && (word == text || word == text+"*" || word == text+"=*") {
			return true
		}
	}
	return false
}

// inNamedFolder reports whether a pattern such as "./scripts/*" names the program's folder.
func inNamedFolder(pattern, program string) bool {
	first, _, _ := strings.Cut(pattern, " ")
	return strings.Contains(first, "/") && first[0] != '*' && rule.Match(first, program) && !strings.Contains(program, "/../")
}

func matchesFlag(dirs []string, word shell.Word) bool {
	first, _, _ := strings.Cut(word.Text, "/")
	return word.Base == "" && slices.ContainsFunc(dirs, func(dir string) bool {
		return slices.ContainsFunc(matchingNames(dir, first), func(name string) bool { return strings.HasPrefix(name, "-") })
	})
}

func isHarmlessDevice(word shell.Word) bool {
	return slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2"}, word.Text)
}

func (p places) namedFromAll(dirs []string, word shell.Word) []string {
	var paths []string
	for _, dir := range dirs {
		paths = append(paths, p.named(dir, word)...)
	}
	return paths
}

// outside gives the paths that word names outside the project.
func (p places) outside(dirs []string, word shell.Word) []string {
	if isHarmlessDevice(word) {
		return nil
	}
	return slices.DeleteFunc(p.namedFromAll(dirs, word), func(path string) bool { return within(path, p.project) })
}
