package mcptest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// childVariable marks the child of a stubborn server.
const childVariable = "MCP_FIXTURE_CHILD"

// Main is the command `mcp-fixture SCRIPT [ARG...]`, which serves the script over stdio and ignores
// the other arguments. It suits testscript.Main.
func Main() {
	if err := serveStdio(); err != nil {
		fail(err)
	}
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "mcp-fixture:", err)
	os.Exit(1)
}

func serveStdio() error {
	if len(os.Args) < 2 {
		return errors.New("usage: mcp-fixture SCRIPT")
	}
	script, err := load(os.Args[1])
	if err != nil {
		return err
	}
	if script.Stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT)
		defer time.Sleep(time.Minute) // not for ever, in case the test fails
	}
	if err := appendLine(script.Marker, os.Getpid()); err != nil || os.Getenv(childVariable) != "" {
		return err
	}
	if script.Stubborn {
		child := exec.Command(os.Args[0], os.Args[1:]...)
		child.Env = append(os.Environ(), childVariable+"=1")
		if err := child.Start(); err != nil {
			return err
		}
	}
	if script.Exclusive != "" {
		if err := os.Mkdir(script.Exclusive, 0o700); err != nil {
			return err
		}
		defer func() { _ = os.Remove(script.Exclusive) }()
	}
	if script.Banner != "" {
		fmt.Println(script.Banner)
		fmt.Fprintln(os.Stderr, script.Banner)
	}
	return converse(newSession(os.Args[1]))
}

func converse(s *session) error {
	var writing sync.Mutex
	send := func(m object) {
		writing.Lock()
		defer writing.Unlock()
		fmt.Printf("%s\n", encode(m))
	}
	go s.watch(context.Background(), send)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		line := bytes.Clone(lines.Bytes())
		go func() {
			if err := s.handle(context.Background(), line, send); err != nil {
				fail(err)
			}
		}()
	}
	return lines.Err()
}
