package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"integrity/audit/live"
	"integrity/audit/snapshot"

	"github.com/urfave/cli/v3"
)

func liveFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "live", Usage: "start the MCP servers and " + usage}
}

// live says what is about to run, and lets a signal end the servers before it ends us.
func (a *app) live(cmd *cli.Command) *live.Options {
	if !cmd.Bool("live") {
		return nil
	}
	return &live.Options{Begin: func(servers snapshot.Assets) (context.Context, func()) {
		a.stopProgress()
		for _, server := range servers {
			verb := "starting"
			if server.Program == "" && server.Origin != "" {
				verb = "contacting"
			}
			a.say("%s mcp %s (%s)", verb, server.ID, cmp.Or(strings.TrimSpace(server.Program+" "+server.Origin), "from a reference"))
		}
		return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	}}
}
