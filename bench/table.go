package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// goal holds the limits that a subject must keep. A limit of 0 is none.
type goal struct {
	// Ratio is the subject's wall time over the yardstick's: 0.5 is "twice as fast".
	Ratio  float64
	Wall   time.Duration
	Memory int64
	// MemoryRatio is the subject's memory over the yardstick's.
	MemoryRatio float64
}

const megabyte = 1_000_000

const tableHead = `| Case | Wall | CPU | Memory | Yardstick | Wall | CPU | Ratio | Goal | Met |
|---|--:|--:|--:|---|--:|--:|--:|---|---|`

func tableRow(row comparison, subject, yardstick sample) string {
	var ratio float64
	if yardstick.Wall > 0 {
		ratio = float64(subject.Wall) / float64(yardstick.Wall)
	}
	var limits []string
	met := ""
	limit := func(value, most float64, show func(float64) string) {
		if most == 0 {
			return
		}
		limits = append(limits, "≤ "+show(most))
		switch {
		case value > most:
			met = "**no**"
		case met != "" && met != "yes":
		case value == 0:
			met = "not measured"
		default:
			met = "yes"
		}
	}
	limit(ratio, row.Goal.Ratio, showRatio)
	limit(float64(subject.Wall), float64(row.Goal.Wall), showTime)
	limit(float64(subject.Memory), float64(row.Goal.Memory), showMemory)
	limit(float64(subject.Memory), row.Goal.MemoryRatio*float64(yardstick.Memory), showMemory)
	return "| " + strings.Join([]string{
		row.Name, showTime(float64(subject.Wall)), showTime(float64(subject.CPU)), showMemory(float64(subject.Memory)),
		strings.ReplaceAll(row.Yardstick.Label, "|", `\|`), showTime(float64(yardstick.Wall)), showTime(float64(yardstick.CPU)),
		showRatio(ratio), strings.Join(limits, ", "), met,
	}, " | ") + " |"
}

func showRatio(ratio float64) string { return show(ratio, "x") }

func showMemory(bytes float64) string { return show(bytes/megabyte, " MB") }

func showTime(nanoseconds float64) string {
	switch {
	case nanoseconds >= 1e9:
		return show(nanoseconds/1e9, " s")
	case nanoseconds >= 1e6:
		return show(nanoseconds/1e6, " ms")
	default:
		return show(nanoseconds/1e3, " µs")
	}
}

// show gives three significant digits, or nothing for a value that was not measured.
func show(value float64, unit string) string {
	switch {
	case value == 0:
		return ""
	case value >= 100:
		return fmt.Sprintf("%.0f%s", value, unit)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64) + unit
	}
}
