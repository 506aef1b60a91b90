package mcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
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
	via := func(transport func(*http.Client) sdk.Transport) attempt {
		return attempt{dial: func(ctx context.Context) (link, error) {
			r := &remote{origin: address, headers: server.Headers, userAgent: as.userAgent}
			connection, err := transport(&http.Client{Transport: r}).Connect(ctx)
			if err != nil && ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if err != nil {
				return nil, r.explain(err)
			}
			r.Connection = connection
			return r, nil
		}}
	}
	streamable := func(endpoint *url.URL) attempt {
		return via(func(client *http.Client) sdk.Transport {
			return &sdk.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: client, MaxEventSize: -1}
		})
	}
	var attempts []attempt
	if direct := withoutCodeMode(*address); as.hasCodeMode && !server.NoCodeMode && direct != nil {
		attempts = append(attempts, streamable(direct))
	}
	return append(attempts, streamable(address), via(func(client *http.Client) sdk.Transport {
		return &sdk.SSEClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: -1}
	}))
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

// remote is a link to a remote server, and the HTTP transport beneath it. There it sees why a
// request failed, which the SDK passes on only as text with the URL in it.
type remote struct {
	sdk.Connection
	origin    *url.URL
	headers   map[string]string
	userAgent string
	version   atomic.Pointer[string]
	fault     atomic.Pointer[error]
	total     atomic.Int64
}

// connections are our own: others in the process may close the default transport's while a request is taking one.
var connections = sync.OnceValue(func() *http.Transport { return http.DefaultTransport.(*http.Transport).Clone() })

// RoundTrip adds OpenCode's headers and the configured ones, and meters the response.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.EqualFold(request.URL.Hostname(), r.origin.Hostname()) || r.isDowngrade(request.URL) {
		return nil, r.note(errors.New("it pointed to another origin, which must not get its headers; put that address in its \"url\""))
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", r.userAgent)
	if version := r.version.Load(); version != nil {
		request.Header.Set("Mcp-Protocol-Version", *version)
	}
	for name, value := range r.headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := connections().RoundTrip(request)
	if err != nil {
		return nil, r.note(unreachable(err))
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden && response.Header.Get("WWW-Authenticate") != "":
		_ = r.note(ErrNeedsAuth)
	case status >= http.StatusMultipleChoices:
		_ = r.note(fmt.Errorf("it answered with HTTP status %d; check its \"url\" and \"headers\"", status))
	default:
		r.fault.Store(nil)
	}
	response.Body = meteredReader{response.Body, &r.total}
	return response, nil
}

// isDowngrade reports a change of scheme or port other than the usual one from http to https.
func (r *remote) isDowngrade(to *url.URL) bool {
	upgrade := r.origin.Scheme == "http" && to.Scheme == "https" && to.Port() == ""
	return !upgrade && (to.Scheme != r.origin.Scheme || to.Port() != r.origin.Port())
}

func (r *remote) note(fault error) error {
	r.fault.Store(&fault)
	return fault
}

func unreachable(err error) error {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		call        *os.SyscallError
	)
	switch {
	case errors.As(err, &lookup):
		return errors.New("its host name could not be resolved")
	case errors.As(err, &certificate):
		return errors.New("its TLS certificate is not trusted")
	case errors.As(err, &call):
		return fmt.Errorf("it could not be reached: %w", call.Err)
	default:
		return errors.New("the request to it failed; check its \"url\" and \"headers\"")
	}
}

func (r *remote) agree(version string) { r.version.Store(&version) }

func (r *remote) explain(error) error {
	if r.total.Load() > MaxBytes {
		return errTooLarge
	}
	if fault := r.fault.Load(); fault != nil {
		return *fault
	}
	return errNotMCP
}
