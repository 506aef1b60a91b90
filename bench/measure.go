package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// sample is what one run cost. CPU and Memory (peak, in bytes) are 0 where they are not known.
type sample struct {
	Wall, CPU time.Duration
	Memory    int64
}

// trial runs something once.
type trial func() (sample, error)

// job is one side of a comparison. Prepare is not timed.
type job struct {
	Label   string
	Prepare func(*lab) (trial, error)
}

// effort is how long a row is timed: for at least runs rounds, and until the budget is spent.
type effort struct {
	runs   int
	budget time.Duration
}

// measure runs the two sides in turn, so that a busy moment of the machine falls on both.
func measure(l *lab, row comparison, effort effort) (subject, yardstick sample, err error) {
	var trials []trial
	for _, side := range []job{row.Subject, row.Yardstick} {
		if side.Prepare == nil {
			continue
		}
		try, err := side.Prepare(l)
		if err == nil {
			_, err = try() // warms the caches
		}
		if err != nil {
			return subject, yardstick, err
		}
		trials = append(trials, try)
	}
	forgetOwnPeak()
	var samples [2][]sample
	for start := time.Now(); len(samples[0]) < effort.runs || time.Since(start) < effort.budget; {
		for side, try := range trials {
			cost, err := try()
			if err != nil {
				return subject, yardstick, err
			}
			samples[side] = append(samples[side], cost)
		}
	}
	return medians(samples[0]), medians(samples[1]), nil
}

func medians(samples []sample) sample {
	return sample{
		Wall:   median(samples, func(s sample) time.Duration { return s.Wall }),
		CPU:    median(samples, func(s sample) time.Duration { return s.CPU }),
		Memory: median(samples, func(s sample) int64 { return s.Memory }),
	}
}

func median[T ~int64](samples []sample, field func(sample) T) T {
	if len(samples) == 0 {
		return 0
	}
	values := make([]T, len(samples))
	for i, s := range samples {
		values[i] = field(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// timed runs a command to its end. Any other exit code than the wanted one is an error, so that a quick failure is never a good time.
func timed(cmd *exec.Cmd, wantExit int) (sample, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	wall, state := time.Since(start), cmd.ProcessState
	if state == nil {
		return sample{}, err
	}
	if state.ExitCode() != wantExit {
		return sample{}, fmt.Errorf("%v: %s, want exit status %d: %.500s", cmd.Args, state, wantExit, bytes.TrimSpace(stderr.Bytes()))
	}
	return sample{wall, state.UserTime() + state.SystemTime(), peakMemory(state)}, nil
}
