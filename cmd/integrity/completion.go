package main

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"
)

// describeCompletion lists the library's command, which it hides, in the help.
func describeCompletion(cmd *cli.Command) {
	cmd.Hidden = false
	cmd.Usage = "print the tab completion script for bash, zsh, fish or pwsh"
	cmd.Action = func(context.Context, *cli.Command) error {
		return errors.New("name the shell: bash, zsh, fish or pwsh")
	}
	explainUsageErrors(cmd)
}
