package mcp

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	eventStream   = "text/event-stream"
	versionHeader = "Mcp-Protocol-Version"
)

// remoteAttempts lists Streamable HTTP and then SSE. Not every host has SSE, but a server that speaks nothing
// else must not fail the capture, so it is tried for all.
func remoteAttempts(server Server, as client) []attempt {
	address, err := url.Parse(strings.TrimSpace(server.URL))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return []attempt{{dial: func(context.Context) (link, error) {
			return nil, errors.New(`its "url" is no http or https address; if it uses {env:}, set the variable`)
		}}}
	}
	overHTTP := func(endpoint *url.URL) attempt {
		return attempt{dial: func(context.Context) (link, error) { return streamable{newRemote(endpoint, server, as)}, nil }}
	}
	var attempts []attempt
	if direct := withoutCodeMode(*address); as.hasCodeMode && !server.NoCodeMode && direct != nil {
		attempts = append(attempts, overHTTP(direct))
	}
	return append(attempts, overHTTP(address), attempt{sse: true, dial: func(ctx context.Context) (link, error) {
		return dialSSE(ctx, newRemote(address, server, as))
	}})
}

// withoutCodeMode adds the parameter that asks a server for its plain tools. It returns nil for an address that OpenCode leaves alone.
func withoutCodeMode(address url.URL) *url.URL {
	name := strings.ToLower(address.Hostname())
	if address.Query().Has("codemode") || name == "localhost" || net.ParseIP(name).IsLoopback() ||
		strings.HasSuffix(name, ".googleapis.com") || strings.Contains("."+name, ".zohomcp.") {
		return nil
	}
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&codemode=false", "&")
	return &address
}

// remote is what the two HTTP transports share: requests to one origin, and the messages that came back.
// The SDK's transports fail on input that OpenCode reads past, such as a keep-alive event or a batch.
type remote struct {
	address     *url.URL
	configured  map[string]string
	connections *http.Transport
	incoming    chan jsonrpc.Message
	total       atomic.Int64
	// open lasts until Close.
	open context.Context
	end  context.CancelFunc

	mu sync.Mutex
	// common goes with every request. It grows as the handshake proceeds.
	common http.Header
}

func newRemote(address *url.URL, server Server, as client) *remote {
	r := &remote{address: address, configured: server.Headers, connections: newConnections(), incoming: make(chan jsonrpc.Message)}
	r.common = http.Header{"User-Agent": {as.userAgent}}
	r.open, r.end = context.WithCancel(context.Background())
	return r
}

// newConnections trusts the system's certificate authorities and, like OpenCode, those in the file NODE_EXTRA_CA_CERTS.
func newConnections() *http.Transport {
	connections := http.DefaultTransport.(*http.Transport).Clone()
	if extra, err := os.ReadFile(os.Getenv("NODE_EXTRA_CA_CERTS")); err == nil {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM(extra)
		connections.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return connections
}

func (r *remote) header() http.Header {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.common.Clone()
}

func (r *remote) setHeader(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if value != "" {
		r.common.Set(name, value)
	}
}

var errOtherOrigin = errors.New(`it pointed to another origin, which must not get its headers; put that address in its "url"`)

// RoundTrip sees every request, those after a redirect included. It keeps them to the origin, and meters the response.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.EqualFold(request.URL.Hostname(), r.address.Hostname()) || r.isDowngrade(request.URL) {
		return nil, errOtherOrigin
	}
	response, err := r.connections.RoundTrip(request)
	if err == nil {
		response.Body = meteredReader{response.Body, &r.total}
	}
	return response, err
}

// send makes one request, and returns its response if that has a status of success.
func (r *remote) send(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, unreachable(err)
	}
	request.Header = r.header()
	for name, value := range r.configured {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	maps.Copy(request.Header, header)
	response, err := (&http.Client{Transport: r}).Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		return nil, statusError(response)
	}
	return response, nil
}

func statusError(response *http.Response) error {
	status := response.StatusCode
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden && response.Header.Get("WWW-Authenticate") != "":
		return ErrNeedsAuth
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return transientError{fmt.Errorf("it is busy or failing (HTTP status %d); try again later", status)}
	}
	// From 2026-07-28 on, these two errors come with a status of 400 or 404.
	var message members
	_ = json.NewDecoder(response.Body).Decode(&message) // any other body leaves only the status
	if code, _ := errorCode(message); code == codeUnsupportedVersion || code == jsonrpc.CodeMethodNotFound {
		return &jsonrpc.Error{Code: code}
	}
	return fmt.Errorf("it answered with HTTP status %d; check its \"url\" and \"headers\"", status)
}

func (r *remote) post(ctx context.Context, to *url.URL, message jsonrpc.Message) (*http.Response, error) {
	body, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, " + eventStream}}
	if request, ok := message.(*jsonrpc.Request); ok && r.header().Get(versionHeader) == discoverVersion {
		header.Set("Mcp-Method", request.Method)
	}
	return r.send(ctx, http.MethodPost, to, header, body)
}

// openStream asks for the server's event stream, from after the event lastID if that is given.
func (r *remote) openStream(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := http.Header{"Accept": {eventStream}}
	if lastID != "" {
		header.Set("Last-Event-Id", lastID)
	}
	response, err := r.send(ctx, http.MethodGet, r.address, header, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// relayEvents delivers the messages of a stream, and returns the error that ended it.
func relayEvents(events *eventReader, deliver func(jsonrpc.Message)) error {
	for {
		e, err := events.next()
		if err != nil {
			return err
		}
		if message := e.message(); message != nil {
			deliver(message)
		}
	}
}

func (r *remote) deliver(message jsonrpc.Message) {
	select {
	case r.incoming <- message:
	case <-r.open.Done():
	}
}

func (r *remote) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-r.incoming:
		return message, nil
	case <-r.open.Done():
		return nil, errors.New("it closed its event stream before answering")
	}
}

func (r *remote) Close() error {
	r.end()
	r.connections.CloseIdleConnections()
	return nil
}

// isDowngrade reports a change of scheme or port other than the usual one from http to https.
func (r *remote) isDowngrade(to *url.URL) bool {
	upgrade := r.address.Scheme == "http" && to.Scheme == "https" && to.Port() == ""
	return !upgrade && (to.Scheme != r.address.Scheme || to.Port() != r.address.Port())
}

// unreachable words the failure of a request. Go's own error has the URL in it.
func unreachable(err error) error {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		call        *os.SyscallError
	)
	switch {
	case errors.Is(err, errOtherOrigin):
		return errOtherOrigin
	case errors.As(err, &lookup) && lookup.IsNotFound:
		return errors.New("its host name could not be resolved")
	case errors.As(err, &lookup):
		return transientError{errors.New("its host name could not be resolved")}
	case errors.As(err, &certificate):
		return errors.New("its TLS certificate is not trusted by the system or by the file that NODE_EXTRA_CA_CERTS names; " +
			"if a private authority signed it, set that variable to the authority's PEM file")
	case errors.As(err, &call):
		return transientError{fmt.Errorf("it could not be reached: %w", call.Err)}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return transientError{errors.New("it closed the connection before answering")}
	default:
		return errors.New("the request to it failed; check its \"url\" and \"headers\"")
	}
}

func (r *remote) agree(version string) { r.setHeader(versionHeader, version) }

func (r *remote) explain(err error) error {
	if r.total.Load() > MaxBytes {
		return errTooLarge
	}
	return err
}
