// Package relock works out the next lock from the last one, a snapshot and what the user approves. It does no I/O.
package relock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"integrity/audit/compare"
	"integrity/audit/settings"
	"integrity/audit/settings/rule"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Choice is what one `lock` approves.
type Choice struct {
	// Selectors pick assets or files. With none, everything is picked.
	Selectors settings.Selectors
	// Settings says that the project's settings are approved too.
	Settings bool
	// Declined are left as they were, whatever picks them.
	Declined map[lockfile.Key]bool
	// tools are the selectors, such as mcp-tool:docs:search, that pick single tools and prompts.
	// toolsOnly has the servers that are picked only for their sake.
	tools     settings.Selectors
	toolsOnly map[string]bool
}

// Picks reports whether an asset is approved whole.
func (c Choice) Picks(a *lockfile.Asset) bool {
	return !c.Declined[a.Key] && (len(c.Selectors) == 0 || c.Selectors.Asset(a.Key, a.Names))
}

// Touches reports whether any part of an asset is approved.
func (c Choice) Touches(a *lockfile.Asset) bool { return c.Picks(a) || c.picksFileOf(a) }

func (c Choice) picksFileOf(a *lockfile.Asset) bool {
	if a == nil || !c.Selectors.HasPaths() || c.Declined[a.Key] {
		return false
	}
	everything, picked := lockfile.Diff(nil, a), func(change lockfile.PathChange) bool { return c.Selectors.Path(change.Path) }
	return slices.ContainsFunc(a.Sources, c.Selectors.Path) ||
		slices.ContainsFunc(slices.Concat(everything.Files, everything.Packages), picked)
}

func matches(selector string, now compare.Comparison) bool {
	touches := Choice{Selectors: settings.Selectors{selector}}.Touches
	return slices.ContainsFunc(now.Baseline.All(), touches) || slices.ContainsFunc(now.Assets, func(a *snapshot.Asset) bool {
		return touches(a.Asset)
	})
}

// Resolve replaces each selector of tools by the servers that it may concern. It refuses a selector that
// picks nothing, which is most likely mistyped. asking says that the servers will be asked for their tools.
func (c Choice) Resolve(now compare.Comparison, asking bool) (Choice, error) {
	var others, servers settings.Selectors
	c.toolsOnly = map[string]bool{}
	for _, selector := range c.Selectors {
		pattern, isTool := strings.CutPrefix(selector, string(lockfile.MCPTool)+":")
		serverPattern, _, _ := strings.Cut(pattern, ":")
		concerned := slices.DeleteFunc(slices.Clone(now.Assets), func(a *snapshot.Asset) bool {
			return !a.Starts() || !strings.HasPrefix(pattern, a.ID+":") && (!isTool || !rule.Match(serverPattern, a.ID))
		})
		switch {
		case (len(concerned) == 0 || !isTool) && matches(selector, now):
			others = append(others, selector)
			continue
		case len(concerned) == 0:
			return c, fmt.Errorf("nothing matches %q; `integrity audit` lists the ids", selector)
		case !asking:
			return c, fmt.Errorf("%q selects a server's tools, which takes --live", selector)
		}
		for _, a := range concerned {
			if !compare.Startable(a, now.Drift) || a.Captured == nil {
				return c, fmt.Errorf("%q: its server has changed or was never captured, so select the whole of %s", selector, a.Key)
			}
			servers, c.toolsOnly[a.ID] = append(servers, a.Key.String()), true
		}
		c.tools = append(c.tools, selector)
	}
	maps.DeleteFunc(c.toolsOnly, func(id string, _ bool) bool { return others.Asset(lockfile.Key{Kind: lockfile.MCP, ID: id}, nil) })
	c.Selectors = append(others, servers...)
	return c, nil
}

// PicksEntry reports whether a tool, a prompt or the instructions of a picked server are approved.
func (c Choice) PicksEntry(key lockfile.Key) bool {
	for server := range c.toolsOnly {
		if key.ID == server || strings.HasPrefix(key.ID, server+":") {
			return key.Kind == lockfile.MCPTool && c.tools.Asset(key, nil)
		}
	}
	return true
}

// CheckTools refuses a selector that picks no tool of the servers, neither as they were locked nor as they answered.
func (c Choice) CheckTools(servers snapshot.Assets) error {
	var known []lockfile.Key
	for _, a := range servers {
		for _, part := range lockfile.Parts() {
			for _, d := range slices.Concat(a.Captured.List(part), cmp.Or(a.Old, a.Asset).Captured.List(part)) {
				known = append(known, compare.EntryKey(a.ID, part, d.Name))
			}
		}
	}
	for _, selector := range c.tools {
		if !slices.ContainsFunc(known, func(key lockfile.Key) bool { return settings.Selectors{selector}.Asset(key, nil) }) {
			return fmt.Errorf("nothing matches %q; `integrity check --live` names the tools that changed", selector)
		}
	}
	return nil
}
