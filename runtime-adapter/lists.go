package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"integrity/audit"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/mcp"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

// servedLists holds what the running servers have listed to this OpenCode, and the skills that plugins have added.
// The child's publishing mutex is held to change it.
type servedLists struct {
	mu    sync.RWMutex
	byKey map[listKey]*comparedList
	// owners maps the id of each tool that was listed to its server, and held lists those that are kept back outside warn.
	owners map[string]string
	held   []string
	// declared is how OpenCode says that it starts or contacts each server.
	declared map[string][]asset.Server
	// hidden servers were started only to be captured: none of their tools may pass yet.
	hidden []string
	// unanswered are the remote servers that could not be asked.
	unanswered map[string]fetchFailure
	// released are the servers of which a lock has approved something that was held back.
	released []string
}

// fetchFailure is why a remote server could not be asked. It was known if there are lists to compare it with.
type fetchFailure struct {
	err   error
	known bool
}

// listKey is one list of one server or skill.
type listKey struct {
	lockfile.Key
	part lockfile.Part
}

// store compares a list, remembers what it sees of it for the first time, and keeps it as the latest. publishing must be held.
func (c *child) store(r *checkResult, list servedList) *comparedList {
	l, s := c.compare(r, list), &c.lists
	l.save()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byKey[listKey{l.key(), l.Part}] = l
	if l.Part != lockfile.PartTool {
		return l
	}
	s.owners, s.held = map[string]string{}, nil
	for at, l := range s.byKey {
		if at.part != lockfile.PartTool {
			continue
		}
		for _, name := range l.names {
			s.owners[mcp.ToolID(at.ID, name)] = at.ID
		}
		for _, i := range l.held {
			s.held = append(s.held, mcp.ToolID(at.ID, l.names[i]))
		}
	}
	slices.Sort(s.held)
	return l
}

// record stores a server's list and publishes the outcome.
func (c *child) record(list relay.List) *comparedList {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	defer c.publish()
	return c.store(c.latest.Load(), servedList{List: list})
}

// recompare compares every list with a new check result. What a server said before its declaration changed no longer counts.
func (c *child) recompare(r *checkResult) {
	for _, old := range c.lists.all() {
		list := old.servedList
		declared := old.origin.inLock() || old.origin.coverage == inUnlockedProject
		if e := r.server(list.Server); !r.failed && declared && (e == nil || e.drifted) {
			list.Entries, list.Complete = nil, false
		}
		if l := c.store(r, list); len(list.Entries) > 0 && len(l.held) < len(old.held) && l.key().Kind == lockfile.MCP {
			c.lists.released = append(c.lists.released, old.Server)
		}
	}
}

type serversRequest struct {
	Servers map[string]json.RawMessage `json:"servers"`
}

// servers takes the declarations of the servers as OpenCode has them, after every plugin has had its say.
func (c *child) servers(_ context.Context, request serversRequest) struct{} {
	declared := map[string][]asset.Server{}
	for name, raw := range request.Servers {
		server := mcp.Server{Dir: c.directory}
		_ = json.Unmarshal(raw, &struct { // a member of another type is one that OpenCode cannot use either
			Command              *[]string
			URL                  *string
			Environment, Headers *map[string]string
		}{&server.Command, &server.URL, &server.Environment, &server.Headers})
		declared[name] = []asset.Server{{Server: server, Hosts: []lockfile.Host{c.host}}}
	}
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	c.lists.declared = declared
	return struct{}{}
}

func (s *servedLists) declaration(server string) []asset.Server {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.declared[server]
}

func (s *servedLists) declaredNames() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.declared))
}

// all returns the lists in a fixed order.
func (s *servedLists) all() []*comparedList {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.byKey), func(a, b *comparedList) int {
		return cmp.Or(a.key().Compare(b.key()), cmp.Compare(b.Part, a.Part))
	})
}

// firstSeen is when this child saw a list that the user's OpenCode never had before, if it did.
func (s *servedLists) firstSeen(list servedList) (at time.Time) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if l := s.byKey[listKey{list.key(), list.Part}]; l != nil {
		at = l.firstSeen
	}
	return at
}

// originOf is where a server came from when its lists were last compared, or nil.
func (s *servedLists) originOf(key lockfile.Key) *origin {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, part := range []lockfile.Part{lockfile.PartTool, lockfile.PartInstructions, lockfile.PartPrompt} {
		if l := s.byKey[listKey{key, part}]; l != nil {
			return l.origin
		}
	}
	return nil
}

