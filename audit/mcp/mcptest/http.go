package mcptest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"sync"
)

// Handler serves the script at path over Streamable HTTP at /mcp, and over SSE alone at /sse.
func Handler(path string) http.Handler {
	h := &handler{path: path}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", h.post)
	mux.HandleFunc("GET /mcp", h.notify)
	mux.HandleFunc("DELETE /mcp", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /sse", h.stream)
	mux.HandleFunc("POST /message", h.message)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		script, err := load(path)
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case script.Authorization != "" && r.Header.Get("Authorization") != script.Authorization:
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

type handler struct {
	path     string
	sessions sync.Map // by id: a *session for Streamable HTTP, a func([]byte) that takes a message for SSE
}

// events starts an event stream. The function that it returns does nothing once end is called.
func events(w http.ResponseWriter) (send func(object), end func()) {
	w.Header().Set("Content-Type", "text/event-stream")
	var mu sync.Mutex
	ended := false
	return func(m object) {
			mu.Lock()
			defer mu.Unlock()
			if !ended {
				_, _ = fmt.Fprintf(w, "event: message\ndata: %s\n\n", encode(m)) // the client may be gone
				_ = http.NewResponseController(w).Flush()
			}
		}, func() {
			mu.Lock()
			defer mu.Unlock()
			ended = true
		}
}

func (h *handler) session(id string) *session {
	s, _ := h.sessions.LoadOrStore(id, newSession(h.path))
	found, _ := s.(*session)
	return found
}

func (h *handler) post(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get("Mcp-Session-Id")
	if id == "" {
		id = rand.Text()
	} else if r.Header.Get("Mcp-Protocol-Version") == "" {
		http.Error(w, "no protocol version", http.StatusBadRequest)
		return
	}
	w.Header().Set("Mcp-Session-Id", id)
	send, end := events(w)
	defer end()
	answered := false
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = h.session(id).handle(r.Context(), body, func(m object) { answered = true; send(m) })
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if !answered {
		w.WriteHeader(http.StatusAccepted)
	}
}

func (h *handler) notify(w http.ResponseWriter, r *http.Request) {
	send, end := events(w)
	defer end()
	_ = http.NewResponseController(w).Flush()
	h.session(r.Header.Get("Mcp-Session-Id")).watch(r.Context(), send)
}

func (h *handler) stream(w http.ResponseWriter, r *http.Request) {
	send, end := events(w)
	defer end()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	id, s := rand.Text(), newSession(h.path)
	// The client can answer before Flush has returned, and a reply must not be written into that.
	flushed := make(chan struct{})
	h.sessions.Store(id, func(body []byte) {
		<-flushed
		if s.handle(ctx, body, send) != nil {
			cancel()
		}
	})
	_, _ = fmt.Fprintf(w, "event: endpoint\ndata: /message?session=%s\n\n", id)
	_ = http.NewResponseController(w).Flush()
	close(flushed)
	s.watch(ctx, send)
}

func (h *handler) message(w http.ResponseWriter, r *http.Request) {
	found, _ := h.sessions.Load(r.URL.Query().Get("session"))
	take, ok := found.(func([]byte))
	body, err := io.ReadAll(r.Body)
	if !ok || err != nil {
		http.NotFound(w, r)
		return
	}
	go take(body)
	w.WriteHeader(http.StatusAccepted)
}
