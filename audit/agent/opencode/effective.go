package opencode

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/mcp"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// effectiveServers lists how the two hosts would run an MCP item, opened in each folder that declares it.
// It is empty for a server that is switched off, or that both would drop.
func effectiveServers(item *asset.Item) (servers []asset.Server) {
	var folders []string
	byFolder := map[string][]int{}
	for i, decl := range item.Declarations {
		folder := decl.Config.Folder.Path
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder] = append(byFolder[folder], i)
	}
	for _, folder := range folders {
		var applying []int
		for dir, below := folder, ""; dir != below; dir, below = filepath.Dir(dir), dir {
			applying = append(applying, byFolder[dir]...)
		}
		var declarations []asset.Declaration
		for _, i := range slices.Sorted(slices.Values(applying)) {
			declarations = append(declarations, item.Declarations[i])
		}
		for _, host := range []lockfile.Host{lockfile.HostV1, lockfile.HostV2} {
			server, ok := serverFrom(effectiveEntry(declarations, host), folder)
			if !ok {
				continue
			}
			if last := len(servers) - 1; last >= 0 && reflect.DeepEqual(servers[last].Server, server) {
				servers[last].Hosts = append(servers[last].Hosts, host)
			} else {
				servers = append(servers, asset.Server{Server: server, Hosts: []lockfile.Host{host}})
			}
		}
	}
	return servers
}

// entry is a server's declaration in V1's spelling, with its references replaced.
type entry = map[string]any

// effectiveEntry combines the declarations that apply in a folder: V1 merges them, and V2 takes the last that is whole.
func effectiveEntry(declarations []asset.Declaration, host lockfile.Host) entry {
	declarations = slices.DeleteFunc(slices.Clone(declarations), func(decl asset.Declaration) bool { return decl.Path[0] != "mcp" })
	slices.SortStableFunc(declarations, func(a, b asset.Declaration) int { return slices.Compare(loadRank(a, host), loadRank(b, host)) })
	effective := entry{}
	for i, decl := range declarations {
		next := entryOf(decl, host)
		_, whole := serverFrom(merged(next, entry{"enabled": true}), "")
		switch {
		case host == lockfile.HostV2 && whole:
			effective = next
		case host == lockfile.HostV2:
		case i+1 < len(declarations) && declarations[i+1].Config == decl.Config: // the other spelling of one file wins whole
		case whole:
			effective = merged(effective, next)
		case next["enabled"] != nil:
			effective["enabled"] = next["enabled"]
		}
	}
	return effective
}

// loadRank orders declarations as a host loads them, the winner last.
func loadRank(decl asset.Declaration, host lockfile.Host) []int {
	config, rank := decl.Config, map[bool]int{false: 0, true: 1}
	inProject, inDotFolder := !tree.IsAnchored(config.Name), config.Dir.Path != config.Folder.Path
	depth := len(config.Folder.Path)
	if host == lockfile.HostV1 && inDotFolder {
		depth = -depth
	}
	if !inProject {
		return []int{0}
	}
	ownSpelling := isV2Spelling(decl) == (host == lockfile.HostV2)
	return []int{1, rank[inDotFolder], depth, rank[filepath.Ext(config.Path) == ".jsonc"], rank[ownSpelling]}
}

func isV2Spelling(decl asset.Declaration) bool { return len(decl.Path) > 2 }

func entryOf(decl asset.Declaration, host lockfile.Host) entry {
	member := decl.Value.Get
	if host == lockfile.HostV2 {
		member = func(keys ...string) *jsonc.Value { return decl.Value.Inherited(keys[0]) }
	}
	e := entry{}
	for _, key := range strings.Fields("type command cwd environment url headers timeout codemode protocol enabled disabled") {
		if value := member(key); value != nil {
			e[key] = expanded(decl.Config, value)
		}
	}
	if common := decl.Config.Doc.Root.Get("mcp", "timeout"); e["timeout"] == nil && common != nil && common.Inherited("type") == nil {
		e["timeout"] = expanded(decl.Config, common)
	}
	// Each spelling has its own switch. V1 obeys the other's too, and V2 does not.
	switch {
	case host == lockfile.HostV1:
	case isV2Spelling(decl):
		delete(e, "enabled")
	default:
		delete(e, "disabled")
	}
	if off, ok := e["disabled"].(bool); ok && e["enabled"] != false {
		e["enabled"] = !off
	}
	if !isV2Spelling(decl) {
		delete(e, "protocol")
	}
	return e
}

// expanded is a value as encoding/json would give it, had the references been replaced first.
func expanded(config *asset.Config, value *jsonc.Value) any {
	switch value.Kind {
	case jsonc.String:
		return config.Expand(value.Text)
	case jsonc.Array:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			items[i] = expanded(config, item)
		}
		return items
	case jsonc.Object:
		object := entry{}
		for _, member := range value.Members {
			object[config.Expand(member.Key)] = expanded(config, member.Value)
		}
		return object
	default:
		var scalar any
		_ = json.Unmarshal([]byte(config.Expand(value.Text)), &scalar) // a bare reference to an unset variable gives nothing
		return scalar
	}
}

// merged lays over on base as V1 does: objects by member, and everything else whole.
func merged(base, over entry) entry {
	result := entry{}
	for _, layer := range []entry{base, over} {
		for key, value := range layer {
			below, _ := result[key].(entry)
			if object, ok := value.(entry); ok {
				value = merged(below, object)
			}
			result[key] = value
		}
	}
	return result
}

// serverFrom reports false for an entry that is off or not valid.
func serverFrom(e entry, dir string) (mcp.Server, bool) {
	var fields struct {
		Type, Cwd, URL, Protocol string
		Command                  []string
		Environment, Headers     map[string]string
		Enabled, CodeMode        *bool
	}
	if text, err := json.Marshal(e); err != nil || json.Unmarshal(text, &fields) != nil || fields.Enabled != nil && !*fields.Enabled {
		return mcp.Server{}, false
	}
	server := mcp.Server{Dir: dir, Timeout: timeoutOf(e["timeout"]), Protocol: fields.Protocol}
	if fields.Type == "local" {
		server.Command, server.Cwd, server.Environment = fields.Command, fields.Cwd, fields.Environment
		return server, len(server.Command) > 0
	}
	server.URL, server.Headers, server.NoCodeMode = fields.URL, fields.Headers, fields.CodeMode != nil && !*fields.CodeMode
	return server, fields.Type == "remote" && e["url"] != nil
}

// timeoutOf reads milliseconds, or V2's object, of which the longer of the two that concern us counts.
func timeoutOf(value any) time.Duration {
	if object, ok := value.(entry); ok {
		startup, catalog := timeoutOf(object["startup"]), timeoutOf(object["catalog"])
		return max(cmp.Or(startup, mcp.DefaultTimeout), cmp.Or(catalog, mcp.DefaultTimeout))
	}
	milliseconds, _ := value.(float64)
	return time.Duration(min(milliseconds, float64(24*time.Hour/time.Millisecond))) * time.Millisecond
}
