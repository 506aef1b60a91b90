package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"integrity/audit/approval"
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
		return list.HeldIf(r.holds(lockfile.MCP, list.Server))
	}
	if held := c.record(list).held; r.holding() {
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
		if o := v.originOf(r, lockfile.Key{Kind: lockfile.MCP, ID: server}); o.coverage != ignored && !r.holds(lockfile.MCP, server) {
			asking.Go(func() { v.fetchRemote(ctx, o) })
		}
	}
	asking.Wait()
	return struct{}{}
}

func (v *v1) fetchRemote(ctx context.Context, o *origin) {
	starts := slices.DeleteFunc(slices.Clone(o.asset.Item.Servers), func(s asset.Server) bool {
		return s.URL == "" || !slices.Contains(s.Hosts, v.host)
	})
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
	noPrompts := errors.Is(err, mcp.ErrPrompts) && errors.Is(err, mcp.ErrRefused) // V1 then goes on with the tools
	if noPrompts {
		err = nil
	}

	v.publishing.Lock()
	defer v.publishing.Unlock()
	defer v.publish()
	sighting, _ := approval.SightingsOf(o.result.Project.Tree).Find(o.Subject) // the comparison reports an error
	v.lists.noteFetch(o.Name, fetchFailure{err, o.coverage == captured || sighting != nil})
	if err != nil {
		return
	}
	instructions, _ := json.Marshal(listing.Instructions) // a string always does
	for part, entries := range map[lockfile.Part][]json.RawMessage{
		lockfile.PartTool: listing.Tools, lockfile.PartPrompt: listing.Prompts, lockfile.PartInstructions: {instructions},
	} {
		list := relay.List{Server: o.Name, Part: part, Entries: entries, Complete: part != lockfile.PartPrompt || !noPrompts}
		v.store(v.latest.Load(), servedList{List: list})
	}
}
