package gate

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"integrity/scan/shell"
)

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
	var risky, valued shell.OptionNames
	switch c.Name {
	case "find":
		return wordsAmong(c.Args(), "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls")
	case "go":
		return wordsAmong(c.Args(), "-exec -toolexec -vettool --exec --toolexec --vettool")
	case "sed", "gsed":
		return riskySed(shell.Split(c.Args(), "-e -f -l --expression --file"))
	case "awk", "gawk", "mawk":
		args := shell.Leading(c.Args(), "-F -v")
		if script := shell.Join(args.Operands[:min(1, len(args.Operands))]); awkReachesOut(script) {
			return []string{script}
		}
		return optionsAmong(args,
			"-f -i -l -E -e -o -p -d --file --include --load --exec --source --profile --pretty-print --dump-variables")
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
		risky = "-o -O -D -c -K -T --output --remote-name --remote-name-all --dump-header --cookie-jar --config --upload-file " +
			"--trace --trace-ascii --stderr"
		valued = "-X -H -d -u -A"
	}
	if risky == "" {
		return nil
	}
	return optionsAmong(shell.Split(c.Args(), valued), risky)
}

// awkReachesOut reports whether an awk script may run a program, load an extension or print into a file.
func awkReachesOut(script string) bool {
	_, afterPrint, _ := strings.Cut(script, "print")
	return strings.Contains(script, "system") || strings.Contains(script, "getline") || strings.Contains(script, "@") ||
		strings.ContainsAny(afterPrint, ">|")
}

func riskyGitFlags(git shell.Git) []string {
	risky := shell.OptionNames("--output --ext-diff --upload-pack --receive-pack --exec --extcmd")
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
	return append(optionsAmong(git.Global, "-c --config-env --exec-path --git-dir --work-tree"),
		optionsAmong(shell.Split(args, ""), risky)...)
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

func optionsAmong(args shell.Arguments, names shell.OptionNames) []string {
	var found []string
	for _, option := range args.Options {
		if option.Is(names) {
			found = append(found, option.Name)
		}
	}
	return found
}

func wordsAmong(args []shell.Word, names shell.OptionNames) []string {
	var found []string
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg.Text, "="); names.Has(name) {
			found = append(found, name)
		}
	}
	return found
}
