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
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

// serverLists holds what the running servers have listed to this OpenCode, compared with their locks.
type serverLists struct {
	mu    sync.RWMutex
	byKey map[listKey]*comparedList
	// owners maps the id of each tool that was listed to its server, and held lists those that enforce keeps back.
	owners map[string]string
	held   []string
	// hidden servers were started only to be captured: none of their tools may pass yet.
	hidden []string
	// fetchErrors says why a remote server could not be asked.
	fetchErrors map[string]error
	// released are the servers of which a lock has approved something that was held back. The publishing mutex guards it.
	released []string
}

// listKey is one list of one server.
type listKey struct {
	server string
	part   lockfile.Part
}

// comparedList is a list and how it differs from the lock.
type comparedList struct {
	relay.List
	// names has the name of each entry, and held the positions of those that differ from the lock.
	names []string
	held  []int
	drift []compare.Drift
	// against is the asset whose capture was compared.
	against *assetState
	err     error
}

// server returns the asset behind a server's name: of several locks that have one, the nearest to the opened folder.
func (r *checkResult) server(name string) (nearest *assetState) {
	for _, e := range r.find(lockfile.MCP, name) {
		t := e.result.Project.Tree
		if t.Personal && nearest == nil || !t.Personal && tree.Within(r.directory, t.Root) {
			nearest = e
		}
	}
	return nearest
}

// compare compares a list with the lock. A server that no lock covers, or that was never captured, passes.
func (s *serverLists) compare(r *checkResult, host lockfile.Host, list relay.List) *comparedList {
	l := &comparedList{List: list, against: r.server(list.Server), names: make([]string, len(list.Entries))}
	for i, raw := range list.Entries {
		var members map[string]json.RawMessage // not a struct, which would ignore case
		if json.Unmarshal(raw, &members) == nil {
			_ = json.Unmarshal(members["name"], &l.names[i]) // without one, OpenCode drops it
		}
	}
	s.mu.RLock()
	all := r.drifted(lockfile.MCP, list.Server) || slices.Contains(s.hidden, list.Server)
	s.mu.RUnlock()
	passes := func(int) bool { return !all }
	if !all && l.against != nil && l.against.Captured != nil {
		passes = l.againstLock(host, r.directory)
	}
	for i := range list.Entries {
		if !passes(i) {
			l.held = append(l.held, i)
		}
	}
	return l
}

func (l *comparedList) againstLock(host lockfile.Host, opened string) (passes func(i int) bool) {
	placeholders := live.Placeholders(l.against.result.Project.Tree, l.against.Asset, opened)
	captures := make([]*lockfile.Capture, len(l.Entries))
	for i := range l.Entries {
		if captures[i], _, l.err = placeholders.Store(asListing(host, l.Part, l.Entries[i:i+1])); l.err != nil {
			return func(int) bool { return false }
		}
	}
	changed := map[string]bool{}
	changes := l.against.Captured.Compare(lockfile.Union(captures...), host, l.Part)
	for _, drift := range compare.Entries(l.against.Asset, changes, l.against.result.Scope) {
		if drift.Listed.Served != nil || l.Complete {
			changed[drift.Listed.Name], l.drift = true, append(l.drift, drift)
		}
	}
	return func(i int) bool {
		stored := captures[i].List(l.Part) // empty for a descriptor that is not valid
		return len(stored) == 1 && !changed[stored[0].Name]
	}
}

// record compares a list, stores it as the server's latest, and publishes the outcome.
func (c *child) record(list relay.List) *comparedList {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	l := c.lists.compare(c.latest.Load(), c.host, list)
	c.lists.store(l)
	c.publish()
	return l
}

func (s *serverLists) store(lists ...*comparedList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range lists {
		s.byKey[listKey{l.Server, l.Part}] = l
	}
	s.owners, s.held = map[string]string{}, nil
	for at, l := range s.byKey {
		if at.part != lockfile.PartTool {
			continue
		}
		for _, name := range l.names {
			s.owners[mcp.ToolID(at.server, name)] = at.server
		}
		for _, i := range l.held {
			s.held = append(s.held, mcp.ToolID(at.server, l.names[i]))
		}
	}
	slices.Sort(s.held)
}

// all returns the lists in a fixed order.
func (s *serverLists) all() []*comparedList {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.byKey), func(a, b *comparedList) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Part, b.Part))
	})
}

// recompare compares every list with a new check result. What a server said before its declaration changed no longer counts.
func (s *serverLists) recompare(r *checkResult, host lockfile.Host) {
	lists := s.all()
	for i, old := range lists {
		list := old.List
		if e := r.server(list.Server); !r.failed && old.against != nil && (e == nil || e.drifted) {
			list.Entries, list.Complete = nil, false
		}
		if lists[i] = s.compare(r, host, list); len(list.Entries) > 0 && len(lists[i].held) < len(old.held) {
			s.released = append(s.released, old.Server)
		}
	}
	s.store(lists...)
}

func (s *serverLists) owner(toolID string) (server string, ok bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	server, ok = s.owners[toolID]
	return server, ok
}

func (s *serverLists) heldTools() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.held
}

func (s *serverLists) holdsTool(id string) bool {
	_, held := slices.BinarySearch(s.heldTools(), id)
	return held
}

// withDrift returns a copy of a result that has the running servers' drift in it too.
func (s *serverLists) withDrift(result *audit.Result) *audit.Result {
	merged := *result
	for _, l := range s.all() {
		if len(l.drift) > 0 && l.against.result.Project.Tree.Personal == result.Project.Tree.Personal {
			merged.Drift = compare.Sorted(merged.Drift, l.drift)
		}
	}
	return &merged
}

// warnings name the servers whose lists could not be compared.
func (s *serverLists) warnings() (lines []string) {
	for _, l := range s.all() {
		if l.err != nil {
			lines = append(lines, "the list of mcp "+l.Server+" cannot be compared: "+l.err.Error())
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, server := range slices.Sorted(maps.Keys(s.fetchErrors)) {
		lines = append(lines, "the tools of mcp "+server+" cannot be compared: "+s.fetchErrors[server].Error())
	}
	return lines
}

// unreachable lists the remote servers that enforce holds back because they did not answer us. One
// that only OpenCode can sign in to passes, as it could otherwise never be used.
func (s *serverLists) unreachable() (servers []string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for server, err := range s.fetchErrors {
		if !errors.Is(err, mcp.ErrNeedsAuth) {
			servers = append(servers, server)
		}
	}
	slices.Sort(servers)
	return servers
}

func (s *serverLists) noteFetch(server string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		delete(s.fetchErrors, server)
	} else {
		s.fetchErrors[server] = err
	}
}

func (s *serverLists) hide(servers []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden = servers
}

// unlocked returns, by server, what this OpenCode was sent and the lock lacks. Locking only what a
// second copy of the server says could never approve a list that this copy changed while it ran.
func (s *serverLists) unlocked(host lockfile.Host) map[string][]mcp.Listing {
	lists, lacking := s.all(), map[string]bool{}
	for _, l := range lists {
		if len(l.Entries) > 0 && l.against != nil && (l.against.Captured == nil || len(l.held) > 0) {
			lacking[l.Server] = true
		}
	}
	seen := map[string][]mcp.Listing{}
	for _, l := range lists {
		if lacking[l.Server] {
			seen[l.Server] = append(seen[l.Server], asListing(host, l.Part, l.Entries))
		}
	}
	return seen
}
