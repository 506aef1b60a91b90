package main

import (
	"strings"
	"testing"
	"time"
)

func TestRowSaysWhetherTheGoalIsMet(t *testing.T) {
	yardstick := sample{Wall: 2 * time.Second}
	for want, subject := range map[string]sample{
		"| 1 s |  | 99 MB |  | 2 s |  | 0.5x | ≤ 0.5x, ≤ 100 MB | yes |": {Wall: time.Second, Memory: 99 * megabyte},
		"| 0.55x | ≤ 0.5x, ≤ 100 MB | **no** |":                          {Wall: 1100 * time.Millisecond, Memory: megabyte},
		"| 0.25x | ≤ 0.5x, ≤ 100 MB | **no** |":                          {Wall: 500 * time.Millisecond, Memory: 101 * megabyte},
		"| 0.5x | ≤ 0.5x, ≤ 100 MB | not measured |":                     {Wall: time.Second},
	} {
		row := tableRow(comparison{Goal: goal{Ratio: 0.5, Memory: 100 * megabyte}}, subject, yardstick)
		if !strings.HasSuffix(row, want) {
			t.Errorf("got %s, want it to end in %s", row, want)
		}
	}
}

func TestSidesAlternateAndWarmUpIsLeftOut(t *testing.T) {
	order := ""
	side := func(name string, walls ...time.Duration) job {
		return job{name, func(*lab) (trial, error) {
			return func() (sample, error) {
				order += name
				return sample{Wall: walls[strings.Count(order, name)-1]}, nil
			}, nil
		}}
	}
	subject, yardstick, err := measure(nil, comparison{Subject: side("s", 99, 3, 1, 2), Yardstick: side("y", 99, 5, 50, 4)}, effort{runs: 3})
	if err != nil || order != "sysysysy" || subject.Wall != 2 || yardstick.Wall != 5 {
		t.Errorf("order %s, medians %v and %v, error %v", order, subject, yardstick, err)
	}
}
