package adapter

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"integrity/audit/asset"
	"integrity/audit/mcp"
	"integrity/lockfile"
)

// A server's lists reach the child in three ways: from a V1 relay, from V2's tool transform, and from our own client.

// rule answers a V1 relay.
func (c *child) rule(shown showing) ruling {
	v := c.view.Load()
	if v == nil {
		v = c.checkOrBlind()
	} else if shown.Part == "" {
		v = c.fresh(lockfile.MCP, shown.Server)
	}
	if shown.Part == "" || c.view.Load() == nil {
		return shown.refusedIf(v.enforces() && v.drifted(lockfile.MCP, shown.Server))
	}
	if held := c.record(shown).held; v.enforces() {
		return ruling{Held: held}
	}
	return ruling{}
}

type toolsRequest struct {
	Tools []struct {
		// Servers are those whose names give the tool's namespace. There is one, unless two differ only in punctuation.
		Servers    []string        `json:"servers"`
		Descriptor json.RawMessage `json:"descriptor"`
	} `json:"tools"`
}

type toolsReply struct {
	Allowed []bool `json:"allowed"`
}

// tools judges all the MCP tools that V2 has now.
func (c *child) tools(_ context.Context, request toolsRequest) toolsReply {
	c.recording.Lock()
	defer c.recording.Unlock()
	v, lists, positions := c.view.Load(), map[string][]json.RawMessage{}, map[string][]int{}
	for _, j := range c.offers.all() {
		lists[j.Server] = nil // it may have stopped
	}
	reply := toolsReply{Allowed: make([]bool, len(request.Tools))}
	for i, tool := range request.Tools {
		server := c.likeliest(v, tool.Servers, tool.Descriptor)
		lists[server], positions[server], reply.Allowed[i] = append(lists[server], tool.Descriptor), append(positions[server], i), true
	}
	var verdicts []*judged
	for server, entries := range lists {
		j := c.offers.judge(v, c.host, showing{Server: server, Part: lockfile.PartTool, Entries: entries, Complete: len(entries) > 0})
		for _, i := range j.held {
			reply.Allowed[positions[server][i]] = false
		}
		verdicts = append(verdicts, j)
	}
	c.offers.keep(verdicts...)
	c.publish()
	return reply
}

// likeliest picks a tool's server: one whose lock has the tool, else any that was captured, so that the doubt lets nothing through.
func (c *child) likeliest(v *view, servers []string, descriptor json.RawMessage) (likeliest string) {
	for i, server := range servers {
		captured := len(servers) > 1 && v.server(server) != nil && v.server(server).Captured != nil
		if captured && len(c.offers.judge(v, c.host, showing{Server: server, Part: lockfile.PartTool, Entries: []json.RawMessage{descriptor}}).held) == 0 {
			return server
		}
		if captured || i == 0 {
			likeliest = server
		}
	}
	return likeliest
}

type remoteRequest struct {
	Servers []string `json:"servers"`
}

// remote asks remote servers what they offer V1, which has no place for a relay in front of them.
func (c *child) remote(ctx context.Context, request remoteRequest) struct{} {
	v := c.view.Load()
	var asking sync.WaitGroup
	for _, server := range request.Servers {
		if e := v.server(server); e != nil && e.Captured != nil && !v.drifted(lockfile.MCP, server) {
			asking.Go(func() { c.askRemote(ctx, server, e.Item.Servers) })
		}
	}
	asking.Wait()
	return struct{}{}
}

func (c *child) askRemote(ctx context.Context, server string, starts []asset.Server) {
	starts = slices.DeleteFunc(starts, func(s asset.Server) bool { return s.URL == "" || !slices.Contains(s.Hosts, c.host) })
	if len(starts) == 0 {
		return
	}
	// Of the declarations in the folders around the opened one, the innermost counts.
	reach := func(s asset.Server) int {
		if within(c.directory, s.Dir) {
			return len(s.Dir)
		}
		return 0
	}
	nearest := slices.MaxFunc(starts, func(a, b asset.Server) int { return reach(a) - reach(b) })
	offer, err := mcp.Ask(ctx, nearest.Server, c.host)

	c.recording.Lock()
	defer c.recording.Unlock()
	defer c.publish()
	c.offers.noteAsked(server, err)
	if err != nil {
		return
	}
	instructions, _ := json.Marshal(offer.Instructions) // a string always does
	for part, entries := range map[lockfile.Part][]json.RawMessage{
		lockfile.PartTool: offer.Tools, lockfile.PartPrompt: offer.Prompts, lockfile.PartInstructions: {instructions},
	} {
		c.offers.keep(c.offers.judge(c.view.Load(), c.host, showing{Server: server, Part: part, Entries: entries, Complete: true}))
	}
}
