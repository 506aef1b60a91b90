// Command bench times integrity side by side with its yardsticks, and prints a Markdown table.
//
//	go run ./bench [-only PATTERN] [-list]
//
// A file of this package adds its rows by calling add from init.
package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"
)

// comparison is one row of the table.
type comparison struct {
	// Name is "what/workload", such as "check/large".
	Name string
	// Yardstick may be left out, and so may Goal.
	Subject, Yardstick job
	Goal               goal
}

var comparisons = map[string]comparison{}

func add(rows ...comparison) {
	for _, row := range rows {
		if _, taken := comparisons[row.Name]; taken {
			panic("two rows are named " + row.Name)
		}
		comparisons[row.Name] = row
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	only := flag.String("only", "", "run the rows whose name matches this regular `expression`")
	list := flag.Bool("list", false, "print the rows' names and run nothing")
	cache := flag.String("cache", "", "keep the workloads in this `folder` (default: integrity-bench in your cache folder)")
	var effort effort
	flag.IntVar(&effort.runs, "runs", 5, "time each side at least this often")
	flag.DurationVar(&effort.budget, "time", 2*time.Second, "go on timing a row for this long")
	flag.Parse()
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(comparisons)), func(name string) bool { return !pattern.MatchString(name) })
	if len(names) == 0 || flag.NArg() > 0 || effort.runs < 1 {
		return errors.New("nothing to run; see -list and -help")
	}
	if *list {
		for _, name := range names {
			fmt.Println(name)
		}
		return nil
	}
	l, err := openLab(*cache)
	if err != nil {
		return err
	}
	defer l.close()
	fmt.Printf("%s/%s, %d cores, %s. Medians of interleaved runs with a warm file cache; the ratio is of wall times.\n\n%s\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), tableHead)
	var failures []error
	for _, name := range names {
		subject, yardstick, err := measure(l, comparisons[name], effort)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			fmt.Printf("| %s | failed | | | | | | | | no |\n", name)
			continue
		}
		fmt.Println(tableRow(comparisons[name], subject, yardstick))
	}
	return errors.Join(failures...)
}
