package mcp

import (
	"bytes"
	"cmp"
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
)

// The protocol versions that OpenCode announces.
const (
	initializeVersion = "2025-11-25"
	discoverVersion   = "2026-07-28"
)

// codeUnsupportedVersion is the JSON-RPC error for a protocol version that the server does not speak.
const codeUnsupportedVersion = -32022

// maxRepeatingPages is where V2 gives up on a list. V1 gives up as soon as a cursor repeats.
const maxRepeatingPages = 64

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

// refusal is a JSON-RPC error. Its message is the server's text, so only the code is kept.
type refusal struct {
	method string
	code   int64
}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %s with JSON-RPC error %d", r.method, r.code)
}

func (r refusal) Unwrap() error {
	greeting := r.method == "initialize" || r.method == "server/discover"
	if greeting && (r.code == codeUnsupportedVersion || r.code == jsonrpc.CodeMethodNotFound) {
		return ErrProtocol
	}
	return ErrRefused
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

func (m members) isText(key string) bool { return bytes.HasPrefix(m[key], []byte(`"`)) }

// object returns an object member, or nil when it is absent or no object.
func (m members) object(key string) members {
	var o members
	_ = json.Unmarshal(m[key], &o)
	return o
}

func (m members) hasOnly(keys ...string) bool {
	for key := range m {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}

type session struct {
	link      link
	root      string
	hello     members        // how the server introduced itself
	meta      map[string]any // sent with every request when the session began with server/discover
	lastID    float64
	responses chan *jsonrpc.Response
	changed   atomic.Bool
	// receiving ends with the link's failure as its cause.
	receiving context.Context
	stop      context.CancelCauseFunc
}

// openSession goes as far as the server's introduction. The caller closes the session.
func openSession(ctx context.Context, server Server, as client, attempt attempt) (*session, error) {
	starting, cancel := server.deadline(ctx)
	defer cancel()
	link, err := attempt.dial(starting)
	if err != nil {
		return nil, cmp.Or(context.Cause(starting), err)
	}
	s := &session{link: link, root: fileURL(server.Dir), responses: make(chan *jsonrpc.Response)}
	s.receiving, s.stop = context.WithCancelCause(ctx)
	go s.receive(s.receiving)
	if attempt.version != "" {
		s.hello, err = s.discover(starting, as, attempt.version)
	} else {
		s.hello, err = s.initialize(starting, as)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	_ = s.link.Close() // the answer is in hand or lost by then
	s.stop(nil)
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (s *session) discover(ctx context.Context, as client, version string) (members, error) {
	const prefix = "io.modelcontextprotocol/"
	s.meta = map[string]any{
		prefix + "protocolVersion": version, prefix + "clientInfo": as.info(), prefix + "clientCapabilities": as.capabilities,
	}
	s.link.agree(version)
	hello, err := s.call(ctx, "server/discover", nil)
	if err != nil {
		return nil, err
	}
	if !offersVersion(hello, version) {
		return nil, fmt.Errorf("%w: its answer to server/discover does not offer %s", ErrProtocol, version)
	}
	return hello, nil
}

// offersVersion reports whether V2 would go on from this answer to server/discover. It takes a malformed one for no offer.
func offersVersion(hello members, version string) bool {
	var supported []any
	_ = json.Unmarshal(hello["supportedVersions"], &supported) // anything but a list offers nothing
	notText := func(value any) bool { _, ok := value.(string); return !ok }
	if slices.ContainsFunc(supported, notText) || !slices.Contains(supported, any(version)) {
		return false
	}
	return (hello["instructions"] == nil || hello.isText("instructions")) && wellFormed(hello.object("capabilities"))
}

// wellFormed checks the types of the capabilities that the protocol defines.
func wellFormed(capabilities members) bool {
	for name, flags := range map[string][]string{
		"tools": {"listChanged"}, "prompts": {"listChanged"}, "resources": {"listChanged", "subscribe"},
		"logging": nil, "completions": nil, "experimental": nil, "extensions": nil,
	} {
		capability := capabilities.object(name)
		if capabilities[name] != nil && capability == nil {
			return false
		}
		for key, value := range capability {
			notFlag := slices.Contains(flags, key) && string(value) != "true" && string(value) != "false"
			notSettings := (name == "experimental" || name == "extensions") && capability.object(key) == nil
			if notFlag || notSettings {
				return false
			}
		}
	}
	return capabilities != nil
}

func (s *session) initialize(ctx context.Context, as client) (members, error) {
	params := map[string]any{"protocolVersion": initializeVersion, "capabilities": as.capabilities, "clientInfo": as.info()}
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
	list := func(kind string) ([]json.RawMessage, error) {
		return retrying(ctx, func() ([]json.RawMessage, error) { return s.list(ctx, kind, capabilities) })
	}
	var previous *Listing
	for {
		var listing Listing
		var err error
		s.changed.Store(false)
		if listing.Tools, err = list("tools"); err != nil {
			return listing, err
		}
		if listing.Prompts, err = list("prompts"); errors.Is(err, ErrLimit) || errors.Is(err, context.Canceled) {
			return listing, err
		} else if err != nil {
			err = fmt.Errorf("%w: %w", ErrPrompts, err)
		}
		if previous != nil && sameItems(previous.Tools, listing.Tools) && sameItems(previous.Prompts, listing.Prompts) {
			return listing, err
		}
		if mayChange {
			time.Sleep(settleTime)
		}
		if !s.changed.Load() {
			return listing, err
		}
		previous = &listing
	}
}

func sameItems(a, b []json.RawMessage) bool {
	return slices.EqualFunc(a, b, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}

// list reads every page of tools or prompts. Like OpenCode, it asks only for what is announced.
func (s *session) list(ctx context.Context, kind string, capabilities members) ([]json.RawMessage, error) {
	if capabilities.object(kind) == nil {
		return nil, nil
	}
	var all, previous []json.RawMessage
	params, seen := map[string]any{}, map[string]bool{}
	for pages := 1; ; pages++ {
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
		// An empty cursor is a cursor.
		cursor, more := page.text("nextCursor"), page.isText("nextCursor")
		// A cursor may repeat while the pages differ. Only the same page under the same cursor ends the list.
		if more && params["cursor"] == cursor && sameItems(previous, items) {
			return all, nil
		}
		if all = append(all, items...); len(all) > MaxTools {
			return nil, tooMany(kind)
		}
		if !more {
			return all, nil
		}
		if seen[cursor] && pages >= maxRepeatingPages {
			return nil, fmt.Errorf("its list of %s goes round in a circle, and OpenCode gives up on it too", kind)
		}
		seen[cursor], params["cursor"], previous = true, cursor, items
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
		return s.result(ctx, method, &jsonrpc.Response{Error: err})
	}
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-s.receiving.Done():
			return nil, s.failure(ctx, context.Cause(s.receiving))
		case response := <-s.responses:
			if response.ID == id {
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
				_ = s.link.Write(ctx, s.answer(message)) // a server that needed the answer fails our own request
			} else if message.Method == "notifications/tools/list_changed" || message.Method == "notifications/prompts/list_changed" {
				s.changed.Store(true)
			}
		}
		if err != nil {
			s.stop(err)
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
