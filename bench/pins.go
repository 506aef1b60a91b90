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
	install, ci := command(tenPinned, "integrity", "install"), npmCI(tenPinned, tenSpecs)
	add(
		comparison{"run/" + onePinned.Name, initializing(onePinned, "`run`", run), initializing(onePinned, "a warm `npx -y`", npx),
			goal{Ratio: 0.4, MemoryRatio: 0.5}},
		comparison{"run/" + coldPinned.Name, without(coldPinned, initializing(coldPinned, "`run`", run), ".npm", ".cache"),
			without(coldPinned, initializing(coldPinned, "a cold `npx -y`", npx), ".npm"), goal{Ratio: 1}},
		comparison{"check/" + tenPinned.Name, command(tenPinned, "integrity", "check"), hash, goal{Ratio: 1}},
		comparison{"install/" + tenPinned.Name, without(tenPinned, install, ".cache"), ci, goal{Ratio: 1}},
		comparison{"cold-install/" + tenPinned.Name, without(tenPinned, install, ".cache", ".npm"), without(tenPinned, ci, ".npm"),
			goal{Ratio: 1}},
		comparison{"first-lock/" + tenPinned.Name, without(tenPinned, firstLock(tenPinned), ".cache"), npmInstall(tenPinned, tenSpecs),
			goal{}},
		comparison{"run/" + tenPinned.Name, initializing(tenPinned, "`run`", run), initializing(onePinned, "with one pin in the lock", run),
			goal{}},
	)
}

// without is a job before each run of which some folders of a fixture's home are removed: the store is in .cache, npm's cache in .npm.
func without(f *fixture, j job, folders ...string) job {
	return job{j.Label, func(l *lab) (trial, error) {
		p, err := l.Project(f)
		if err != nil {
			return nil, err
		}
		try, err := j.Prepare(l)
		return func() (sample, error) {
			for _, folder := range folders {
				if err := os.RemoveAll(filepath.Join(p.Home, folder)); err != nil {
					return sample{}, err
				}
			}
			return try()
		}, err
	}}
}

// npmIn is a command of npm's for a folder of the project's home.
func npmIn(p project, folder string, args ...string) []string {
	return append([]string{"npm", "--prefix", filepath.Join(p.Home, folder), "--ignore-scripts", "--no-audit", "--no-fund"}, args...)
}

// npmCI times `npm ci` of some packages. They share one tree there, where each has its own in the store.
func npmCI(f *fixture, specs []string) job {
	const folder = "npm-ci"
	return without(f, inProject(f, "`npm ci`", func(p project) (sample, error) {
		if _, missing := os.Stat(filepath.Join(p.Home, folder, "package-lock.json")); missing != nil {
			if err := p.Run(npmIn(p, folder, append([]string{"install", "--package-lock-only"}, specs...)...)...); err != nil {
				return sample{}, err
			}
		}
		return timed(p.Command(npmIn(p, folder, "ci")...), 0)
	}), filepath.Join(folder, "node_modules"))
}

// npmInstall is npmCI with no lock to start from.
func npmInstall(f *fixture, specs []string) job {
	const folder = "npm-install"
	return without(f, inProject(f, "`npm install`", func(p project) (sample, error) {
		return timed(p.Command(npmIn(p, folder, append([]string{"install"}, specs...)...)...), 0)
	}), folder)
}

// initializing times a server up to its answer to `initialize`.
// Its memory is that of all its processes at that moment.
func initializing(f *fixture, label string, args []string) job {
	const request = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	return inProject(f, label, func(p project) (sample, error) {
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
