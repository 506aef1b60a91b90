package adapter

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"integrity/audit/mcp"
	"integrity/audit/program"
	"integrity/lockfile"
)

// Relay stands between OpenCode V1 and one local MCP server. V1 shows plugins no descriptors, so
// this is the only place that sees the very lists that V1 gets. It asks the child about each.
type Relay struct {
	// Socket is where the child listens.
	Socket string
	// Server is the server's name in the config.
	Server string
	// Enforce says what to do when the child cannot be asked: hold everything back, or nothing.
	Enforce bool
	// Command starts the server.
	Command []string
}

var errHeldBack = errors.New("this server does not match the lock and is held back; run /integrity check")

// Run starts the server, unless it is held back, and passes messages until it ends. It returns the server's exit code.
func (r Relay) Run(ctx context.Context, in io.Reader, out, stderr io.Writer) (int, error) {
	caller := &caller{relay: r, shown: map[lockfile.Part]showing{}}
	if caller.show(showing{Server: r.Server}).Stop {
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
	filter := &listFilter{relay: r, show: caller.show, waiting: map[string]request{}, pages: map[lockfile.Part][]json.RawMessage{}}
	go func() {
		_ = copyLines(toServer, in, filter.noteRequest) // either way, OpenCode has no more to say
		_ = toServer.Close()
	}()
	copied := make(chan error, 1)
	go func() {
		err := copyLines(out, fromServer, filter.vetReply)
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

// object keeps keys as JavaScript does: case matters, and the last of two equal ones wins. A struct would not.
type object = map[string]json.RawMessage

// request is what a reply will answer.
type request struct {
	lists     bool // its reply may carry tools, prompts or instructions
	continues bool // it asks for a later page
}

// listFilter takes what is held back out of a server's replies.
type listFilter struct {
	relay Relay
	show  func(showing) ruling

	mu      sync.Mutex
	waiting map[string]request
	pages   map[lockfile.Part][]json.RawMessage
}

func (f *listFilter) noteRequest(line []byte) []byte {
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ Cursor json.RawMessage }
	}
	_ = json.Unmarshal(line, &message) // an odd request's reply is vetted like any that was not asked for
	if message.ID != nil && message.Method != "" {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.waiting[string(message.ID)] = request{
			lists:     message.Method == "initialize" || message.Method == "tools/list" || message.Method == "prompts/list",
			continues: message.Params.Cursor != nil,
		}
	}
	return line
}

// vetReply trusts only an id that it knows to belong to another kind of request. V1 matches ids
// loosely ("1" answers 1), so any other reply is judged by what it holds.
func (f *listFilter) vetReply(line []byte) []byte {
	var message, result object
	if json.Unmarshal(line, &message) != nil {
		return f.unreadable(line)
	}
	if message["result"] == nil {
		return line
	}
	f.mu.Lock()
	asked, known := f.waiting[string(message["id"])]
	delete(f.waiting, string(message["id"]))
	f.mu.Unlock()
	if known && !asked.lists {
		return line
	}
	if json.Unmarshal(message["result"], &result) != nil {
		return f.unreadable(line)
	}
	edited := f.vetList(result, "tools", lockfile.PartTool, asked.continues)
	edited = f.vetList(result, "prompts", lockfile.PartPrompt, asked.continues) || edited
	if result["protocolVersion"] != nil {
		shown := showing{Server: f.relay.Server, Part: lockfile.PartInstructions, Complete: true}
		if text := result["instructions"]; text != nil {
			shown.Entries = []json.RawMessage{text}
		}
		if len(f.show(shown).Held) > 0 {
			delete(result, "instructions")
			edited = true
		}
	}
	if !edited {
		return line
	}
	message["result"], _ = json.Marshal(result) // both were just decoded
	line, _ = json.Marshal(message)
	return line
}

// unreadable drops a line in enforce, because V1's parser may read what ours cannot.
func (f *listFilter) unreadable(line []byte) []byte {
	if f.relay.Enforce {
		return nil
	}
	return line
}

func (f *listFilter) vetList(result object, key string, part lockfile.Part, continues bool) (edited bool) {
	var page []json.RawMessage
	if json.Unmarshal(result[key], &page) != nil {
		return false // V1 takes no list from it either
	}
	var earlier []json.RawMessage
	if continues {
		earlier = f.pages[part]
	}
	f.pages[part] = slices.Concat(earlier, page)
	var next string
	_ = json.Unmarshal(result["nextCursor"], &next) // absent on the last page
	held := f.show(showing{Server: f.relay.Server, Part: part, Entries: f.pages[part], Complete: next == ""}).Held
	kept := []json.RawMessage{}
	for i, entry := range page {
		if _, found := slices.BinarySearch(held, len(earlier)+i); !found {
			kept = append(kept, entry)
		}
	}
	result[key], _ = json.Marshal(kept)
	return len(kept) < len(page)
}
