package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func init() {
	for _, f := range []*fixture{small, large} {
		add(comparison{Name: "adapter-call/" + f.Name, Subject: throughAdapter(f, "call"), Goal: goal{Wall: time.Millisecond}})
		add(comparison{Name: "adapter-start/" + f.Name, Subject: throughAdapter(f, "start"), Yardstick: check(f), Goal: goal{Ratio: 1}})
		// Node's first spawn takes about half as long as a small check, so this row has it on both sides.
		spawned := throughAdapter(f, "check")
		spawned.Label = "`check`, started by Node"
		add(comparison{Name: "adapter-start-from-node/" + f.Name, Subject: throughAdapter(f, "start"), Yardstick: spawned, Goal: goal{Ratio: 1}})
	}
}

// throughAdapter is a job that adapter.mjs times from inside, so that Node's own start does not count.
func throughAdapter(f *fixture, what string) job {
	return job{"the adapter's " + what, func(l *lab) (trial, error) {
		p, err := l.Project(f)
		return func() (sample, error) {
			out, err := p.Command("node", filepath.Join(l.Module, "bench", "adapter.mjs"), filepath.Join(l.Module, "runtime-adapter", "plugin.js"),
				what).Output()
			if err != nil {
				return sample{}, fmt.Errorf("adapter.mjs: %w", err)
			}
			nanoseconds, err := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
			return sample{Wall: time.Duration(nanoseconds)}, err
		}, err
	}}
}
