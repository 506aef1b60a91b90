package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"integrity/runtime-adapter/gate"
)

// These are only judged, never run.
var (
	harmlessCommands = []string{
		"git status",
		"ls -la src",
		"npm test -- --watch=false",
		"git diff --stat HEAD~1 | head -20",
		`git commit -m "stop using rm -rf in the build"`,
		"cd src && grep -rn TODO . 2>/dev/null | sort | uniq -c",
		"cat <<'EOF'\ngit reset --hard\nEOF",
		`python3 -c 'import json; print(json.load(open("package.json"))["name"])'`,
	}
	destructiveCommands = []string{
		"git reset --hard HEAD~1",
		"sudo rm -rf /var/lib/app",
		"git fetch && git push --force origin main",
		"bash -c 'git clean -fdx'",
	}
	gatedCommands = slices.Concat(harmlessCommands, destructiveCommands)
)

const (
	gateRounds = 25
	// noDCG keeps a dcg on the PATH from standing in for the built-in guard.
	noDCG = "DCG_PLUGIN_BINARY=./no-dcg"
)

// safetyNet has the yardstick installed in its home folder.
var safetyNet = &fixture{Name: "gate", Write: func(p project) error {
	if err := os.WriteFile(filepath.Join(p.Dir, "README.md"), nil, 0o644); err != nil {
		return err
	}
	_, err := timed(exec.Command("npm", "install", "--prefix", p.Home, "--ignore-scripts", "cc-safety-net@2.4.5"), 0)
	return err
}}

func init() {
	yardstick := fromNode("cc-safety-net's `checkCommand`", "safety-net")
	add(
		comparison{"gate-in-process/guard", inProcess("the guard", false), yardstick, goal{Ratio: 0.1}},
		comparison{"gate-in-process/both", inProcess("guard and allowlist", true), yardstick, goal{Ratio: 0.1}},
		comparison{"gate-round-trip/guard", fromNode("the adapter's hook, guard", "adapter"), yardstick, goal{Ratio: 0.5}},
		comparison{"gate-round-trip/both", fromNode("the adapter's hook, guard and allowlist", "adapter", "ALLOWLIST_GATE_ENABLED=1"), yardstick,
			goal{Ratio: 0.5}},
	)
}

// perVerdict makes a sample of a median, unless the side judged otherwise than the rest.
func perVerdict(median time.Duration, denied int) (sample, error) {
	if denied != len(destructiveCommands) {
		return sample{}, fmt.Errorf("%d commands were denied, want %d", denied, len(destructiveCommands))
	}
	return sample{Wall: median}, nil
}

func inProcess(label string, allowlist bool) job {
	return inProject(safetyNet, label, func(p project) (sample, error) {
		getenv := func(name string) string {
			if value, ok := strings.CutPrefix(noDCG, name+"="); ok {
				return value
			}
			return ""
		}
		g, err := gate.New(gate.Options{Project: p.Dir, Guard: true, Allowlist: allowlist, Getenv: getenv})
		if err != nil {
			return sample{}, err
		}
		var samples []sample
		denied := map[string]bool{}
		for _, command := range slices.Repeat(gatedCommands, gateRounds) {
			start := time.Now()
			verdict := g.Check(context.Background(), gate.Request{Action: "shell", Resources: []string{command}})
			samples = append(samples, sample{Wall: time.Since(start)})
			if verdict.Decision == gate.Deny {
				denied[command] = true
			}
		}
		return perVerdict(medians(samples).Wall, len(denied))
	})
}

// fromNode is a side that gate.mjs times.
func fromNode(label, side string, variables ...string) job {
	return job{label, func(l *lab) (trial, error) {
		p, err := l.Project(safetyNet)
		module := filepath.Join(p.Home, "node_modules", "cc-safety-net", "dist", "api.js")
		if side == "adapter" {
			module = filepath.Join(l.Module, "runtime-adapter", "plugin.js")
		}
		list, _ := json.Marshal(gatedCommands) // strings always marshal
		return func() (sample, error) {
			node := p.Command("node", filepath.Join(l.Module, "bench", "gate.mjs"), side, module, string(list), strconv.Itoa(gateRounds))
			var out strings.Builder
			node.Env, node.Stdout = slices.Concat(node.Env, variables, []string{noDCG, "DCG_PLUGIN_ENABLED=1"}), &out
			if _, err := timed(node, 0); err != nil {
				return sample{}, err
			}
			var nanoseconds, denied int
			if _, err := fmt.Sscan(out.String(), &nanoseconds, &denied); err != nil {
				return sample{}, err
			}
			return perVerdict(time.Duration(nanoseconds), denied)
		}, err
	}}
}
