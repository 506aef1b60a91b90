// Package mcp asks MCP servers for their tool lists, as OpenCode would, and turns the answers into the
// form that the lock stores.
//
// It uses the SDK's JSON-RPC types but not its client, which drops unknown members and fails a
// whole list on one bad tool. No error of this package quotes a server's output, its arguments or
// its URL: any of them may hold a secret.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"integrity/lockfile"
)

// DefaultTimeout is how long OpenCode waits for a server to start, and again for its lists.
const DefaultTimeout = 30 * time.Second

// The limits on what one server may send in one session.
const (
	MaxTools = 10_000
	MaxBytes = 32 << 20
)

// Errors that callers may want to tell from other failures.
var (
	ErrNeedsAuth = errors.New("it needs OAuth or other credentials; give it a token in its headers, " +
		"or capture it inside OpenCode with /integrity lock")
	ErrLimit   = errors.New("limit passed")
	ErrTimeout = errors.New("it did not answer in time")
	// ErrRefused is a JSON-RPC error in answer to a request.
	ErrRefused = errors.New("refused")
	// ErrProtocol says that the server and the host have no protocol version in common, so the host gets no tools.
	ErrProtocol = errors.New("it does not speak this host's version of the protocol")
	// ErrPrompts comes with a listing that is whole but for its prompts. OpenCode uses such a server's tools.
	ErrPrompts = errors.New("its prompts could not be listed")
)

const errTooLarge = limitError("it sent more than the limit of 32 MiB")

// limitError is an ErrLimit that names its limit.
type limitError string

func (e limitError) Error() string { return string(e) }
func (e limitError) Unwrap() error { return ErrLimit }

// Server is a declaration as OpenCode would use it, with {env:} and {file:} substituted.
type Server struct {
	// Dir is the absolute folder that OpenCode is opened in. It is the server's root.
	Dir string
	// Timeout bounds the start and then the listing. Zero means DefaultTimeout.
	Timeout time.Duration
	// Protocol is the setting of that name: "" or "legacy", "auto", or a protocol version.
	Protocol string

	// Command starts a local server in Cwd, which is relative to Dir, with Environment added to ours.
	Command     []string
	Cwd         string
	Environment map[string]string

	// URL locates a remote server. It is used when Command is empty.
	URL     string
	Headers map[string]string
	// NoCodeMode is set by "codemode": false.
	NoCodeMode bool
}

// Listing is what a server told one host, as it was sent.
type Listing struct {
	Host           lockfile.Host
	Tools, Prompts []json.RawMessage
	Instructions   string
	// PluginView marks tools of which only name, description, inputSchema and outputSchema were
	// in sight, as in a V2 plugin. They get no second digest.
	PluginView bool
}

// Ask starts or contacts the server, introduces itself as host, and reads its lists.
// When it returns, for whatever reason, the processes that it started have ended.
func Ask(ctx context.Context, server Server, host lockfile.Host) (Listing, error) {
	s, err := connect(ctx, server, clientOf(host))
	if err != nil {
		return Listing{Host: host}, err
	}
	defer s.close()
	asking, cancel := server.deadline(ctx)
	defer cancel()
	listing, err := s.listUntilSettled(asking, s.hello.object("capabilities"))
	listing.Host, listing.Instructions = host, s.hello.text("instructions")
	return listing, err
}

// connect opens a session in the first way that works. If none does, the first failure usually says most.
func connect(ctx context.Context, server Server, as client) (*session, error) {
	var failure error
	busy := false
	for _, attempt := range server.attempts(as) {
		// OpenCode asks a busy server for the same again, never for other lists.
		if busy && !attempt.sse {
			continue
		}
		s, err := retrying(ctx, func() (*session, error) { return openSession(ctx, server, as, attempt) })
		// A server may ignore a way that it does not know, and the silence then says nothing new.
		explained := attempt.sse && (busy || errors.Is(failure, ErrProtocol))
		ignored := errors.Is(err, ErrTimeout) && (explained || attempt.probe && len(server.Command) > 0)
		if err == nil || isFinal(err) && !ignored {
			return s, err
		}
		busy = errors.As(err, new(transientError))
		if failure == nil && (busy || !attempt.probe) {
			failure = err
		}
	}
	return nil, failure
}

// An Answer is what one host was told, or why it was not. With ErrPrompts it is both.
type Answer struct {
	Listing
	Err error
}

// HasTools reports whether the tools and instructions were read.
func (a Answer) HasTools() bool { return a.Err == nil || errors.Is(a.Err, ErrPrompts) }

// AskAll asks the server as each of the hosts, at the same time.
func AskAll(ctx context.Context, server Server, hosts ...lockfile.Host) []Answer {
	answers := make([]Answer, len(hosts))
	ask := func(i int) { answers[i].Listing, answers[i].Err = Ask(ctx, server, hosts[i]) }
	var asking sync.WaitGroup
	for i := range hosts {
		asking.Go(func() { ask(i) })
	}
	asking.Wait()
	// A local server that holds a port or a database cannot run twice, and may fail or wait in
	// its twin's way. So a failure counts only once the server has had the machine to itself.
	oneAnswered := slices.ContainsFunc(answers, Answer.HasTools)
	for i, a := range answers {
		if !a.HasTools() && !errors.Is(a.Err, ErrProtocol) && len(hosts) > 1 && len(server.Command) > 0 && (oneAnswered || !isFinal(a.Err)) {
			ask(i)
		}
	}
	return answers
}

// isFinal reports whether another attempt would only fail alike.
func isFinal(err error) bool {
	return slices.ContainsFunc([]error{ErrNeedsAuth, ErrLimit, ErrTimeout, context.Canceled},
		func(final error) bool { return errors.Is(err, final) })
}

// An attempt is one way to open a session.
type attempt struct {
	dial func(context.Context) (link, error)
	// version is set for the protocol that begins with server/discover instead of initialize.
	version string
	// probe marks a try of that protocol, after which the older one is tried.
	probe bool
	// sse marks the older HTTP transport, which the newer protocol does not have.
	sse bool
}

// attempts lists them in the order that OpenCode makes them.
func (s Server) attempts(as client) []attempt {
	attempts := []attempt{{dial: func(context.Context) (link, error) { return startLocal(s, as) }}}
	if len(s.Command) == 0 {
		attempts = remoteAttempts(s, as)
	}
	if !as.readsProtocol || s.Protocol == "" || s.Protocol == "legacy" {
		return attempts
	}
	var all []attempt
	for _, older := range attempts {
		if !older.sse {
			all = append(all, attempt{dial: older.dial, version: discoverVersion, probe: s.Protocol == "auto"})
		}
		if s.Protocol == "auto" {
			all = append(all, older)
		}
	}
	return all
}

// deadline returns a context that ends with an explained ErrTimeout.
func (s Server) deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := s.Timeout
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w (%v); if it is only slow, raise its \"timeout\"", ErrTimeout, timeout))
}

// meteredReader counts what it reads, with the other readers of its session, against MaxBytes.
type meteredReader struct {
	io.ReadCloser
	total *atomic.Int64
}

func (m meteredReader) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.total.Add(int64(n)) > MaxBytes {
		return 0, errTooLarge
	}
	return n, err
}
