package gate

import (
	"slices"
	"strings"

	"integrity/scan/shell"
)

const integrityValued = "-C --directory --home --lockfile --format --output --include --ignore"

func isIntegrity(c *shell.Command) bool {
	name, _, _ := strings.Cut(c.Name, "@")
	return slices.Contains(shell.IntegrityNames, name) || name == "$INTEGRITY_BIN" || name == "${INTEGRITY_BIN}"
}

// approves reports whether a command has integrity approve what it finds, or install or remove its adapter.
func approves(c *shell.Command) bool {
	switch name, _, _ := strings.Cut(c.Name, "@"); {
	case slices.Contains([]string{"opencode", "opencode-ai"}, name): // V1's `run --command` sends a slash command.
		return slices.ContainsFunc(shell.Split(c.Args(), "--command").Values("--command"), func(word shell.Word) bool {
			return word.Text == "integrity"
		})
	case slices.Contains([]string{"node", "bun"}, name) && len(c.Args()) > 0:
		return approves(&shell.Command{Name: shell.ProgramName(c.Args()[0].Text), Words: c.Args()})
	}
	if !isIntegrity(c) && !c.Words[0].Computed {
		return false
	}
	args := shell.Split(c.Args(), integrityValued)
	if len(args.Operands) == 0 || args.Has("-h --help") {
		return false
	}
	command := args.Operands[0]
	return slices.Contains([]string{"lock", "adapter"}, command.Text) || isIntegrity(c) && command.Computed ||
		slices.ContainsFunc(c.Args(), func(word shell.Word) bool {
			return strings.HasPrefix(strings.TrimLeft(word.Text, "-"), "trust-lock")
		})
}

// uninstalls reports whether a package manager is told to remove integrity's package, which holds the adapter and its binary.
func uninstalls(c *shell.Command) bool {
	words := shell.Texts(c.Words)
	words[0] = c.Name
	for _, names := range [][]string{
		{"npm", "pnpm", "yarn", "bun", "deno", "volta"}, {"uninstall", "uninstal", "unlink", "un", "uni", "remove", "rm", "r"},
	} {
		at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(names, strings.Split(word, "@")[0]) })
		if at < 0 {
			return false
		}
		words = words[at+1:]
	}
	return !shell.TakesNoCommand(c.Name) && !onlyReads(c) && c.Name != "git" && !slices.Contains(words, "--dry-run") &&
		slices.ContainsFunc(words, func(word string) bool {
			name, _, _ := strings.Cut(word, "@")
			return strings.HasPrefix(name, "opencode-") && slices.Contains(shell.IntegrityNames, name)
		})
}
