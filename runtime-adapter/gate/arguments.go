package gate

import (
	"slices"
	"strings"

	"integrity/scan/shell"
)

// pathWords gives the arguments of c, and the parts of them, that may be paths.
// Any word may be, unless the program is known to take it as text.
func pathWords(c *shell.Command) []shell.Word {
	args := c.Args()
	switch c.Name {
	case "echo", "printf", "pwd", "true", "false", "sleep", "basename", "dirname", "tr", "seq", "exit":
		// Only the shell looks at files for these, to expand a wildcard.
		return slices.DeleteFunc(slices.Clone(args), func(word shell.Word) bool {
			computedFormat := c.Name == "printf" && word.Computed && word == args[0] // It could be -v.
			return !word.Glob && !splitsIntoWildcards(word) && !computedFormat
		})
	case "timeout", "gtimeout", "nice", "stdbuf":
		// The command that these run is judged by itself, with its own rule.
		args = args[:max(0, len(args)-len(shell.Unwrap(c.Name, args).Words))]
	case "cd", "pushd":
		operands := shell.Leading(args, "").Operands
		if len(operands) != 1 || operands[0].Text == "-" {
			return []shell.Word{{Text: "~", Base: "HOME", Computed: len(operands) > 0}}
		}
	}
	textAt := textArguments(c)
	var words []shell.Word
	for i, word := range args {
		if textAt[i] && !word.Glob && !word.Splits || isProcessSubstitution(word) {
			continue
		}
		if word.Computed || word.Glob || !strings.HasPrefix(word.Text, "-") || slices.Contains(args[:min(i, 64)], shell.Literal("--")) {
			words = append(words, word)
		}
		if inner := embeddedPath(word.Text); inner != "" {
			embedded := shell.Literal(inner)
			if inner == "~" || strings.HasPrefix(inner, "~/") {
				embedded.Base, embedded.Rest = "HOME", inner[1:]
			}
			words = append(words, embedded)
		}
	}
	return words
}

// embeddedPath gives the path in --file=PATH, -fPATH, if=PATH, @PATH or file://PATH.
func embeddedPath(text string) string {
	if path, ok := strings.CutPrefix(text, "file://"); ok {
		return path
	}
	if name, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, " /") {
		return strings.TrimPrefix(value, "@")
	}
	if len(text) > 2 && text[0] == '-' && text[1] != '-' {
		if at := strings.IndexAny(text, "/.~"); at > 0 && !strings.ContainsAny(text[:at], " ") &&
			(text[at] != '.' || strings.HasPrefix(text[at:], "..")) {
			return text[at:]
		}
		return text[2:]
	}
	if path, ok := strings.CutPrefix(text, "@"); ok {
		return path
	}
	return ""
}

// splitsIntoWildcards reports whether an expansion holds a wildcard of its own, as ${x:-/etc/*} does.
func splitsIntoWildcards(word shell.Word) bool {
	return word.Splits && strings.Contains(word.Text, "/") && strings.ContainsAny(word.Text, "*?[")
}

func isProcessSubstitution(word shell.Word) bool {
	return strings.HasPrefix(word.Source, "<(") && strings.HasSuffix(word.Source, ")") && !word.Splits
}

// textArguments marks the arguments that are a message, a pattern or a script.
func textArguments(c *shell.Command) map[int]bool {
	var flags shell.OptionNames
	firstOperand, message := false, false
	switch git, _ := c.Git(); {
	case slices.Contains([]string{"commit", "tag", "stash", "merge", "notes"}, git.Subcommand):
		flags, message = "-m -am --message", true
	case slices.Contains([]string{"log", "show"}, git.Subcommand):
		flags = "-S -G --grep --author --format --pretty"
	case c.Name == "gh":
		flags, message = "--title --body", true
	case c.Name == "find":
		flags = "-name -iname -path -ipath -regex"
	case c.Name == "cut":
		flags = "-d --delimiter"
	case slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "sed"}, c.Name):
		flags, firstOperand = "-e --regexp --expression", !shell.Split(c.Args(), "").Has("-e -f --regexp --expression --file --files")
	case slices.Contains([]string{"awk", "gawk", "mawk"}, c.Name):
		flags, firstOperand = "-F", !shell.Split(c.Args(), "").Has("-f -E -i --file")
	default:
		return nil
	}
	marks := map[int]bool{}
	args := c.Args()
	for i := 0; i < len(args) && args[i].Text != "--"; i++ {
		name, _, attached := strings.Cut(args[i].Text, "=")
		switch {
		case flags.Has(name):
			if !attached && !slices.Contains([]string{"--format", "--pretty"}, name) {
				i++
			}
			// Computed, it could be a flag: the option before it may itself be another's value.
			marks[i] = i < len(args) && (message || !args[i].Computed)
		case len(name) > 2 && name[1] != '-' && flags.Has(name[:2]):
			marks[i] = !args[i].Computed
		case strings.HasPrefix(name, "--") && !attached:
			firstOperand = false // Its value, which may be a file, could come next.
		case firstOperand && !strings.HasPrefix(name, "-"):
			marks[i], firstOperand = !args[i].Computed, false
		}
	}
	return marks
}
