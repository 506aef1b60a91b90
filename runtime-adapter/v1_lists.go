package adapter

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"integrity/audit/asset"
	"integrity/audit/mcp"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

// V1 shows plugins no server's lists. A local server's come from its relay, and a remote one's from our own client.

func (c *child) answerRelay(list relay.List) relay.Verdict {
	r := c.latest.Load()
	if r == nil {
		r = c.checkOrFailed()
	} else if list.Part == "" {
		r = c.recheck(lockfile.MCP, list.Server)
	}
	if list.Part == "" || c.latest.Load() == nil {
		return list.HeldIf(r.enforces() && r.drifted(lockfile.MCP, list.Server))
	}
	if held := c.record(list).held; r.enforces() {
		return relay.Verdict{Held: held}
	}
	return relay.Verdict{}
}

type remoteRequest struct {
	Servers []string `json:"servers"`
}

// remote fetches the lists of remote servers.
func (v *v1) remote(ctx context.Context, request remoteRequest) struct{} {
	r := v.latest.Load()
	var asking sync.WaitGroup
	for _, server := range request.Servers {
		v.publishing.Lock()
		v.listed[server] = true
		v.publishing.Unlock()
		if e := r.server(server); e != nil && e.Captured != nil && !r.drifted(lockfile.MCP, server) {
			asking.Go(func() { v.fetchRemote(ctx, server, slices.Clone(e.Item.Servers)) })
		}
	}
	asking.Wait()
	return struct{}{}
}

func (v *v1) fetchRemote(ctx context.Context, server string, starts []asset.Server) {
	starts = slices.DeleteFunc(starts, func(s asset.Server) bool { return s.URL == "" || !slices.Contains(s.Hosts, v.host) })
	if len(starts) == 0 {
		return
	}
	// Of the declarations in the folders around the opened one, the innermost counts.
	reach := func(s asset.Server) int {
		if tree.Within(v.directory, s.Dir) {
			return len(s.Dir)
		}
		return 0
	}
	nearest := slices.MaxFunc(starts, func(a, b asset.Server) int { return reach(a) - reach(b) })
	listing, err := mcp.Ask(ctx, nearest.Server, v.host)

	v.publishing.Lock()
	defer v.publishing.Unlock()
	defer v.publish()
	v.lists.noteFetch(server, err)
	if err != nil {
		return
	}
	instructions, _ := json.Marshal(listing.Instructions) // a string always does
	for part, entries := range map[lockfile.Part][]json.RawMessage{
		lockfile.PartTool: listing.Tools, lockfile.PartPrompt: listing.Prompts, lockfile.PartInstructions: {instructions},
	} {
		v.lists.store(v.lists.compare(v.latest.Load(), v.host, relay.List{Server: server, Part: part, Entries: entries, Complete: true}))
	}
}
