// Package relay stands between OpenCode V1 and a local MCP server. V1 shows plugins no descriptors, so this is
// the only place that sees the very lists that V1 gets. It asks the adapter's child about each, over a socket.
package relay

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"integrity/audit/mcp"
	"integrity/audit/program"
	"integrity/lockfile"
)

// Relay runs one server.
type Relay struct {
	// Socket is where the child listens.
	Socket string
	// Server is the server's name in the config.
	Server string
	// Hold says what to do when the child cannot be asked: hold everything back, or nothing.
	Hold bool
	// Command starts the server.
	Command []string
}

// Args are the arguments of `integrity` that run the relay, up to the server's name. "--" and its command follow that.
func (r Relay) Args() []string {
	return []string{"adapter", "relay", "--socket=" + r.Socket, "--hold=" + strconv.FormatBool(r.Hold), "--server"}
}

var errHeldBack = errors.New("this server does not match the lock and is held back; run /integrity check")

// Run starts the server, unless it is held back, and passes messages until it ends. It returns the server's exit code.
func (r Relay) Run(ctx context.Context, in io.Reader, out, stderr io.Writer) (int, error) {
	client := &client{relay: r, sent: map[lockfile.Part]List{}}
	if client.ask(List{Server: r.Server}).Stop {
		return 0, errHeldBack
	}
	server := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	if errors.Is(server.Err, exec.ErrDot) {
		server.Err = nil // OpenCode would run it
	}
	program.Prepare(server)
	server.Cancel = func() error { return terminate(server.Process) }
	server.WaitDelay = time.Second
	fromServer, serverOut := io.Pipe()
	server.Stdout, server.Stderr = serverOut, stderr
	toServer, err := server.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := server.Start(); err != nil {
		return 0, err
	}
	filter := newListFilter(r, client.ask)
	go func() {
		_ = copyLines(toServer, in, filter.noteRequest) // either way, OpenCode has no more to say
		_ = toServer.Close()
	}()
	copied := make(chan error, 1)
	go func() {
		err := copyLines(out, fromServer, filter.filterReply)
		if err != nil {
			_ = server.Process.Kill()
			_ = fromServer.Close()
		}
		copied <- err
	}()
	_ = server.Wait() // the exit code says it all
	_ = serverOut.Close()
	return server.ProcessState.ExitCode(), <-copied
}

func terminate(process *os.Process) error {
	if err := process.Signal(syscall.SIGTERM); err != nil {
		return process.Kill() // Windows has no signals
	}
	return nil
}

// copyLines writes what edit makes of each line; nil drops it.
func copyLines(to io.Writer, from io.Reader, edit func(line []byte) []byte) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if line := edit(lines.Bytes()); line != nil {
			if _, err := to.Write(append(slices.Clip(line), '\n')); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// maxLine bounds one message. A tool's result may be far larger than any list.
const maxLine = 16 * mcp.MaxBytes
