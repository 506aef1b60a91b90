package adapter

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"integrity/lockfile"
)

// showing is a relay's question: what a server has listed so far or, with no part, whether it may start.
type showing struct {
	Server string        `json:"server"`
	Part   lockfile.Part `json:"part,omitempty"`
	// Entries are descriptors, or the one string of the instructions.
	Entries []json.RawMessage `json:"entries,omitempty"`
	// Complete is false while more pages are to come.
	Complete bool `json:"complete,omitempty"`
}

// ruling is the child's answer.
type ruling struct {
	Stop bool `json:"stop,omitempty"`
	// Held are the positions, in ascending order, of the entries that OpenCode must not get.
	Held []int `json:"held,omitempty"`
}

// refusedIf is the ruling that holds back all of a showing, or none of it.
func (s showing) refusedIf(refused bool) ruling {
	all := ruling{Stop: refused}
	for i := 0; refused && i < len(s.Entries); i++ {
		all.Held = append(all.Held, i)
	}
	return all
}

// listen answers relays at a socket in a folder that only this user can enter, until stop is called.
func listen(socket string, rule func(showing) ruling) (stop func(), err error) {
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
			go answerRelay(conn, rule)
		}
	}()
	return func() {
		_ = listener.Close()
		_ = os.Remove(folder)
	}, nil
}

func answerRelay(conn net.Conn, rule func(showing) ruling) {
	defer func() { _ = conn.Close() }()
	in, out := json.NewDecoder(conn), json.NewEncoder(conn)
	for {
		var shown showing
		if in.Decode(&shown) != nil || out.Encode(rule(shown)) != nil {
			return
		}
	}
}

// relayPatience stays below the 30 seconds after which V1 gives a server up.
const relayPatience = 20 * time.Second

// caller is the relay's end of the socket. It outlives a child, and shows the next one the lists
// again, so that a restart does not make drift look clean.
type caller struct {
	relay Relay

	mu      sync.Mutex
	conn    net.Conn
	rulings chan ruling // closed when conn ends
	shown   map[lockfile.Part]showing
	retry   *time.Timer
}

func (c *caller) show(shown showing) ruling {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The plugin replaces a child that has died within a second or so.
	for tries := 0; c.conn == nil && tries < 30; tries++ {
		c.connect()
		if c.conn == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}
	if shown.Part != "" {
		c.shown[shown.Part] = shown
	}
	if answer, ok := c.exchange(shown); ok {
		return answer
	}
	return shown.refusedIf(c.relay.Enforce)
}

// connect dials unless it is connected, and keeps trying in the background.
func (c *caller) connect() {
	if c.conn != nil {
		return
	}
	conn, err := net.Dial("unix", c.relay.Socket)
	if err != nil {
		c.reconnectSoon()
		return
	}
	rulings := make(chan ruling, 1)
	c.conn, c.rulings = conn, rulings
	go func() {
		for in := json.NewDecoder(conn); ; {
			var answer ruling
			if in.Decode(&answer) != nil {
				break
			}
			rulings <- answer
		}
		close(rulings)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.conn == conn {
			c.hangUp()
		}
	}()
	for _, shown := range c.shown {
		c.exchange(shown)
	}
}

func (c *caller) exchange(shown showing) (answer ruling, ok bool) {
	if c.conn == nil {
		return answer, false
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(relayPatience))
	if json.NewEncoder(c.conn).Encode(shown) == nil {
		select {
		case answer, ok = <-c.rulings:
		case <-time.After(relayPatience):
		}
	}
	if !ok {
		c.hangUp()
	}
	return answer, ok
}

func (c *caller) hangUp() {
	_ = c.conn.Close()
	c.conn = nil
	c.reconnectSoon()
}

func (c *caller) reconnectSoon() {
	if c.retry != nil {
		c.retry.Stop()
	}
	c.retry = time.AfterFunc(250*time.Millisecond, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.connect()
	})
}
