package mcp

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const sessionHeader = "Mcp-Session-Id"

// streamable is a link over Streamable HTTP, where the answer to each request comes back on its own POST.
type streamable struct{ *remote }

func (s streamable) Write(ctx context.Context, message jsonrpc.Message) error {
	response, err := s.post(ctx, s.address, message) //nolint:bodyclose // relayAnswer closes it
	if err != nil {
		return err
	}
	request, _ := message.(*jsonrpc.Request)
	if request != nil && request.Method == "initialize" {
		s.setHeader(sessionHeader, response.Header.Get(sessionHeader))
	}
	if request != nil && request.Method == "notifications/initialized" {
		go s.listen()
	}
	if request == nil || !request.IsCall() || response.StatusCode == http.StatusAccepted {
		return response.Body.Close()
	}
	go func() {
		if err := s.relayAnswer(ctx, request.ID, response); err != nil {
			s.deliver(&jsonrpc.Response{ID: request.ID, Error: err})
		}
	}()
	return nil
}

// relayAnswer delivers the messages of a response, and fails if the answer to the request id is not among them.
func (s streamable) relayAnswer(ctx context.Context, id jsonrpc.ID, response *http.Response) error {
	defer func() { _ = response.Body.Close() }()
	answered := false
	deliver := func(message jsonrpc.Message) {
		if answer, ok := message.(*jsonrpc.Response); ok && answer.ID == id {
			answered = true
		}
		s.deliver(message)
	}
	var err error
	switch mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType {
	case "application/json":
		var body []byte
		body, err = io.ReadAll(response.Body)
		for _, message := range decodeBody(body) {
			deliver(message)
		}
	case eventStream:
		events := newEventReader(response.Body)
		err = relayEvents(events, deliver)
		// A server that numbers its events may hang up early, and send the rest when asked.
		for !answered && events.lastID != "" && !errors.Is(err, ErrLimit) && pause(ctx, events.retry) {
			rest, failure := s.openStream(ctx, events.lastID)
			if failure != nil {
				return failure
			}
			events.resume(rest)
			err = relayEvents(events, deliver)
			_ = rest.Close()
		}
	}
	switch {
	case answered:
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return errNotMCP
	default:
		return unreachable(err)
	}
}

// listen reads the stream on which a server sends what belongs to no request, such as list_changed. It need not have one.
func (s streamable) listen() {
	if stream, err := s.openStream(s.open, ""); err == nil {
		_ = relayEvents(newEventReader(stream), s.deliver)
		_ = stream.Close()
	}
}

// Close tells the server that its session is over.
func (s streamable) Close() error {
	if s.header().Get(sessionHeader) != "" {
		ctx, cancel := context.WithTimeout(s.open, time.Second)
		defer cancel()
		if response, err := s.send(ctx, http.MethodDelete, s.address, nil, nil); err == nil {
			_ = response.Body.Close()
		}
	}
	return s.remote.Close()
}
