package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"integrity/audit/mcp/mcptest"
	"integrity/bench/workload"
)

var (
	small  = generated("small", workload.Small)
	medium = generated("medium", workload.Medium)
	large  = generated("large", workload.Large)

	demo = &fixture{Name: "demo", Write: func(p project) error {
		return os.CopyFS(p.Dir, os.DirFS(filepath.Join(p.module, "testdata", "demo")))
	}}

	monorepo = generated("monorepo", monorepoShape)
	oneFile  = generated("1gb-file", oneFileShape)
	skills   = generated("10000-skills", skillsShape)
	tools    = withTools(5_000)
	drifted  = allDrifted("all-drifted", workload.Large)
	edited   = allDrifted("10000-edited-skills", skillsShape)

	// packageCache has a real plugin in V2's cache. Its code is never run.
	packageCache = &fixture{Name: "package-cache", Write: func(p project) error {
		const spec = "oh-my-opencode@4.19.4"
		if err := writeJSON(filepath.Join(p.Dir, "opencode.json"), map[string]any{"plugin": []string{spec}}); err != nil {
			return err
		}
		generation := filepath.Join(p.Home, ".cache", "opencode", "npm", spec, "1")
		if err := os.MkdirAll(generation, 0o755); err != nil {
			return err
		}
		npm := exec.Command("npm", "install", "--prefix", ".", "--ignore-scripts", "--save-exact", spec)
		npm.Dir = generation
		_, err := timed(npm, 0)
		return err
	}}
)

var (
	monorepoShape = workload.Project{Plugins: 2, PluginFiles: 40, PluginBytes: 200_000, Servers: 3, Skills: 5, OtherFiles: 200_000}
	oneFileShape  = workload.Project{Skills: 1, BlobBytes: 1_000_000_000}
	skillsShape   = workload.Project{Skills: 10_000}
)

func generated(name string, shape workload.Project) *fixture {
	return &fixture{Name: name, Write: func(p project) error { return shape.Write(p.Dir) }}
}

func allDrifted(name string, shape workload.Project) *fixture {
	f := generated(name, shape)
	f.Then = func(p project) error { return workload.ChangeEverything(p.Dir) }
	return f
}

// withTools is a project with one server, whose tools are captured in the lock.
func withTools(count int) *fixture {
	return &fixture{Name: fmt.Sprint(count, "-tools"), LockFlags: []string{"--live"}, Write: func(p project) error {
		if err := (mcptest.Script{Tools: workload.Tools(count)}).Write(filepath.Join(p.Dir, "server.json")); err != nil {
			return err
		}
		server := map[string]any{"type": "local", "command": []string{"mcp-fixture", "server.json"}}
		return writeJSON(filepath.Join(p.Dir, "opencode.json"), map[string]any{"mcp": map[string]any{"many": server}})
	}}
}

func writeJSON(file string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o644)
}
