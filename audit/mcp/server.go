// Package mcp asks MCP servers for their tool lists, as OpenCode would, and turns the answers into the
// form that the lock stores.
//
// It uses the SDK's transports but not its typed client, which drops unknown members and fails a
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
	var first error
	for _, attempt := range server.attempts(clientOf(host)) {
		listing, err := runSession(ctx, server, host, attempt)
		var refused handshakeError
		if !errors.As(err, &refused) || isFinal(err) {
			return listing, err
		}
		if first == nil {
			first = err
		}
	}
	return Listing{}, first
}

// AskAll asks the server as each of the hosts, at the same time, and fails if any of them fails.
func AskAll(ctx context.Context, server Server, hosts ...lockfile.Host) ([]Listing, error) {
	listings, errs := make([]Listing, len(hosts)), make([]error, len(hosts))
	var asking sync.WaitGroup
	for i, host := range hosts {
		asking.Go(func() { listings[i], errs[i] = Ask(ctx, server, host) })
	}
	asking.Wait()
	// A local server that holds a port or a database cannot run twice, and may fail or wait in
	// its twin's way. So a failure counts only once the server has had the machine to itself.
	oneAnswered := slices.Contains(errs, nil)
	for i, err := range errs {
		if err != nil && len(hosts) > 1 && len(server.Command) > 0 && (oneAnswered || !isFinal(err)) {
			listings[i], err = Ask(ctx, server, hosts[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return listings, nil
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
	discovering := slices.Clone(attempts)
	for i := range discovering {
		discovering[i].version = discoverVersion
	}
	if s.Protocol == "auto" {
		return append(discovering, attempts...)
	}
	return discovering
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
