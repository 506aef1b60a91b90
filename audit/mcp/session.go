package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"integrity/lockfile"
)

// The protocol versions that OpenCode announces.
const (
	initializeVersion = "2025-11-25"
	discoverVersion   = "2026-07-28"
)

// settleTime is how long a server that announces list_changed gets to send one after it was listed.
const settleTime = 100 * time.Millisecond

var errNotMCP = errors.New("its answer is not valid MCP")

// A link carries JSON-RPC messages to and from one server.
type link interface {
	Read(context.Context) (jsonrpc.Message, error)
	Write(context.Context, jsonrpc.Message) error
	Close() error
	// agree notes the protocol version that the server chose.
	agree(version string)
	// explain words a failure of Read or Write without quoting it.
	explain(error) error
}

// handshakeError marks a failure before the server introduced itself: another attempt may still work.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// refusal is a JSON-RPC error. Its message is the server's text, so only the code is kept.
type refusal struct {
	method string
	code   int64
}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %s with JSON-RPC error %d", r.method, r.code)
}

// members is a JSON object. Unlike a struct it matches keys exactly, as JavaScript does, so that
// a server cannot show OpenCode its "tools" and us its "Tools".
type members map[string]json.RawMessage

// text returns a string member, or "" when it is absent or no string.
func (m members) text(key string) string {
	var s string
	_ = json.Unmarshal(m[key], &s)
	return s
}

// object returns an object member, or nil when it is absent or no object.
func (m members) object(key string) members {
	var o members
	_ = json.Unmarshal(m[key], &o)
	return o
}

type session struct {
	link      link
	root      string
	meta      map[string]any // sent with every request when the session began with server/discover
	lastID    float64
	responses chan *jsonrpc.Response
	broken    chan error
	changed   atomic.Bool
}

// runSession holds one whole session with the server.
func runSession(ctx context.Context, server Server, host lockfile.Host, attempt attempt) (Listing, error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	starting, cancel := server.deadline(ctx)
	defer cancel()
	link, err := attempt.dial(starting)
	if err != nil {
		return Listing{}, handshakeError{err}
	}
	defer func() { _ = link.Close() }() // the answer is in hand or lost by then

	s := &session{link: link, root: fileURL(server.Dir), responses: make(chan *jsonrpc.Response), broken: make(chan error, 1)}
	go s.receive(ctx)
	hello, err := s.handshake(starting, clientOf(host), attempt.version)
	if err != nil {
		return Listing{}, handshakeError{err}
	}
	asking, cancel := server.deadline(ctx)
	defer cancel()
	listing, err := s.listUntilSettled(asking, hello.object("capabilities"))
	listing.Host, listing.Instructions = host, hello.text("instructions")
	return listing, err
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (s *session) handshake(ctx context.Context, as client, version string) (members, error) {
	info := map[string]string{"name": "opencode", "version": as.version}
	if version != "" {
		s.meta = map[string]any{sdk.MetaKeyProtocolVersion: version, sdk.MetaKeyClientInfo: info, sdk.MetaKeyClientCapabilities: as.capabilities}
		return s.call(ctx, "server/discover", nil)
	}
	params := map[string]any{"protocolVersion": initializeVersion, "capabilities": as.capabilities, "clientInfo": info}
	hello, err := s.call(ctx, "initialize", params)
	if err != nil {
		return nil, err
	}
	if hello.text("protocolVersion") == "" || hello.object("capabilities") == nil {
		return nil, errNotMCP
	}
	s.link.agree(hello.text("protocolVersion"))
	return hello, s.failure(ctx, s.link.Write(ctx, &jsonrpc.Request{Method: "notifications/initialized"}))
}

// listUntilSettled lists again after each list_changed, as OpenCode does, until the lists stand still.
func (s *session) listUntilSettled(ctx context.Context, capabilities members) (Listing, error) {
	mayChange := slices.ContainsFunc([]string{"tools", "prompts"}, func(kind string) bool {
		return string(capabilities.object(kind)["listChanged"]) == "true"
	})
	same := func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }
	var previous *Listing
	for {
		var listing Listing
		var err error
		s.changed.Store(false)
		if listing.Tools, err = s.list(ctx, "tools", capabilities); err != nil {
			return listing, err
		}
		if listing.Prompts, err = s.list(ctx, "prompts", capabilities); err != nil {
			return listing, err
		}
		if previous != nil && slices.EqualFunc(previous.Tools, listing.Tools, same) && slices.EqualFunc(previous.Prompts, listing.Prompts, same) {
			return listing, nil
		}
		if mayChange {
			time.Sleep(settleTime)
		}
		if !s.changed.Load() {
			return listing, nil
		}
		previous = &listing
	}
}

