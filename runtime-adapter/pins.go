package adapter

import (
	"maps"
	"slices"

	"integrity/audit/store/pin"
	"integrity/hash"
	"integrity/lockfile"
)

// planKey tells one plan of `integrity run` from another.
type planKey struct {
	pins     hash.Digest
	fallback bool
}

// planPins has each server whose packages are pinned start through `integrity run`. Checks call it one at a time.
func (c *child) planPins(r *checkResult) {
	r.run = map[string][]string{}
	for key := range r.assets {
		e := r.server(key.ID)
		if key.Kind != lockfile.MCP || e == nil || e.Old == nil || len(e.Old.Pins) == 0 {
			continue
		}
		plan := planKey{(&lockfile.Asset{Pins: e.Old.Pins}).Digest(), !r.holding()}
		var err error
		if c.plans[plan] == nil {
			c.plans[plan], err = pin.Wrap(e.result.Project.Tree.Layout, e.Old.Pins, nil, plan.fallback)
		}
		if err == nil {
			r.run[key.ID] = c.plans[plan]
			continue
		}
		e.held = r.holding()
		effect := r.byMode("starts as declared", "is held back", "is held back")
		r.warnings = append(r.warnings, "mcp "+key.ID+" cannot start from its pinned packages, and "+effect+": "+err.Error())
	}
	slices.Sort(r.warnings)
}

// startWarnings name the pinned servers that did not start from verified bytes.
func (c *child) startWarnings(r *checkResult) (lines []string) {
	for _, server := range slices.Sorted(maps.Keys(r.run)) {
		if why := pin.WhyUnverified(r.run[server], c.started); why != "" {
			lines = append(lines, "mcp "+server+": "+why)
		}
	}
	return lines
}
