package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// child decides for one OpenCode instance: one version, opened in one folder.
type child struct {
	wire *wire
	host lockfile.Host
	// opened is the folder as OpenCode names it, and directory the same with its links resolved.
	opened, directory string
	given             settings.Layer
	trace             trace
	// own are the files that the adapter runs from.
	own []string

	// view is replaced whole by each check, so that no hook waits for one that it does not need.
	view     atomic.Pointer[view]
	checking sync.Mutex
	digests  *digests

	gating gating
	offers offers
	// recording keeps a verdict from being stored after the view that it was made in has been replaced.
	recording sync.Mutex

	published *state
}

// Serve is the child behind the plugin. It answers JSON lines until its input ends, which is when OpenCode does.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c, lines := &child{wire: newWire(out)}, json.NewDecoder(in)
	c.offers.seen, c.offers.unasked, c.offers.releases = map[listing]*judged{}, map[string]error{}, map[string]int{}
	var hello greeting
	if lines.Decode(&hello) != nil || hello.Protocol != protocol {
		return c.fatal(errProtocol)
	}
	if err := c.greet(hello); err != nil {
		return c.fatal(err)
	}
	if hello.Socket != "" {
		stop, err := listen(hello.Socket, c.rule)
		if err != nil {
			return c.fatal(err)
		}
		defer stop()
	}
	handlers := c.handlers()
	for op, handle := range handlers {
		handlers[op] = c.framed(op, handle)
	}
	c.wire.run(ctx, lines, handlers)
	return nil
}

// handlers is the protocol. Each runs after a first check.
func (c *child) handlers() map[string]handler {
	return map[string]handler{
		"check":   func(context.Context, json.RawMessage) (any, error) { return nil, nil }, // see framed
		"status":  typed(c.status),
		"before":  typed(c.before),
		"permit":  typed(c.permit),
		"dialogs": typed(c.dialogs),
		"texts":   typed(c.texts),
		"tools":   typed(c.tools),
		"remote":  typed(c.remote),
		"command": typed(c.command),
	}
}

func (c *child) greet(hello greeting) (err error) {
	c.host, c.opened = lockfile.Host(hello.Host), hello.Directory
	if c.directory, err = tree.RealPath(c.opened); err != nil {
		return err
	}
	binary, _ := os.Executable() // empty if the system cannot say
	c.own = slices.DeleteFunc([]string{hello.Plugin, binary}, func(path string) bool { return path == "" })
	c.given, err = settings.Parse("the plugin's options", hello.Options)
	return err
}

// fatal has the plugin say why there is no child, and fail closed.
func (c *child) fatal(err error) error {
	c.wire.send(outgoing{Fatal: report.Safe(err.Error())})
	return err
}

// errNoView follows the fatal error that says why, so nobody reads it.
var errNoView = errors.New("the project cannot be opened")

// framed checks the project when asked to, or before a child's first answer, and traces the request.
func (c *child) framed(op string, handle handler) handler {
	return func(ctx context.Context, body json.RawMessage) (any, error) {
		began := time.Now()
		if op == "check" || c.view.Load() == nil {
			if c.check() == nil {
				return nil, errNoView
			}
		}
		reply, err := handle(ctx, body)
		c.trace.log("request", "op", op, "micros", time.Since(began).Microseconds())
		return reply, err
	}
}

// check looks at the project again and publishes what that changes. Callers that wait together
// share one look. If not even the settings can be read it tells the plugin so, and returns nil.
func (c *child) check() *view {
	asked := time.Now()
	c.checking.Lock()
	defer c.checking.Unlock()
	last := c.view.Load()
	root := c.directory
	if last != nil {
		if last.began.After(asked) {
			return last
		}
		root = last.root
	}
	c.digests = c.digests.next(root)
	options := audit.Options{Hashing: snapshot.Hashing{Remember: c.digests.remember}}
	v, err := look(project.Options{Directory: c.directory, IsAdapter: IsPlugin}, options, c.given, last)
	c.digests.earlier = nil
	if err != nil {
		_ = c.fatal(err)
		return nil
	}
	c.trace.open(v)
	c.recording.Lock()
	defer c.recording.Unlock()
	c.view.Store(v)
	c.offers.rejudge(v, c.host)
	c.publish()
	return v
}

// fresh returns a view that is true of one asset now, checking again only if its files were touched.
func (c *child) fresh(kind lockfile.Kind, name string) *view {
	if v := c.view.Load(); v.untouched(kind, name) {
		return v
	}
	return c.checkOrBlind()
}

// checkOrBlind is check for a hook that must give an answer.
func (c *child) checkOrBlind() *view {
	if v := c.check(); v != nil {
		return v
	}
	blind := view{blind: true, settings: settings.Settings{Mode: settings.Enforce}}
	if last := c.view.Load(); last != nil {
		blind.settings = last.settings
	}
	return &blind
}

// publish sends the state if it has changed. Whatever changes the view or the offers calls it before it replies, with recording held.
func (c *child) publish() {
	if next := c.state(c.view.Load()); !reflect.DeepEqual(next, c.published) {
		c.published = next
		c.trace.log("state", "enforce", next.Enforce, "all", next.All, "notice", next.Notice)
		c.wire.send(outgoing{State: next})
	}
}
