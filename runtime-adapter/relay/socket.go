package relay

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"integrity/lockfile"
)

// List is a relay's question: what a server has listed so far or, with no part, whether it may start.
type List struct {
	Server string        `json:"server"`
	Part   lockfile.Part `json:"part,omitempty"`
	// Entries are descriptors, or the one string of the instructions.
	Entries []json.RawMessage `json:"entries,omitempty"`
	// Complete is false while more pages are to come.
	Complete bool `json:"complete,omitempty"`
}

// Verdict is the child's answer.
type Verdict struct {
	Stop bool `json:"stop,omitempty"`
	// Held are the positions, in ascending order, of the entries that OpenCode must not get.
	Held []int `json:"held,omitempty"`
}

// HeldIf is the verdict that holds back all of a list, or none of it.
func (l List) HeldIf(held bool) Verdict {
	all := Verdict{Stop: held}
	for i := 0; held && i < len(l.Entries); i++ {
		all.Held = append(all.Held, i)
	}
	return all
}

// Listen answers relays at a socket in a folder that only this user can enter, until stop is called.
func Listen(socket string, decide func(List) Verdict) (stop func(), err error) {
	folder := filepath.Dir(socket)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(socket) // left by a child that was killed
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go answerRelay(conn, decide)
		}
	}()
	return func() {
		_ = listener.Close()
		_ = os.Remove(folder)
	}, nil
}

func answerRelay(conn net.Conn, decide func(List) Verdict) {
	defer func() { _ = conn.Close() }()
	in, out := json.NewDecoder(conn), json.NewEncoder(conn)
	for {
		var list List
		if in.Decode(&list) != nil || out.Encode(decide(list)) != nil {
			return
		}
	}
}

// answerTimeout stays below the 30 seconds after which V1 gives a server up.
const answerTimeout = 20 * time.Second

// client is the relay's end of the socket. It outlives a child, and sends the next one the lists
// again, so that a restart does not make drift look clean.
type client struct {
	relay Relay

	mu       sync.Mutex
	conn     net.Conn
	verdicts chan Verdict // closed when conn ends
	sent     map[lockfile.Part]List
	retry    *time.Timer
}

func (c *client) ask(list List) Verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The plugin replaces a child that has died within a second or so.
	for tries := 0; c.conn == nil && tries < 30; tries++ {
		c.connect()
		if c.conn == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}
	if list.Part != "" {
		c.sent[list.Part] = list
	}
	if answer, ok := c.exchange(list); ok {
		return answer
	}
	return list.HeldIf(c.relay.Hold)
}

// connect dials unless it is connected, and keeps trying in the background.
func (c *client) connect() {
	if c.conn != nil {
		return
	}
	conn, err := net.Dial("unix", c.relay.Socket)
	if err != nil {
		c.reconnectSoon()
		return
	}
	verdicts := make(chan Verdict, 1)
	c.conn, c.verdicts = conn, verdicts
	go func() {
		for in := json.NewDecoder(conn); ; {
			var answer Verdict
			if in.Decode(&answer) != nil {
				break
			}
			verdicts <- answer
		}
		close(verdicts)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.conn == conn {
			c.hangUp()
		}
	}()
	for _, list := range c.sent {
		c.exchange(list)
	}
}

func (c *client) exchange(list List) (answer Verdict, ok bool) {
	if c.conn == nil {
		return answer, false
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(answerTimeout))
	if json.NewEncoder(c.conn).Encode(list) == nil {
		select {
		case answer, ok = <-c.verdicts:
		case <-time.After(answerTimeout):
		}
	}
	if !ok {
		c.hangUp()
	}
	return answer, ok
}

func (c *client) hangUp() {
	_ = c.conn.Close()
	c.conn = nil
	c.reconnectSoon()
}

func (c *client) reconnectSoon() {
	if c.retry != nil {
		c.retry.Stop()
	}
	c.retry = time.AfterFunc(250*time.Millisecond, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.connect()
	})
}
