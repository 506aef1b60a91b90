package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Call is a tool call that the model makes.
type Call struct {
	Tool string
	Args Object
}

// Model is an OpenAI-compatible endpoint that plays scripts and records every
// request. It serves the models mock/main (the default), mock/judge and mock/gpt-5.
type Model struct {
	url string

	mu       sync.Mutex
	requests []string
	scripts  []*script
	plain    func(request string) string
}

type script struct {
	prompt   string
	calls    []Call
	requests []string
}

func newModel(t testing.TB) *Model {
	m := &Model{plain: func(string) string { return "plain reply" }}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// config is in V1's spelling, which both versions read.
func (m *Model) config() Object {
	return Object{"model": "mock/main", "small_model": "mock/main", "provider": Object{"mock": Object{
		"npm":     "@ai-sdk/openai-compatible",
		"options": Object{"baseURL": m.url + "/v1", "apiKey": "unused"},
		"models":  Object{"main": Object{}, "judge": Object{}, "gpt-5": Object{}},
	}}}
}

// Script returns a prompt to which the model answers with these calls, one a
// request, and then "done". Session.Turn uses it; give one to a subagent or the TUI.
func (m *Model) Script(calls ...Call) string { return m.add(calls).prompt }

func (m *Model) add(calls []Call) *script {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &script{prompt: fmt.Sprintf("script-%d-go", len(m.scripts)), calls: calls}
	m.scripts = append(m.scripts, s)
	return s
}

// Plain sets the answer to requests that offer no tools, such as titles and reviews.
func (m *Model) Plain(answer func(request string) string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.plain = answer
}

// Requests returns the JSON body of every request so far.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func anyHolds(texts []string, part string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		http.NotFound(w, r)
		return
	}
	delta, reason := m.answer(string(body))
	delta["role"] = "assistant"
	w.Header().Set("Content-Type", "text/event-stream")
	for _, choice := range []Object{{"index": 0, "delta": delta}, {"index": 0, "delta": Object{}, "finish_reason": reason}} {
		chunk, _ := json.Marshal(Object{"id": "mock", "object": "chat.completion.chunk", "choices": []Object{choice}})
		_, _ = fmt.Fprintf(w, "data: %s\n\n", chunk)
	}
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func (m *Model) answer(request string) (delta Object, finishReason string) {
	m.mu.Lock()
	m.requests = append(m.requests, request)
	if plain := m.plain; !gjson.Get(request, "tools.0").Exists() {
		m.mu.Unlock()
		return Object{"content": plain(request)}, "stop"
	}
	defer m.mu.Unlock()
	said := gjson.Get(request, `messages.#(role=="user")#.content`).Raw
	for _, s := range slices.Backward(m.scripts) {
		if !strings.Contains(said, s.prompt) {
			continue
		}
		step := len(s.requests)
		s.requests = append(s.requests, request)
		if step >= len(s.calls) {
			break
		}
		args := []byte("{}")
		if s.calls[step].Args != nil {
			args, _ = json.Marshal(s.calls[step].Args)
		}
		return Object{"tool_calls": []Object{{"index": 0, "id": s.callID(step), "type": "function",
			"function": Object{"name": s.calls[step].Tool, "arguments": string(args)}}}}, "tool_calls"
	}
	return Object{"content": "done"}, "stop"
}

func (s *script) callID(step int) string { return fmt.Sprintf("call_%s_%d", s.prompt, step) }

// played returns the requests that a script answered, and what the model was told of each of its calls.
func (m *Model) played(s *script) (requests, results []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	results = make([]string, len(s.calls))
	for step := range results {
		if step+1 < len(s.requests) {
			results[step] = gjson.Get(s.requests[step+1], fmt.Sprintf(`messages.#(tool_call_id==%q).content`, s.callID(step))).String()
		}
	}
	return slices.Clone(s.requests), results
}
