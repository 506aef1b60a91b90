package mcp

import (
	"context"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// sse is a link over the older HTTP transport: one event stream carries all that the server says, and names where to POST.
type sse struct {
	*remote
	endpoint *url.URL
}

func dialSSE(ctx context.Context, r *remote) (_ link, err error) {
	// The stream outlives ctx, which bounds only the wait for its endpoint.
	defer context.AfterFunc(ctx, func() { _ = r.Close() })()
	defer func() {
		if err != nil {
			_ = r.Close()
		}
	}()
	stream, err := r.openStream(r.open, "")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(r.open, func() { _ = stream.Close() })
	events := newEventReader(stream)
	var first event
	for first.name != "endpoint" {
		if first, err = events.next(); err != nil {
			return nil, r.explain(errNotMCP)
		}
	}
	endpoint, err := r.address.Parse(trimSpace(string(first.data)))
	if err != nil {
		return nil, errNotMCP
	}
	go func() {
		_ = relayEvents(events, r.deliver) // Read reports the end
		_ = r.Close()
	}()
	return sse{r, endpoint}, nil
}

func (s sse) Write(ctx context.Context, message jsonrpc.Message) error {
	response, err := s.post(ctx, s.endpoint, message)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
