package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/live"
	"integrity/audit/mcp"
	"integrity/lockfile"
)

// offers is what the running servers have shown this OpenCode, and how that stands to their locks.
type offers struct {
	mu   sync.RWMutex
	seen map[listing]*judged
	// owners maps the id of each tool that was shown to its server, and held lists those that enforce keeps back.
	owners map[string]string
	held   []string
	// hidden servers were started only to be captured: none of their tools may pass yet.
	hidden []string
	// unasked says why a remote server could not be asked.
	unasked map[string]error
	// releases counts, by server, the locks that have approved something which was held back.
	releases map[string]int
}

// listing is one list of one server.
type listing struct {
	server string
	part   lockfile.Part
}

// judged is a showing with the verdict on it.
type judged struct {
	showing
	// names has the name of each entry, and held the positions of those that differ from the lock.
	names []string
	held  []int
	drift []compare.Drift
	// against is the asset whose capture was compared.
	against *entry
	err     error
}

// server returns the asset behind a server's name: of several locks that have one, the nearest to the opened folder.
func (v *view) server(name string) (nearest *entry) {
	for _, e := range v.find(lockfile.MCP, name) {
		t := e.result.Project.Tree
		if t.Personal && nearest == nil || !t.Personal && within(v.directory, t.Root) {
			nearest = e
		}
	}
	return nearest
}

// offer puts a showing in the form that the lock's normaliser takes.
func (s showing) offer(host lockfile.Host, entries []json.RawMessage) mcp.Listing {
	offer := mcp.Listing{Host: host, PluginView: host == lockfile.HostV2}
	switch s.Part {
	case lockfile.PartTool:
		offer.Tools = entries
	case lockfile.PartPrompt:
		offer.Prompts = entries
	default:
		for _, text := range entries {
			_ = json.Unmarshal(text, &offer.Instructions) // OpenCode takes nothing but a string either
		}
	}
	return offer
}

// judge compares a list with the lock. A server that no lock covers, or that was never captured, passes.
func (o *offers) judge(v *view, host lockfile.Host, shown showing) *judged {
	j := &judged{showing: shown, against: v.server(shown.Server), names: make([]string, len(shown.Entries))}
	for i, raw := range shown.Entries {
		var members object
		if json.Unmarshal(raw, &members) == nil {
			_ = json.Unmarshal(members["name"], &j.names[i]) // without one, OpenCode drops it
		}
	}
	o.mu.RLock()
	all := v.drifted(lockfile.MCP, shown.Server) || slices.Contains(o.hidden, shown.Server)
	o.mu.RUnlock()
	passes := func(int) bool { return !all }
	if !all && j.against != nil && j.against.Captured != nil {
		passes = j.compare(host, v.directory)
	}
	for i := range shown.Entries {
		if !passes(i) {
			j.held = append(j.held, i)
		}
	}
	return j
}

func (j *judged) compare(host lockfile.Host, opened string) (passes func(i int) bool) {
	placeholders := live.Placeholders(j.against.result.Project.Tree, j.against.Asset, opened)
	captures := make([]*lockfile.Capture, len(j.Entries))
	for i := range j.Entries {
		if captures[i], _, j.err = placeholders.Store(j.offer(host, j.Entries[i:i+1])); j.err != nil {
			return func(int) bool { return false }
		}
	}
	changed := map[string]bool{}
	changes := j.against.Captured.Compare(lockfile.Union(captures...), host, j.Part)
	for _, drift := range compare.Entries(j.against.Asset, changes, j.against.result.Scope) {
		if drift.Listed.Served != nil || j.Complete {
			changed[drift.Listed.Name], j.drift = true, append(j.drift, drift)
		}
	}
	return func(i int) bool {
		stored := captures[i].List(j.Part) // empty for a descriptor that is not valid
		return len(stored) == 1 && !changed[stored[0].Name]
	}
}

// record judges a list, keeps it as what the server offers now, and publishes the outcome.
func (c *child) record(shown showing) *judged {
	c.recording.Lock()
	defer c.recording.Unlock()
	j := c.offers.judge(c.view.Load(), c.host, shown)
	c.offers.keep(j)
	c.publish()
	return j
}

