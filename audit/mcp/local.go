package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"integrity/audit/program"
	"integrity/audit/tree"
)

// How long a server gets to end after its input is closed, and then after it is told to end.
const (
	closeGrace     = 100 * time.Millisecond
	terminateGrace = 2 * time.Second
)

// process is a link to a local server. The SDK's own would end the session at the first line that
// is no message, but servers print banners, and OpenCode skips them.
type process struct {
	cmd    *exec.Cmd
	group  group
	stdin  io.WriteCloser
	stdout *os.File
	lines  lineReader
	exited chan struct{}
}

func startLocal(server Server, as client) (link, error) {
	dir := server.Cwd
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(server.Dir, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, errors.New(`its "cwd" is not a folder`)
	}
	env := environment(server, as)
	path, err := findProgram(server.Command[0], dir, env)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: &exec.Cmd{Path: path, Args: server.Command, Dir: dir, Env: env}, exited: make(chan struct{})}
	program.Prepare(p.cmd)
	p.lines.dropsBOM = as.dropsBOM
	if err := p.start(); err != nil {
		return nil, fmt.Errorf("its program could not be started: %w", tree.Cause(err))
	}
	return p, nil
}

func (p *process) start() error {
	// Wait would close a pipe of its own making, and lose the last lines of a server that exits.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = childEnd.Close() }()
	p.stdout, p.cmd.Stdout = stdout, childEnd
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		p.group, err = startGroup(p.cmd)
	}
	if err != nil {
		_ = stdout.Close()
		return err
	}
	p.lines.stream = bufio.NewReader(meteredReader{stdout, new(atomic.Int64)})
	go func() {
		_ = p.cmd.Wait() // explain reads ProcessState
		close(p.exited)
	}()
	return nil
}

// environment is ours with OpenCode's additions. Of two equal names, exec takes the later.
func environment(server Server, as client) []string {
	env := append(append(os.Environ(), program.BytecodeEnv()), as.environment...)
	if server.Command[0] == "opencode" {
		env = append(env, "BUN_BE_BUN=1")
	}
	for name, value := range server.Environment {
		env = append(env, name+"="+value)
	}
	return env
}

// findProgram resolves a program from the server's folder and with the server's PATH, not ours.
func findProgram(name, dir string, env []string) (string, error) {
	folders := []string{""}
	if filepath.Base(name) == name {
		for _, entry := range env {
			if key, value, _ := strings.Cut(entry, "="); key == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(key, "PATH") {
				folders = filepath.SplitList(value)
			}
		}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
	}
	return "", errors.New("its program was not found or is not executable; install or build it")
}

func (p *process) Read(context.Context) (jsonrpc.Message, error) { return p.lines.next() }

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	// A server that does not read would otherwise hold us past the deadline.
	defer context.AfterFunc(ctx, func() { _ = p.stdin.Close() })()
	_, err = p.stdin.Write(append(line, '\n'))
	return err
}

// Close ends the server, gently if it can, and then whatever the server left running.
func (p *process) Close() error {
	_ = p.stdin.Close() // Wait may have closed it
	if !p.exitsWithin(closeGrace) {
		p.group.terminate()
		p.exitsWithin(terminateGrace)
	}
	p.group.kill()
	<-p.exited
	return p.stdout.Close()
}

func (p *process) exitsWithin(grace time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

func (p *process) agree(string) {}

func (p *process) explain(err error) error {
	const next = "run its command by hand to see why"
	switch {
	case errors.Is(err, errTooLarge):
		return errTooLarge
	case p.exitsWithin(terminateGrace):
		return fmt.Errorf("it ended before answering (%v); %s", p.cmd.ProcessState, next)
	default:
		return errors.New("it closed its input or output before answering; " + next)
	}
}