// list reads every page of tools or prompts. Like OpenCode, it asks only for what is announced.
func (s *session) list(ctx context.Context, kind string, capabilities members) ([]json.RawMessage, error) {
	if capabilities.object(kind) == nil {
		return nil, nil
	}
	var all []json.RawMessage
	params, seen := map[string]any{}, map[string]bool{}
	for {
		page, err := s.call(ctx, kind+"/list", params)
		var refused refusal
		if errors.As(err, &refused) && refused.code == jsonrpc.CodeMethodNotFound && len(seen) == 0 {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		var items []json.RawMessage
		if json.Unmarshal(page[kind], &items) != nil {
			return nil, errNotMCP
		}
		if all = append(all, items...); len(all) > MaxTools {
			return nil, tooMany(kind)
		}
		cursor := page.text("nextCursor")
		// An empty cursor is a cursor. Some servers mean the end by it, and then start over.
		if cursor == "" && string(page["nextCursor"]) != `""` || seen[cursor] {
			return all, nil
		}
		seen[cursor], params["cursor"] = true, cursor
	}
}

func tooMany(kind string) error {
	return limitError("it lists more than the limit of 10,000 " + kind)
}

// call sends a request and waits for its result.
func (s *session) call(ctx context.Context, method string, params map[string]any) (members, error) {
	sent := map[string]any{}
	maps.Copy(sent, params)
	if s.meta != nil {
		sent["_meta"] = s.meta
	}
	raw, err := json.Marshal(sent)
	if err != nil {
		return nil, err
	}
	s.lastID++
	id, err := jsonrpc.MakeID(s.lastID)
	if err != nil {
		return nil, err
	}
	if err := s.link.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: raw}); err != nil {
		return nil, s.failure(ctx, err)
	}
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-s.broken:
			return nil, s.failure(ctx, err)
		case response := <-s.responses:
			// OpenCode's client reads the id "1" as 1.
			if fmt.Sprint(response.ID.Raw()) == fmt.Sprint(id.Raw()) {
				return s.result(ctx, method, response)
			}
		}
	}
}

func (s *session) result(ctx context.Context, method string, response *jsonrpc.Response) (members, error) {
	var wire *jsonrpc.Error
	if errors.As(response.Error, &wire) {
		return nil, refusal{method, wire.Code}
	}
	if response.Error != nil {
		return nil, s.failure(ctx, response.Error)
	}
	var result members
	if json.Unmarshal(response.Result, &result) != nil {
		return nil, errNotMCP
	}
	return result, nil
}

func (s *session) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return s.link.explain(err)
	}
}

// receive reads until the session ends. It answers requests at once, because a server may hold
// its list back until it has our roots.
func (s *session) receive(ctx context.Context) {
	for {
		message, err := s.link.Read(ctx)
		switch message := message.(type) {
		case *jsonrpc.Response:
			select {
			case s.responses <- message:
			case <-ctx.Done():
			}
		case *jsonrpc.Request:
			if message.IsCall() {
				err = s.link.Write(ctx, s.answer(message))
			} else if message.Method == "notifications/tools/list_changed" || message.Method == "notifications/prompts/list_changed" {
				s.changed.Store(true)
			}
		}
		if err != nil {
			s.broken <- err
			return
		}
	}
}

func (s *session) answer(request *jsonrpc.Request) *jsonrpc.Response {
	var result any
	switch request.Method {
	case "ping":
		result = struct{}{}
	case "roots/list":
		result = map[string]any{"roots": []map[string]string{{"uri": s.root}}}
	case "elicitation/create":
		result = map[string]string{"action": "cancel"}
	default:
		return &jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"}}
	}
	raw, err := json.Marshal(result)
	return &jsonrpc.Response{ID: request.ID, Result: raw, Error: err}
}
