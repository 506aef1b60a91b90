package review

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/lockfile"
)

// Only returns the drift that some selectors pick, of a file selector only those files. With no selector, that is all of it.
func (h *History) Only(drift []compare.Drift) (picked []compare.Drift) {
	if h == nil || len(h.Selectors) == 0 {
		return drift
	}
	for _, d := range drift {
		if !h.picks(d) {
			d.Paths = slices.DeleteFunc(slices.Clone(d.Paths), func(c lockfile.PathChange) bool { return !h.Selectors.Path(c.Path) })
			d.Files = slices.DeleteFunc(slices.Clone(d.Files), func(name string) bool { return !h.Selectors.Path(name) })
		}
		if h.picks(d) || len(d.Paths) > 0 || h.Selectors.HasPaths() && len(h.Packages(d)) > 0 || d.Field != "" && h.Selectors.Path(d.Path) {
			picked = append(picked, d)
		}
	}
	return picked
}

// OnlyFindings is Only for findings.
func (h *History) OnlyFindings(findings inspect.Findings) inspect.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f inspect.Finding) bool {
		server, _, _ := strings.Cut(f.ID, ":")
		return h != nil && len(h.Selectors) > 0 && !h.Selectors.Path(f.Path) && !h.picks(compare.Drift{Kind: f.Kind, ID: f.ID}) &&
			(f.Kind != lockfile.MCPTool || !h.picks(compare.Drift{Kind: lockfile.MCP, ID: server}))
	})
}

// picks reports whether a selector names the asset of a drift, or the server of a tool.
func (h *History) picks(d compare.Drift) bool {
	own, d, _ := h.within(d, "")
	names := cmp.Or(own.Baseline.Find(d.Owner()), &lockfile.Asset{}).Names
	if now := own.Assets.Find(d.Owner()); now != nil {
		names = slices.Concat(names, now.Names)
	}
	return h.Selectors.Asset(d.Owner(), names) || h.Selectors.Asset(d.Key(), nil)
}