func (s *servedLists) forgetSkills() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byKey, func(at listKey, _ *comparedList) bool { return at.Kind == lockfile.Skill })
}

func (s *servedLists) owner(toolID string) (server string, ok bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	server, ok = s.owners[toolID]
	return server, ok
}

func (s *servedLists) holdsTool(id string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, held := slices.BinarySearch(s.held, id)
	return held
}

// addHeld adds the names that the lists keep from the model outside warn. A server's prompts are commands.
func (s *servedLists) addHeld(held map[lockfile.Kind][]string) {
	for _, l := range s.all() {
		for _, i := range l.held {
			if l.key().Kind == lockfile.Skill {
				held[lockfile.Skill] = append(held[lockfile.Skill], l.Server)
			} else if l.Part == lockfile.PartPrompt {
				held[heldPrompts] = append(held[heldPrompts], mcp.IDPart(l.Server)+":"+mcp.IDPart(l.names[i]))
			}
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.held) > 0 {
		held[lockfile.MCPTool] = s.held
	}
	// One that only OpenCode can sign in to passes, as it could otherwise never be used.
	for _, server := range slices.Sorted(maps.Keys(s.unanswered)) {
		if failure := s.unanswered[server]; failure.known && !errors.Is(failure.err, mcp.ErrNeedsAuth) {
			held[lockfile.MCP] = append(held[lockfile.MCP], server)
		}
	}
}

// heldPrompts is the kind under which the state names held prompts.
const heldPrompts lockfile.Kind = "mcp-prompt"

// inLockOf lists the servers that a result's lock, or one nested in it, declares.
func (s *servedLists) inLockOf(result *audit.Result) []*comparedList {
	return slices.DeleteFunc(s.all(), func(l *comparedList) bool {
		return !l.origin.inLock() || !slices.ContainsFunc(result.WithNested(), func(each *audit.Result) bool {
			return each.Project.LockPlace.Path == l.origin.result.Project.LockPlace.Path
		})
	})
}

// withDrift returns a copy of a result that has its running servers' drift in it too.
func (s *servedLists) withDrift(result *audit.Result) *audit.Result {
	merged := *result
	for _, l := range s.inLockOf(result) {
		drift := l.drift
		if folder := result.Project.FolderOf(l.origin.result.Project); folder != "." {
			drift = asset.AllFrom(folder, drift)
		}
		merged.Drift = compare.Sorted(merged.Drift, drift)
		merged.Findings = slices.Concat(merged.Findings, l.driftFindings()).BySeverity()
	}
	return &merged
}

// warnings name what could not be compared or remembered.
func (s *servedLists) warnings() (lines []string) {
	for _, l := range s.all() {
		if name := string(l.key().Kind) + " " + l.Server; l.err != nil {
			lines = append(lines, "what "+name+" says cannot be compared: "+l.err.Error()+"; approve it with "+l.approveCommand())
		} else if l.saveErr != nil {
			lines = append(lines, name+": "+l.saveErr.Error())
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, server := range slices.Sorted(maps.Keys(s.unanswered)) {
		lines = append(lines, "the tools of mcp "+server+" cannot be compared: "+s.unanswered[server].err.Error())
	}
	return slices.Compact(lines)
}

func (s *servedLists) noteFetch(server string, failure fetchFailure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure.err == nil {
		delete(s.unanswered, server)
	} else {
		s.unanswered[server] = failure
	}
}

func (s *servedLists) hide(servers []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden = servers
}

func (s *servedLists) isHidden(key lockfile.Key) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return key.Kind == lockfile.MCP && slices.Contains(s.hidden, key.ID)
}

// unlocked returns, by server, what this OpenCode was sent and a project's lock, or the user's, lacks. Locking only
// what a second copy of the server says could never approve a list that this copy changed while it ran.
func (s *servedLists) unlocked(host lockfile.Host, global bool) map[string][]mcp.Listing {
	lists := slices.DeleteFunc(s.all(), func(l *comparedList) bool {
		return l.origin.coverage == ignored || l.origin.coverage == atRunTime || l.origin.global() != global
	})
	lacking, seen := map[string]bool{}, map[string][]mcp.Listing{}
	for _, l := range lists {
		lacking[l.Server] = lacking[l.Server] || len(l.Entries) > 0 && (l.origin.coverage != captured || len(l.held) > 0)
	}
	for _, l := range lists {
		if lacking[l.Server] {
			seen[l.Server] = append(seen[l.Server], asListing(host, l.Part, l.Entries))
		}
	}
	return seen
}
