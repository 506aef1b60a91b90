package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"integrity/audit/live"
	"integrity/audit/snapshot"
)

func liveFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "live", Usage: "start the MCP servers and " + usage}
}

func (a *app) live(cmd *cli.Command) *live.Options {
	if !cmd.Bool("live") {
		return nil
	}
	return a.askServers()
}

// serverName says what a server is, as in "mcp docs (npx, docs-server 1.2.3)".
func serverName(server *snapshot.Asset) string {
	parts := slices.DeleteFunc(slices.Concat([]string{server.Program}, server.Fetched(), []string{server.Origin}), func(part string) bool {
		return part == ""
	})
	return fmt.Sprintf("mcp %s (%s)", server.ID, cmp.Or(strings.Join(parts, ", "), "from a reference"))
}

// askServers says what is about to run, and lets a signal end the servers before it ends us.
func (a *app) askServers() *live.Options {
	return &live.Options{Begin: func(servers snapshot.Assets) (context.Context, func()) {
		a.stopProgress()
		for _, server := range servers {
			verb := "starting"
			if server.Program == "" && server.Origin != "" {
				verb = "contacting"
			}
			a.say("%s %s", verb, serverName(server))
		}
		return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	}}
}
