package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"integrity/audit"
	"integrity/audit/report"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

// child decides for one OpenCode instance: one version, opened in one folder.
type child struct {
	wire    *wire
	host    lockfile.Host
	version version
	// opened is the folder as OpenCode names it, and directory the same with its links resolved.
	opened, directory string
	given             settings.Layer
	trace             trace
	// own are the files that the adapter runs from.
	own []string

	// latest is replaced whole by each check, so that no hook waits for one that it does not need.
	latest   atomic.Pointer[checkResult]
	checking sync.Mutex
	digests  *digestCache
	index    indexCache

	gateCache gateCache
	lists     servedLists
	rules     ruleTexts
	// startedWith are the digests of the plugins and servers at the first check, which are those that OpenCode runs.
	startedWith map[hash.Digest]bool
	started     time.Time
	plans       map[planKey][]string
	// publishing keeps a verdict from being stored after the check result that it was made in has been replaced.
	publishing sync.Mutex

	published *state
}

// Serve is the child behind the plugin. It answers JSON lines until its input ends, which is when OpenCode does.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c, lines := &child{wire: newWire(out), started: time.Now(), plans: map[planKey][]string{}}, json.NewDecoder(in)
	c.lists.byKey, c.lists.unanswered = map[listKey]*comparedList{}, map[string]fetchFailure{}
	c.rules.copiedFor = map[string]copyState{}
	var hello greeting
	if lines.Decode(&hello) != nil || hello.Protocol != protocol {
		return c.fatal(errProtocol)
	}
	if err := c.greet(hello); err != nil {
		return c.fatal(err)
	}
	if hello.Socket != "" {
		stop, err := relay.Listen(hello.Socket, c.answerRelay)
		if err != nil {
			return c.fatal(err)
		}
		defer stop()
	}
	c.wire.run(ctx, lines, c.handlers())
	return nil
}

// handlers are the requests that the plugin may send, by op.
func (c *child) handlers() map[string]handler {
	handlers := map[string]handler{
		"check":   func(context.Context, json.RawMessage) (any, error) { return nil, nil }, // see withCheck
		"status":  typed(c.status),
		"before":  typed(c.before),
		"texts":   typed(c.texts),
		"command": typed(c.command),
		"servers": typed(c.servers),
		"skills":  typed(c.skills),
		"told":    typed(c.told),
	}
	maps.Copy(handlers, c.version.handlers())
	for op, handle := range handlers {
		handlers[op] = c.withCheck(op, handle)
	}
	return handlers
}

func (c *child) greet(hello greeting) (err error) {
	c.host, c.opened = lockfile.Host(hello.Host), hello.Directory
	if c.version, err = newVersion(c, hello); err != nil {
		return err
	}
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

// errNotOpened follows the fatal error that says why, so nobody reads it.
var errNotOpened = errors.New("the project cannot be opened")

// withCheck checks the project when asked to, or before a child's first answer, and traces the request.
func (c *child) withCheck(op string, handle handler) handler {
	return func(ctx context.Context, body json.RawMessage) (any, error) {
		began := time.Now()
		if op == "check" || op == "turn" || c.latest.Load() == nil {
			if c.check() == nil {
				return nil, errNotOpened
			}
		}
		reply, err := handle(ctx, body)
		c.trace.log("request", "op", op, "micros", time.Since(began).Microseconds())
		return reply, err
	}
}

// check looks at the project again and publishes what that changes. Callers that wait together
// share one check. If not even the settings can be read it tells the plugin so, and returns nil.
func (c *child) check() *checkResult {
	asked := time.Now()
	c.checking.Lock()
	defer c.checking.Unlock()
	last := c.latest.Load()
	root := c.directory
	if last != nil {
		if last.began.After(asked) {
			return last
		}
		root = last.root
	}
	c.digests = c.digests.next(root)
	options := audit.Options{Opened: []string{c.directory}, SkipGlobalCount: true, Hashing: snapshot.Hashing{Remember: c.digests.remember}}
	r, err := c.runCheck(options, last)
	c.digests.earlier = nil
	if err != nil {
		_ = c.fatal(err)
		return nil
	}
	c.planPins(r)
	c.trace.open(r)
	c.publishing.Lock()
	defer c.publishing.Unlock()
	if last == nil {
		c.startedWith = r.sources()
	}
	c.latest.Store(r)
	c.recompare(r)
	c.publish()
	return r
}

// recheck returns a check result that is true of one asset now, checking again only if its files were touched.
func (c *child) recheck(kind lockfile.Kind, name string) *checkResult {
	if r := c.latest.Load(); r.unchanged(kind, name) {
		return r
	}
	return c.checkOrFailed()
}

// checkOrFailed is check for a hook that must give an answer.
func (c *child) checkOrFailed() *checkResult {
	if r := c.check(); r != nil {
		return r
	}
	failed := checkResult{failed: true, settings: settings.Settings{Mode: settings.Enforce}}
	if last := c.latest.Load(); last != nil {
		failed.settings = last.settings
	}
	return &failed
}

// publish sends the state if it has changed. Whatever changes the check result or the lists calls it before it
// replies, with publishing held.
func (c *child) publish() {
	if next := c.state(c.latest.Load()); !reflect.DeepEqual(next, c.published) {
		c.published = next
		c.trace.log("state", "mode", next.Mode, "all", next.All, "notice", next.Notice)
		c.wire.send(outgoing{State: next})
	}
}
