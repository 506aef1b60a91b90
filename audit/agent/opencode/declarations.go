package opencode

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/lockfile"
)

// cosmetic keys change how OpenCode looks, and it rewrites some of them itself.
var cosmetic = []string{"$schema", "theme", "keybinds", "tui", "layout"}

// tuiKeys are the only keys of the terminal's own config that are not cosmetic.
var tuiKeys = []string{"plugin", "plugins", "plugin_enabled", "__proto__"}

// declarations cuts a config into the parts that belong to different items. A plugin entry comes with no id yet.
func declarations(config *asset.Config) []part {
	c := &cutter{config: config}
	c.root(nil, config.Doc.Root)
	return c.parts
}

type part struct {
	asset.Declaration
	key lockfile.Key
}

type cutter struct {
	config *asset.Config
	parts  []part
}

func (c *cutter) part(kind lockfile.Kind, id string, path []string, member jsonc.Member) {
	path = append(slices.Clip(path), member.Key)
	decl := asset.Declaration{Config: c.config, Path: path, Value: member.Value, Line: c.config.Doc.Line(member.Start)}
	c.parts = append(c.parts, part{decl, lockfile.Key{Kind: kind, ID: id}})
}

var inlineKinds = map[string]lockfile.Kind{
	"agent": lockfile.Agent, "agents": lockfile.Agent, "mode": lockfile.Agent, "command": lockfile.Command, "commands": lockfile.Command,
}

func (c *cutter) root(path []string, root *jsonc.Value) {
	// V1's plugins come first, wherever the keys stand.
	for _, key := range []string{"plugin", "plugins"} {
		for _, entry := range root.Get(key).List() {
			c.part(lockfile.Plugin, "", path, jsonc.Member{Key: key, Start: entry.Start, Value: entry})
		}
	}
	for _, member := range root.Entries() {
		key, value, below := member.Key, member.Value, append(slices.Clip(path), member.Key)
		switch kind, inline := inlineKinds[key]; {
		case key == "tui" && c.config.Terminal && len(path) == 0:
			c.root(below, value) // V1 lifts these keys to the top
		case slices.Contains(cosmetic, key) || c.config.Terminal && !slices.Contains(tuiKeys, key):
		case (key == "plugin" || key == "plugins") && value.Is(jsonc.Array):
		case key == "__proto__" && len(value.Entries()) > 0:
			// V2 inherits keys from it. Its contents are locked where they take effect, and it as a whole.
			c.part(lockfile.Config, key, path, member)
			c.root(below, value)
		case key == "mcp" && value.Is(jsonc.Object):
			c.servers(below, value)
		case inline && value.Is(jsonc.Object):
			for _, entry := range value.Members {
				c.part(kind, entry.Key, below, entry)
			}
		default:
			c.part(lockfile.Config, key, path, member)
		}
	}
}

func (c *cutter) servers(path []string, mcp *jsonc.Value) {
	for _, member := range mcp.Members {
		isServer := member.Value.Inherited("type").Is(jsonc.String) // V1 lets one be named "servers" or "timeout"
		isTable := member.Key == "servers" && member.Value.Is(jsonc.Object)
		if member.Key == "timeout" && !isServer {
			c.part(lockfile.Config, "mcp", path, member)
		} else if isServer || !isTable {
			c.part(lockfile.MCP, member.Key, path, member)
		}
		if !isTable {
			continue
		}
		for _, server := range member.Value.Members {
			if !isServer || server.Value.Inherited("type") != nil {
				c.part(lockfile.MCP, server.Key, append(slices.Clip(path), member.Key), server)
			}
		}
	}
}
