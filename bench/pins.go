package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const filesystemServer = "@modelcontextprotocol/server-filesystem@2026.8.31"

var (
	onePinned = pinned("one-pinned-server", filesystemServer)
	// coldPinned is a fixture of its own, since its row empties the caches.
	coldPinned = pinned("cold-server", filesystemServer)
	tenPinned  = pinned("ten-pinned-servers", tenSpecs...)
	tenSpecs   = []string{filesystemServer,
		"@modelcontextprotocol/server-memory@2026.8.31", "@modelcontextprotocol/server-everything@2026.8.31",
		"@modelcontextprotocol/server-github@2025.4.8", "@modelcontextprotocol/server-gitlab@2025.4.25",
		"@modelcontextprotocol/server-postgres@0.6.2", "@modelcontextprotocol/server-brave-search@0.6.2",
		"@modelcontextprotocol/server-google-maps@0.6.2", "@modelcontextprotocol/server-aws-kb-retrieval@0.6.2",
		"@modelcontextprotocol/server-everart@0.6.2"}
)

// pinned is a project with real servers that start through npx.
func pinned(name string, specs ...string) *fixture {
	return &fixture{Name: name, Online: true, Write: func(p project) error {
		servers := map[string]any{}
		for i, spec := range specs {
			servers[fmt.Sprint("server-", i)] = map[string]any{"type": "local", "command": []string{"npx", "-y", spec, "."}}
		}
		return writeJSON(filepath.Join(p.Dir, "opencode.json"), map[string]any{"mcp": servers})
	}, Then: func(p project) error {
		// `lock` succeeds without a network too, and there would be nothing to time.
		if out, err := p.Command("integrity", "check").Output(); err != nil || strings.Contains(string(out), "not pinned") {
			return fmt.Errorf("the servers could not be pinned: %s", out)
		}
		return nil
	}}
}

// npmEnvironment is what leads npm to the machine's registry from another home folder.
func npmEnvironment() []string {
	home, _ := os.UserHomeDir()
	return append([]string{"NPM_CONFIG_USERCONFIG=" + filepath.Join(home, ".npmrc")}, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToLower(entry), "=")
		return name == "npm_config_cache" || !strings.HasPrefix(name, "npm_config_") && !strings.HasSuffix(name, "_proxy") &&
			name != "node_extra_ca_certs"
	})...)
}

func init() {
	npx := []string{"npx", "-y", filesystemServer, "."}
	run := append([]string{"integrity", "run", "--"}, npx...)
	hash := command(tenPinned, "sh", "-c", `find "$HOME/.cache/integrity/store" -type f -print0 | xargs -0 b3sum --num-threads 1`)
	hash.Label = "`find | xargs b3sum`"
	add(
		comparison{"run/" + onePinned.Name, initializing(onePinned, "`run`", run), initializing(onePinned, "a warm `npx -y`", npx),
			goal{Ratio: 0.4, MemoryRatio: 0.5}},
		comparison{"run/" + coldPinned.Name, initializing(coldPinned, "`run`", run, ".npm", ".cache"),
			initializing(coldPinned, "a cold `npx -y`", npx, ".npm"), goal{Ratio: 1}},
		comparison{"check/" + tenPinned.Name, command(tenPinned, "integrity", "check"), hash, goal{Ratio: 1}},
		comparison{"install/" + tenPinned.Name, intoEmptyStore(tenPinned, "install"), npmCI(tenPinned, tenSpecs), goal{Ratio: 1}},
		comparison{"first-lock/" + tenPinned.Name, firstLock(tenPinned), intoEmptyStore(tenPinned, "install"), goal{}},
		comparison{"run/" + tenPinned.Name, initializing(tenPinned, "`run`", run), initializing(onePinned, "with one pin in the lock", run),
			goal{}},
	)
}

// intoEmptyStore times a command that fills the store. npm's own cache stays warm.
func intoEmptyStore(f *fixture, name string) job {
	return inProject(f, "`"+name+"`", func(p project) (sample, error) {
		if err := os.RemoveAll(filepath.Join(p.Home, ".cache", "integrity")); err != nil {
			return sample{}, err
		}
		return timed(p.Command("integrity", name), 0)
	})
}

// npmCI times `npm ci` of some packages. They share one tree there, where each has its own in the store.
func npmCI(f *fixture, specs []string) job {
	return inProject(f, "`npm ci`", func(p project) (sample, error) {
		dir := filepath.Join(p.Home, "npm-ci")
		npm := func(args ...string) []string {
			return append([]string{"npm", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, args...)
		}
		err := errors.Join(os.MkdirAll(dir, 0o755), os.RemoveAll(filepath.Join(dir, "node_modules")))
		if _, missing := os.Stat(filepath.Join(dir, "package-lock.json")); err == nil && missing != nil {
			err = p.Run(npm(append([]string{"install", "--package-lock-only"}, specs...)...)...)
		}
		if err != nil {
			return sample{}, err
		}
		return timed(p.Command(npm("ci")...), 0)
	})
}

// initializing times a server up to its answer to `initialize`, with some folders of the home removed first.
// Its memory is that of all its processes at that moment.
func initializing(f *fixture, label string, args []string, emptied ...string) job {
	const request = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	return inProject(f, label, func(p project) (sample, error) {
		for _, folder := range emptied {
			if err := os.RemoveAll(filepath.Join(p.Home, folder)); err != nil {
				return sample{}, err
			}
		}
		cmd := p.Command(args...)
		stdin, inErr := cmd.StdinPipe()
		stdout, outErr := cmd.StdoutPipe()
		start := time.Now()
		if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
			return sample{}, err
		}
		_, _ = io.WriteString(stdin, request) // a server that is gone gives no answer either
		answer, _ := bufio.NewReader(stdout).ReadString('\n')
		cost := sample{Wall: time.Since(start), Memory: residentMemory(cmd.Process.Pid)}
		err := errors.Join(stdin.Close(), cmd.Wait())
		if !strings.Contains(answer, "serverInfo") {
			return sample{}, fmt.Errorf("%v did not answer: %w", args, err)
		}
		cost.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return cost, nil
	})
}
