package mcptest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type object = map[string]any

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Cursor       *string
		Name         string
		Capabilities map[string]any
	}
}

// session is the server's side of one connection.
type session struct {
	path     string
	elicits  atomic.Bool
	listed   atomic.Bool
	scrolled atomic.Int64 // where the next page of tools begins, with Script.Cursor
	asked    sync.Once
	answers  chan struct{}
}

func newSession(path string) *session {
	return &session{path: path, answers: make(chan struct{}, 2)}
}

func listChanged() object {
	return object{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
}

// handle deals with one message, and calls send for each message that goes back.
func (s *session) handle(ctx context.Context, raw []byte, send func(object)) error {
	script, err := load(s.path)
	if err != nil {
		return err
	}
	var m message
	if err := json.Unmarshal(raw, &m); err != nil {
		return err
	}
	if err := appendLine(script.Log, string(bytes.TrimSpace(raw))); err != nil {
		return err
	}
	switch m.Method {
	case "":
		s.answers <- struct{}{}
		return nil
	case script.Hang:
		<-ctx.Done()
		return nil
	case script.Exit:
		os.Exit(3)
	}
	if m.ID == nil {
		return nil
	}
	reply := object{"jsonrpc": "2.0", "id": m.ID}
	if m.Method == "initialize" {
		s.elicits.Store(m.Params.Capabilities["elicitation"] != nil)
	}
	if m.Method == "initialize" && script.ModernOnly {
		reply["error"] = object{"code": -32022, "message": "Unsupported protocol version"}
	} else if m.Method == "server/discover" && script.Discover != nil {
		reply["result"] = script.Discover
	} else if m.Method == script.Refuse || m.Method == script.RefuseV1 && !s.elicits.Load() {
		reply["error"] = object{"code": -32603, "message": "refused: " + script.Banner}
	} else if result := s.result(script, m, send); result != nil {
		reply["result"] = result
	} else {
		reply["error"] = object{"code": -32601, "message": "Method not found"}
	}
	send(reply)
	return nil
}

func (s *session) result(script Script, m message, send func(object)) object {
	switch m.Method {
	case "initialize":
		time.Sleep(time.Duration(script.DelayMS) * time.Millisecond)
		return object{
			"protocolVersion": "2025-11-25",
			"serverInfo":      object{"name": "fixture", "version": "1.0.0"},
			"capabilities":    object{"tools": object{"listChanged": !script.Silent}, "prompts": object{}},
			"instructions":    script.Instructions,
		}
	case "tools/list":
		if script.Cursor != nil {
			return s.scroll(script, m, send)
		}
		return page("tools", s.tools(script, send), script.PageSize, m.Params.Cursor)
	case "prompts/list":
		return page("prompts", script.Prompts, script.PageSize, m.Params.Cursor)
	case "tools/call":
		return object{"content": []object{{"type": "text", "text": "called " + m.Params.Name}}}
	case "prompts/get":
		return object{"messages": []object{{"role": "user", "content": object{"type": "text", "text": "prompt " + m.Params.Name}}}}
	case "ping":
		return object{}
	}
	return nil
}

func (s *session) tools(script Script, send func(object)) []json.RawMessage {
	if script.AskFirst {
		s.asked.Do(func() {
			for _, method := range []string{"ping", "roots/list"} {
				send(object{"jsonrpc": "2.0", "id": method, "method": method})
				<-s.answers
			}
		})
	}
	tools := slices.Concat(script.Tools, script.V1Tools)
	if s.elicits.Load() {
		tools = slices.Concat(script.Tools, script.V2Tools)
	}
	for i := range script.Filler {
		tools = append(tools, Tool(fmt.Sprintf("filler-%d", i), strings.Repeat("x", script.FillerBytes)))
	}
	if s.listed.Swap(true) {
		return append(tools, script.LateTools...)
	}
	if len(script.LateTools) > 0 {
		send(listChanged())
	}
	return tools
}

func (s *session) scroll(script Script, m message, send func(object)) object {
	if m.Params.Cursor == nil {
		s.scrolled.Store(0)
	}
	from := strconv.Itoa(int(s.scrolled.Add(int64(script.PageSize))) - script.PageSize)
	result := page("tools", s.tools(script, send), script.PageSize, &from)
	if result["nextCursor"] != nil {
		result["nextCursor"] = script.Cursor
	}
	return result
}

func page(kind string, items []json.RawMessage, size int, cursor *string) object {
	from := 0
	if cursor != nil {
		from, _ = strconv.Atoi(*cursor) // any other cursor is the start
	}
	items = append([]json.RawMessage{}, items[min(from, len(items)):]...)
	if size == 0 || len(items) <= size {
		return object{kind: items}
	}
	return object{kind: items[:size], "nextCursor": strconv.Itoa(from + size)}
}

// watch sends list_changed whenever the script's file changes.
func (s *session) watch(ctx context.Context, send func(object)) {
	last, _ := os.ReadFile(s.path) // handle reports a file that cannot be read
	for ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		if now, err := os.ReadFile(s.path); err == nil && !bytes.Equal(now, last) {
			last = now
			if script, err := load(s.path); err == nil && !script.Silent {
				send(listChanged())
			}
		}
	}
}
