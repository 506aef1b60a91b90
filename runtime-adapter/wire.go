// Package adapter is integrity inside OpenCode: a JavaScript plugin that only translates hooks, and the Go child that decides for it.
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"integrity/lockfile"
)

// protocol changes whenever a plugin and a child of different releases could misread each other.
const protocol = 2

// requestTimeout bounds the work on one request, and so its heartbeat.
const requestTimeout = 5 * time.Minute

// greeting is the plugin's first line.
type greeting struct {
	Protocol  int             `json:"protocol"`
	Host      string          `json:"host"`
	Directory string          `json:"directory"`
	Options   json.RawMessage `json:"options"`
	// Plugin is the file that OpenCode loaded, which may lie in a package cache.
	Plugin string `json:"plugin"`
	// Socket is where V1's relays will call.
	Socket string `json:"socket"`
	// Held and Loaded are what V1 needs to be handed on from the child before this one.
	Held   map[lockfile.Kind][]string `json:"held"`
	Loaded *loadedConfig              `json:"loaded"`
}

// incoming is every later line from the plugin: a request with an ID, or the Answer to a question.
type incoming struct {
	ID     int             `json:"id"`
	Answer int             `json:"answer"`
	Op     string          `json:"op"`
	Body   json.RawMessage `json:"body"`
	Error  string          `json:"error"`
}

// outgoing is a line to the plugin: the reply to an ID, a Question, a new State, a Fatal
// error, or, when empty, a heartbeat.
type outgoing struct {
	ID       int    `json:"id,omitempty"`
	Question int    `json:"question,omitempty"`
	Op       string `json:"op,omitempty"`
	Body     any    `json:"body,omitempty"`
	State    *state `json:"state,omitempty"`
	Fatal    string `json:"fatal,omitempty"`
}

// handler answers one kind of request. An error is fatal: the plugin then fails closed and starts another child.
type handler func(ctx context.Context, body json.RawMessage) (any, error)

// typed makes a handler of a function that takes a decoded body.
func typed[Request, Reply any](answer func(context.Context, Request) Reply) handler {
	return func(ctx context.Context, body json.RawMessage) (any, error) {
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			return nil, errProtocol
		}
		return answer(ctx, request), nil
	}
}

var errProtocol = errors.New("the adapter and its binary are of different releases; run `integrity adapter install` again")

// wire is the child's end of the JSON lines.
type wire struct {
	mu        sync.Mutex
	out       *json.Encoder
	asked     int
	questions map[int]chan incoming
}

func newWire(out io.Writer) *wire {
	return &wire{out: json.NewEncoder(out), questions: map[int]chan incoming{}}
}

func (w *wire) send(message outgoing) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.out.Encode(message) // with the plugin gone, the input ends too
}

// ask has the plugin run one of its services, and decodes the answer into reply.
func (w *wire) ask(ctx context.Context, op string, body, reply any) error {
	answered := make(chan incoming, 1)
	w.mu.Lock()
	w.asked++
	id := w.asked
	w.questions[id] = answered
	w.mu.Unlock()
	defer w.take(id)
	w.send(outgoing{Question: id, Op: op, Body: body})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answered:
		if answer.Error != "" {
			return errors.New(answer.Error)
		}
		return json.Unmarshal(answer.Body, reply)
	}
}

func (w *wire) take(id int) chan incoming {
	w.mu.Lock()
	defer w.mu.Unlock()
	answered := w.questions[id]
	delete(w.questions, id)
	return answered
}

// run answers requests, each in its own goroutine, until the input or the context ends.
func (w *wire) run(ctx context.Context, in *json.Decoder, handlers map[string]handler) {
	ctx, stop := context.WithCancel(ctx)
	var busy sync.RWMutex // held for reading by each request
	go func() {
		defer stop()
		for {
			var message incoming
			if in.Decode(&message) != nil {
				return
			}
			if message.ID != 0 {
				busy.RLock()
				go func() {
					defer busy.RUnlock()
					w.answer(ctx, message, handlers[message.Op])
				}()
			} else if answered := w.take(message.Answer); answered != nil {
				answered <- message
			}
		}
	}()
	<-ctx.Done()
	// A request may have started MCP servers, which it ends on its way out. None may keep us from exiting.
	idle := make(chan struct{})
	go func() {
		busy.Lock()
		defer busy.Unlock()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(5 * time.Second):
	}
}

func (w *wire) answer(ctx context.Context, request incoming, handle handler) {
	if handle == nil {
		w.send(outgoing{Fatal: errProtocol.Error()})
		return
	}
	working, done := context.WithTimeout(ctx, requestTimeout)
	defer done()
	defer time.AfterFunc(time.Second, func() { w.heartbeat(working) }).Stop()
	reply, err := handle(working, request.Body)
	if err != nil {
		w.send(outgoing{Fatal: err.Error()})
		return
	}
	w.send(outgoing{ID: request.ID, Body: reply})
}

func (w *wire) heartbeat(working context.Context) {
	for working.Err() == nil {
		w.send(outgoing{})
		time.Sleep(time.Second)
	}
}
