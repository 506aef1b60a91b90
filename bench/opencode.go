package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

func init() {
	for _, version := range []string{"v1", "v2"} {
		for _, what := range []string{"start", "turn"} {
			add(comparison{
				Name: "opencode-" + what + "/" + version, Goal: goal{Ratio: 1.05},
				Subject: inOpenCode(version, what, "with"), Yardstick: inOpenCode(version, what, "without"),
			})
		}
	}
}

// openCodeRuns has, by version, what BenchmarkAdapter printed.
var openCodeRuns = map[string][]byte{}

// inOpenCode is a median that e2e's BenchmarkAdapter takes, since only its harness runs real OpenCode with no network.
func inOpenCode(version, what, side string) job {
	return job{side + " the adapter", func(l *lab) (trial, error) {
		if openCodeRuns[version] == nil {
			run := exec.Command("go", "test", "./e2e", "-run", "^$", "-bench", "Adapter/"+version, "-benchtime", "1x")
			run.Dir = l.Module
			out, err := run.CombinedOutput()
			if err != nil {
				return nil, fmt.Errorf("%w: %.2000s", err, out)
			}
			openCodeRuns[version] = out
		}
		figure := regexp.MustCompile(`(\d+) ` + what + "-" + side + "-ns").FindSubmatch(openCodeRuns[version])
		if figure == nil {
			return nil, fmt.Errorf("OpenCode cannot run here: %.2000s", openCodeRuns[version])
		}
		nanoseconds, err := strconv.ParseInt(string(figure[1]), 10, 64)
		return func() (sample, error) {
			time.Sleep(50 * time.Millisecond) // a row is timed until its budget is spent
			return sample{Wall: time.Duration(nanoseconds)}, nil
		}, err
	}}
}
