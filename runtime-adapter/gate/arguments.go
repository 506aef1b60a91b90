package gate

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"integrity/runtime-adapter/gate/shell"
	"integrity/scan/wordlist"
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
		if at := strings.IndexAny(text, "/.~"); at > 0 && !strings.ContainsAny(text[:at], " ") && (text[at] != '.' || strings.HasPrefix(text[at:], "..")) {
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
	var flags string
	firstOperand, message := false, false
	switch git, _ := c.Git(); {
	case wordlist.Has("commit tag stash merge notes", git.Subcommand):
		flags, message = "-m -am --message", true
	case wordlist.Has("log show", git.Subcommand):
		flags = "-S -G --grep --author --format --pretty"
	case c.Name == "gh":
		flags, message = "--title --body", true
	case c.Name == "find":
		flags = "-name -iname -path -ipath -regex"
	case c.Name == "cut":
		flags = "-d --delimiter"
	case wordlist.Has("grep egrep fgrep rg sed", c.Name):
		flags, firstOperand = "-e --regexp --expression", !shell.Split(c.Args(), "").Has("-e -f --regexp --expression --file --files")
	case wordlist.Has("awk gawk mawk", c.Name):
		flags, firstOperand = "-F", !shell.Split(c.Args(), "").Has("-f -E -i --file")
	default:
		return nil
	}
	marks := map[int]bool{}
	args := c.Args()
	for i := 0; i < len(args) && args[i].Text != "--"; i++ {
		name, _, attached := strings.Cut(args[i].Text, "=")
		switch {
		case wordlist.Has(flags, name):
			if !attached && !wordlist.Has("--format --pretty", name) {
				i++
			}
			// Computed, it could be a flag: the option before it may itself be another's value.
			marks[i] = i < len(args) && (message || !args[i].Computed)
		case len(name) > 2 && name[1] != '-' && wordlist.Has(flags, name[:2]):
			marks[i] = !args[i].Computed
		case strings.HasPrefix(name, "--") && !attached:
			firstOperand = false // Its value, which may be a file, could come next.
		case firstOperand && !strings.HasPrefix(name, "-"):
			marks[i], firstOperand = !args[i].Computed, false
		}
	}
	return marks
}

// plainSed takes sed scripts that only select, print, delete and substitute.
var plainSed = sync.OnceValue(func() *regexp.Regexp {
	address := `(?:\d+|\$|/(?:[^/\\\n]|\\.)*/)`
	var substitutions []string
	for _, mark := range []string{"/", `\|`, "#", ","} {
		text := `(?:[^` + mark + `\\\n\[]|\\.|\[[^` + mark + `\]\n]*\])*`
		substitutions = append(substitutions, "s"+mark+text+mark+text+mark+`[gipI\d]*`)
	}
	command := `\s*(?:` + address + `(?:,\+?` + address + `)?)?\s*!?(?:[pdq=]|` + strings.Join(substitutions, "|") + `)\s*`
	return regexp.MustCompile(`^` + command + `(?:;` + command + `)*;?$`)
})

// riskyFlags gives the arguments that make a program that mostly reads write a
// file or run another program.
func riskyFlags(c *shell.Command) []string {
	if git, ok := c.Git(); ok {
		return riskyGitFlags(git)
	}
	var risky, valued string
	switch c.Name {
	case "find":
		return wordsAmong(c.Args(), "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls")
	case "go":
		return wordsAmong(c.Args(), "-exec -toolexec -vettool --exec --toolexec --vettool")
	case "sed", "gsed":
		return riskySed(shell.Split(c.Args(), "-e -f -l --expression --file"))
	case "awk", "gawk", "mawk":
		args := shell.Leading(c.Args(), "-F -v")
		if script := shell.Join(args.Operands[:min(1, len(args.Operands))]); strings.Contains(script, "system") || strings.Contains(script, "getline") ||
			strings.Contains(script, "@") || strings.Contains(script, "print") && strings.ContainsAny(script[strings.Index(script, "print"):], ">|") {
			return []string{script}
		}
		return optionsAmong(args, "-f -i -l -E -e -o -p -d --file --include --load --exec --source --profile --pretty-print --dump-variables")
	case "uniq", "xxd":
		if operands := shell.Split(c.Args(), "-f -s -w -c -g -l").Operands; len(operands) > 1 || len(operands) == 1 && operands[0].Glob {
			return []string{operands[len(operands)-1].Text}
		}
	case "sort":
		risky, valued = "-o --output --compress-program", "-k -t -S -T"
	case "rg":
		risky = "--pre --hostname-bin"
	case "fd", "fdfind":
		risky, valued = "-x -X --exec --exec-batch", "-e -t -E"
	case "tree":
		risky = "-o -R"
	case "tar":
		risky = "-I -F --to-command --use-compress-program --checkpoint-action --info-script --new-volume-script --rsh-command --index-file"
	case "less", "man", "bat", "ag":
		risky = "-o -O -P -H --log-file --LOG-FILE --pager --html"
	case "yq":
		risky = "-i -s --inplace --in-place --split-exp"
	case "date":
		risky, valued = "-s --set", "-d -I -r -f"
	case "file":
		risky = "-C --compile"
	case "base64":
		risky = "-o --output"
	case "printf", "test", "[":
		return wordsAmong(c.Args(), "-v")
	case "curl":
		risky, valued = "-o -O -D -c -K -T --output --remote-name --remote-name-all --dump-header --cookie-jar --config --upload-file --trace --trace-ascii --stderr", "-X -H -d -u -A"
	}
	if risky == "" {
		return nil
	}
	return optionsAmong(shell.Split(c.Args(), valued), risky)
}

func riskyGitFlags(git shell.Git) []string {
	risky := "--output --ext-diff --upload-pack --receive-pack --exec --extcmd"
	switch git.Subcommand {
	case "grep":
		risky += " -O --open-files-in-pager"
	case "rebase", "difftool":
		risky += " -x"
	case "archive", "format-patch":
		risky += " -o --output-directory"
	case "clone":
		risky += " -u -c --config --template"
	}
	// Read without regard to "--", which an option before it may take as its value.
	args := slices.DeleteFunc(slices.Clone(git.Args), func(word shell.Word) bool { return word.Text == "--" })
	return append(optionsAmong(git.Global, "-c --config-env --exec-path --git-dir --work-tree"), optionsAmong(shell.Split(args, ""), risky)...)
}

func riskySed(args shell.Arguments) []string {
	risky := optionsAmong(args, "-i -I -f --in-place --file")
	scripts := args.Values("-e --expression")
	if len(scripts) == 0 {
		scripts = args.Operands[:min(1, len(args.Operands))]
	}
	for _, script := range scripts {
		if !plainSed().MatchString(script.Text) {
			risky = append(risky, script.Text)
		}
	}
	return risky
}

func optionsAmong(args shell.Arguments, names string) []string {
	var found []string
	for _, option := range args.Options {
		if option.Is(names) {
			found = append(found, option.Name)
		}
	}
	return found
}

func wordsAmong(args []shell.Word, names string) []string {
	var found []string
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg.Text, "="); wordlist.Has(names, name) {
			found = append(found, name)
		}
	}
	return found
}