func (o *offers) keep(verdicts ...*judged) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, j := range verdicts {
		o.seen[listing{j.Server, j.Part}] = j
	}
	o.owners, o.held = map[string]string{}, nil
	for at, j := range o.seen {
		if at.part != lockfile.PartTool {
			continue
		}
		for _, name := range j.names {
			o.owners[mcp.ToolID(at.server, name)] = at.server
		}
		for _, i := range j.held {
			o.held = append(o.held, mcp.ToolID(at.server, j.names[i]))
		}
	}
	slices.Sort(o.held)
}

// all returns the verdicts in a fixed order.
func (o *offers) all() []*judged {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return slices.SortedFunc(maps.Values(o.seen), func(a, b *judged) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Part, b.Part))
	})
}

// rejudge holds every list against a new view. What a server said before its declaration changed no longer counts.
func (o *offers) rejudge(v *view, host lockfile.Host) {
	verdicts := o.all()
	for i, old := range verdicts {
		shown := old.showing
		if e := v.server(shown.Server); !v.blind && old.against != nil && (e == nil || e.drifted) {
			shown.Entries, shown.Complete = nil, false
		}
		if verdicts[i] = o.judge(v, host, shown); len(shown.Entries) > 0 && len(verdicts[i].held) < len(old.held) {
			o.releases[old.Server]++
		}
	}
	o.keep(verdicts...)
}

func (o *offers) owner(toolID string) (server string, ok bool) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	server, ok = o.owners[toolID]
	return server, ok
}

func (o *offers) heldTools() []string {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.held
}

func (o *offers) holdsTool(id string) bool {
	_, held := slices.BinarySearch(o.heldTools(), id)
	return held
}

// withDrift returns a copy of a result that has the running servers' drift in it too.
func (o *offers) withDrift(result *audit.Result) *audit.Result {
	merged := *result
	for _, j := range o.all() {
		if len(j.drift) > 0 && j.against.result.Project.Tree.Personal == result.Project.Tree.Personal {
			merged.Drift = compare.Sorted(merged.Drift, j.drift)
		}
	}
	return &merged
}

// warnings name the servers whose lists could not be compared.
func (o *offers) warnings() (lines []string) {
	for _, j := range o.all() {
		if j.err != nil {
			lines = append(lines, "the list of mcp "+j.Server+" cannot be compared: "+j.err.Error())
		}
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	for _, server := range slices.Sorted(maps.Keys(o.unasked)) {
		lines = append(lines, "the tools of mcp "+server+" cannot be compared: "+o.unasked[server].Error())
	}
	return lines
}

// unreachable lists the remote servers that enforce holds back because they did not answer us. One
// that only OpenCode can sign in to passes, as it could otherwise never be used.
func (o *offers) unreachable() (servers []string) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for server, err := range o.unasked {
		if !errors.Is(err, mcp.ErrNeedsAuth) {
			servers = append(servers, server)
		}
	}
	slices.Sort(servers)
	return servers
}

func (o *offers) noteAsked(server string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil {
		delete(o.unasked, server)
	} else {
		o.unasked[server] = err
	}
}

func (o *offers) hide(servers []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hidden = servers
}

// unlocked returns, by server, what this OpenCode was offered and the lock lacks. Locking only what a
// second copy of the server says could never approve a list that this copy changed while it ran.
func (o *offers) unlocked(host lockfile.Host) map[string][]mcp.Listing {
	verdicts, lacking := o.all(), map[string]bool{}
	for _, j := range verdicts {
		if len(j.Entries) > 0 && j.against != nil && (j.against.Captured == nil || len(j.held) > 0) {
			lacking[j.Server] = true
		}
	}
	seen := map[string][]mcp.Listing{}
	for _, j := range verdicts {
		if lacking[j.Server] {
			seen[j.Server] = append(seen[j.Server], j.offer(host, j.Entries))
		}
	}
	return seen
}
