package gate

import (
	"slices"
	"strings"

	"integrity/audit/settings/rule"
	"integrity/scan/shell"
)

// deniedScript gives the first deny rule that covers anything the script does.
func (g *Gate) deniedScript(script *shell.Script, dirs []string) (rule.Rule, bool) {
	var spelled []spellings
	for _, r := range g.deny {
		if r.Scope == rule.Shell && spelled == nil {
			for _, c := range script.Commands {
				if c.Origin != shell.Guessed {
					spelled = append(spelled, spell(c))
				}
			}
		}
		switch r.Scope {
		case rule.Shell:
			words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(r.Pattern))
			if r.Pattern == "" || slices.ContainsFunc(spelled, func(s spellings) bool { return s.match(r.Pattern, words) }) {
				return r, true
			}
		case rule.Edit:
			if slices.ContainsFunc(script.Redirects, func(redirect shell.Redirect) bool {
				return redirect.Writes && !isHarmlessDevice(redirect.Target) &&
					g.places.coversAny(r.Pattern, g.places.namedFromAll(dirs, redirect.Filled))
			}) {
				return r, true
			}
		case rule.Read:
			if g.places.coversAny(r.Pattern, g.places.readPaths(script, dirs)) {
				return r, true
			}
		case rule.External:
			if g.places.coversAny(r.Pattern, g.outsidePaths(script, dirs)) {
				return r, true
			}
		}
	}
	return rule.Rule{}, false
}

// outsidePaths gives the paths outside the project that the script plainly names.
func (g *Gate) outsidePaths(script *shell.Script, dirs []string) []string {
	var words []shell.Word
	for _, c := range script.Commands {
		if c.Origin == shell.Written {
			words = append(words, pathWords(c)...)
		}
	}
	for _, redirect := range script.Redirects {
		words = append(words, redirect.Target)
	}
	var paths []string
	for _, word := range words {
		paths = append(paths, g.places.outside(dirs, word)...)
	}
	return paths
}

// spellings are the forms of one command that a deny rule is tried on.
type spellings struct {
	command *shell.Command
	texts   []string
}

func spell(c *shell.Command) spellings {
	bare := strings.TrimSpace(c.Name + " " + shell.Join(c.Args()))
	texts := []string{bare, shell.Join(c.Words), asWritten(c), strings.Join(strings.Fields(bare), " ")}
	if git, ok := c.Git(); ok {
		texts = append(texts, strings.TrimSpace("git "+git.Subcommand+" "+shell.Join(git.Args)))
	} else {
		texts = append(texts, pastOptions(c)...)
	}
	for _, r := range c.Redirects {
		texts = append(texts, bare+" "+r.Operator+" "+r.Target.Text, bare+" "+r.Operator+r.Target.Text)
	}
	return spellings{c, slices.Compact(texts)}
}

// pastOptions spells c without its leading options, as in "kubectl -n prod delete x". Any of them may take the next word as its value.
func pastOptions(c *shell.Command) (texts []string) {
	const mostSkipped = 32
	args, afterOption := c.Args(), false
	for i, arg := range args[:min(len(args), mostSkipped)] {
		isOption := strings.HasPrefix(arg.Text, "-")
		if !isOption && i > 0 {
			texts = append(texts, c.Name+" "+shell.Join(args[i:]))
		}
		if !isOption && !afterOption {
			break
		}
		afterOption = isOption && !strings.Contains(arg.Text, "=")
	}
	return texts
}

// asWritten gives a command with its prefixes and quotes, and single spaces.
func asWritten(c *shell.Command) string {
	parts := slices.Clone(c.Assigns)
	for _, word := range c.Words {
		parts = append(parts, word.Source)
	}
	return strings.Join(parts, " ")
}

func (s spellings) match(pattern string, words []string) bool {
	unquoted := strings.Join(words, " ")
	return slices.ContainsFunc(s.texts, func(text string) bool { return rule.Match(pattern, text) || rule.Match(unquoted, text) }) ||
		len(words) > 1 && matchesFlags(words, s.command)
}

// matchesFlags reports whether c has all of a pattern's flags, in any order or
// spelling, and operands that fit the rest of it.
func matchesFlags(pattern []string, c *shell.Command) bool {
	name, args := c.Name, c.Args()
	git, isGit := c.Git()
	if isGit {
		name, args = "git", append([]shell.Word{shell.Literal(git.Subcommand)}, git.Args...)
	}
	if !rule.Match(shell.ProgramName(pattern[0]), name) {
		return false
	}
	program := strings.TrimSpace(name + " " + git.Subcommand)
	var flags, operands []string
	ended := false
	for _, arg := range args {
		if !ended && arg.Text == "--" {
			flags, ended = append(flags, "--"), true
		} else if !ended && len(arg.Text) > 1 && arg.Text[0] == '-' {
			flags = append(append(flags, arg.Text), splitFlag(program, arg.Text)...)
		} else {
			operands = append(operands, arg.Text)
		}
	}
	rest, hasFlag := []string{name}, false
	for _, word := range pattern[1:] {
		if len(word) == 1 || word[0] != '-' {
			rest = append(rest, word)
			continue
		}
		hasFlag = true
		stem := strings.TrimSuffix(word, "*")
		missing := func(want string) bool { return !slices.Contains(flags, want) }
		if slices.ContainsFunc(splitFlag(program, stem), missing) && !slices.ContainsFunc(flags, func(flag string) bool {
			return rule.Match(word, flag)
		}) {
			return false
		}
		if stem != word {
			rest = append(rest, "*")
		}
	}
	want, have := strings.Join(slices.Compact(rest), " "), strings.Join(append([]string{name}, operands...), " ")
	return hasFlag && rule.Match(want, have)
}

// splitFlag gives the flags that one word holds, each in one spelling.
func splitFlag(program, word string) []string {
	flags := []string{word}
	if len(word) > 2 && word[1] == '-' {
		flags[0], _, _ = strings.Cut(word, "=")
		if flags[0] != word {
			flags = append(flags, word)
		}
	} else if len(word) > 2 && !strings.ContainsAny(word, "=*?") &&
		!slices.Contains([]string{"find", "go", "java", "terraform", "tofu", "openssl", "gcc", "clang", "ffmpeg"}, program) {
		flags = nil
		for _, letter := range word[1:] {
			flags = append(flags, "-"+string(letter))
		}
	}
	for i, flag := range flags {
		for _, names := range synonyms(program) {
			if (shell.Option{Name: flag}).Is(shell.OptionNames(names)) {
				flags[i] = names
			}
		}
	}
	return flags
}

func synonyms(program string) []string {
	switch program {
	case "rm", "cp":
		return []string{"-r -R --recursive", "-f --force"}
	case "chmod", "chown", "chgrp":
		return []string{"-R --recursive"}
	case "git reset":
		return []string{"--hard", "--merge"}
	case "git commit":
		return []string{"-n --no-verify", "-a --all"}
	case "git push", "git branch":
		return []string{"-f --force", "-d --delete"}
	case "mv", "ln", "git clean", "git checkout", "git add", "git rm", "git tag":
		return []string{"-f --force"}
	case "npm", "pnpm":
		return []string{"-g --global", "-f --force"}
	}
	return nil
}
