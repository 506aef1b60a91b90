package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"integrity/audit/snapshot"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColour(stream any) bool {
	return isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && showsColour(stream.(*os.File))
}

// showProgress draws a bar on a terminal once the work has lasted a second. The function that it returns removes the bar.
func (a *app) showProgress(progress *snapshot.Progress) (stop func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		var bar *progressbar.ProgressBar
		for wait := time.Second; ; wait = time.Second / 10 {
			select {
			case <-done:
				if bar != nil {
					_ = bar.Clear()
				}
				return
			case <-time.After(wait):
			}
			// One more than the files, so that the bar is not "finished" while other work goes on.
			total := progress.Total.Load() + 1
			if bar == nil {
				bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(a.stderr),
					progressbar.OptionSetDescription("reading files"), progressbar.OptionSetPredictTime(false), progressbar.OptionSetWidth(30))
			}
			bar.ChangeMax64(total)
			_ = bar.Set64(min(progress.Done.Load(), total-1))
		}
	})
	return sync.OnceFunc(func() { close(done); drawing.Wait() })
}

// canAsk reports whether a person is there to answer.
func (a *app) canAsk() bool { return isTerminal(a.stdin) && isTerminal(a.stderr) }

// confirm asks a question at the terminal. Anything but a yes is a no.
func (a *app) confirm(question string) bool {
	_, _ = fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	if a.answers == nil {
		a.answers = bufio.NewReader(a.stdin)
	}
	answer, _ := a.answers.ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
