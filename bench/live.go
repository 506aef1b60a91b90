package main

import (
	"fmt"
	"path/filepath"

	"integrity/audit/mcp/mcptest"
	"integrity/bench/workload"
)

// tenServers take from 100 ms to a second to start, and list 30 tools each.
var tenServers = &fixture{Name: "ten-servers", LockFlags: []string{"--live"}, Write: func(p project) error {
	servers := map[string]any{}
	for i := 1; i <= 10; i++ {
		name := fmt.Sprint("server-", i)
		if err := (mcptest.Script{Tools: workload.Tools(30), DelayMS: 100 * i}).Write(filepath.Join(p.Dir, name+".json")); err != nil {
			return err
		}
		servers[name] = map[string]any{"type": "local", "command": []string{"mcp-fixture", name + ".json"}}
	}
	return writeJSON(filepath.Join(p.Dir, "opencode.json"), map[string]any{"mcp": servers})
}}

// Servers are asked at the same time, so ten cost little more than the slowest alone.
func init() {
	for _, what := range []string{"check", "lock"} {
		slowest := command(tenServers, "integrity", what, "--live", "--ignore", "mcp:server-?")
		slowest.Label = "the slowest server alone"
		add(comparison{what + "-live/" + tenServers.Name, command(tenServers, "integrity", what, "--live"), slowest, goal{Ratio: 1.5}})
	}
}
