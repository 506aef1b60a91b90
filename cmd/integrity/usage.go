package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"
)

// otherWords are what users of other tools are likely to type.
var otherWords = map[string]string{"verify": "check", "status": "check", "list": "audit", "ls": "audit", "init": "lock", "update": "lock"}

func unknownCommand(parent *cli.Command, name string) error {
	guess := otherWords[name]
	if guess == "" {
		guess = cli.SuggestCommand(parent.VisibleCommands(), name)
	}
	if guess == "" || parent.Command(guess) == nil || otherWords[name] == "" && !resembles(name, guess) {
		return fmt.Errorf("unknown command %q; `%s --help` lists them", name, parent.FullName())
	}
	return fmt.Errorf("unknown command %q; did you mean `%s %s`?", name, parent.FullName(), guess)
}

// resembles weeds out the library's guesses that are merely the least unlike.
func resembles(typed, guess string) bool {
	strangers := 0
	for _, r := range strings.ToLower(typed) {
		if !strings.ContainsRune(guess, r) {
			strangers++
		}
	}
	return len(typed) >= 2 && strangers*3 < len(typed)
}

// explainUsageErrors gives every command one line for a bad flag, in place of the whole help text.
func explainUsageErrors(cmd *cli.Command) {
	cmd.DisableSliceFlagSeparator = true // a glob may hold a comma
	cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
		typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: ")
		if !unknown {
			return fmt.Errorf("%w; see `%s --help`", err, cmd.FullName())
		}
		typed, _, _ = strings.Cut(strings.TrimLeft(typed, "-"), "=")
		if guess := cli.SuggestFlag(append(cmd.VisibleFlags(), cmd.Root().VisibleFlags()...), typed, true); resembles(typed, guess) {
			return fmt.Errorf("unknown flag --%s; did you mean %s?", typed, guess)
		}
		return fmt.Errorf("unknown flag --%s; `%s --help` lists them", typed, cmd.FullName())
	}
	for _, sub := range cmd.Commands {
		explainUsageErrors(sub)
	}
}

// noArguments refuses what a command would otherwise ignore.
func noArguments(cmd *cli.Command) error {
	if cmd.Args().Present() {
		return fmt.Errorf("unexpected argument %q; use -C for another folder, or --include and --ignore to narrow the run", cmd.Args().First())
	}
	return nil
}
