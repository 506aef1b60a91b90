package audit

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/mcp"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/secret"
)

// offerKey is what drift and selectors call a server's tool or prompt. Its instructions go by the server's own key.
func offerKey(server string, part lockfile.Part, name string) lockfile.Key {
	if part == lockfile.PartInstructions {
		return lockfile.Key{Kind: lockfile.MCP, ID: server}
	}
	return lockfile.Key{Kind: lockfile.MCPTool, ID: server + ":" + name}
}

// Owner is the asset that a lock holds the drift in: for a tool, its server.
func (d Drift) Owner() lockfile.Key {
	if d.Offer != nil {
		return lockfile.Key{Kind: lockfile.MCP, ID: d.Server}
	}
	return d.Key()
}

func sortDrift(drift []Drift) {
	slices.SortStableFunc(drift, func(a, b Drift) int {
		return cmp.Or(strings.Compare(a.Project, b.Project), a.Owner().Compare(b.Owner()), strings.Compare(string(a.Kind), string(b.Kind)))
	})
}

// OfferDrift is how what a server offers differs from the lock, less the tools that an `ignore` leaves out.
// The changes come from [lockfile.Capture.Compare].
func (r *Result) OfferDrift(a *Asset, changes []lockfile.OfferChange) (drift []Drift) {
	for _, change := range changes {
		if d := offerDrift(a, change); !r.ignoresOffer(d.Key()) {
			drift = append(drift, d)
		}
	}
	return drift
}

// AddDrift takes in drift that was found after the look, such as that of OfferDrift.
func (r *Result) AddDrift(drift ...Drift) {
	r.Drift = append(r.Drift, drift...)
	sortDrift(r.Drift)
}

func (r *Result) ignoresOffer(key lockfile.Key) bool {
	return slices.ContainsFunc(append([]settings.Filter{r.view.layer.Filter()}, r.view.narrow...), func(f settings.Filter) bool {
		return f.Ignore.Asset(key, nil)
	})
}

func offerDrift(a *Asset, change lockfile.OfferChange) Drift {
	key := offerKey(a.ID, change.Part, change.Name)
	d := Drift{Kind: key.Kind, ID: key.ID, Change: lockfile.Changed, Severity: scan.High, Server: a.ID, Offer: &change}
	d.Path, d.Line = a.Where()
	switch {
	case change.Locked == nil:
		d.Change = lockfile.Added
	case change.Served == nil:
		d.Change, d.Severity = lockfile.Removed, scan.Low
	default:
		d.Field = strings.Join(change.Locked.Differing(change.Served), ", ")
	}
	d.Detail, d.DetailChange = d.Field, d.Change
	switch change.Part {
	case lockfile.PartInstructions:
		d.Change, d.Field, d.Detail = lockfile.Changed, "instructions", "instructions"
	case lockfile.PartPrompt:
		d.Detail = strings.TrimSuffix("a prompt: "+d.Field, ": ")
		d.Field = "prompt"
	case lockfile.PartTool:
	}
	d.Message = strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", d.Kind, d.ID, d.Change, d.Detail), ": ")
	return d
}

// captureDrift compares two whole captures of a server. A nil old one offered nothing.
func captureDrift(old *lockfile.Capture, a *Asset) (drift []Drift) {
	switch {
	case old == a.Captured:
	case a.Captured == nil:
		d := newDrift(a, lockfile.Changed, "its captured tools are dropped")
		d.Field, d.DetailChange = "captured", lockfile.Removed
		drift = append(drift, d)
	default:
		for _, change := range old.Changes(a.Captured) {
			drift = append(drift, offerDrift(a, change))
		}
	}
	return drift
}

// Placeholders are those of a server's stored form. opened names folders that stand for the project
// beside those that declare the server: where OpenCode is open, if that is elsewhere.
func (r *Result) Placeholders(a *Asset, opened ...string) mcp.Placeholders {
	// A server inherits our environment too, where a short value is more likely a word than a secret.
	const shortestInherited = 12
	var secrets []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortestInherited && name != "PWD" && name != "OLDPWD" {
			secrets = append(secrets, slices.DeleteFunc(secret.List(name, value), func(s string) bool { return len(s) < shortestInherited })...)
		}
	}
	for _, start := range a.Item.Servers {
		secrets = slices.Concat(secrets, secret.ListArgs(start.Command), secret.List("", start.URL))
		for _, values := range []map[string]string{start.Environment, start.Headers} {
			for _, name := range slices.Sorted(maps.Keys(values)) {
				found := secret.List(name, values[name])
				if len(found) == 0 && secret.Name(name) && len(values[name]) >= shortestInherited {
					found = []string{values[name]} // a pass phrase, which a digest would have to keep
				}
				secrets = append(secrets, found...)
			}
		}
		opened = append(opened, start.Dir)
	}
	// A server inherits the two folders as the variables spell them, which may be through a link.
	home := r.Project.Tree.Home
	if given := r.Project.Tree.Env(homeVariable()); filepath.IsAbs(given) && tree.Resolved(given) == home {
		home = given
	}
	if given := os.Getenv("PWD"); filepath.IsAbs(given) && slices.Contains(opened, tree.Resolved(given)) {
		opened = append(opened, given)
	}
	return mcp.NewPlaceholders(r.Project.Tree.Root, home, secrets).WithProject(opened...).Against(a.Captured)
}

// warnOfCollisions names the tools that OpenCode would offer under one id, where one hides the other.
func (r *Result) warnOfCollisions() {
	holders := map[string]string{}
	for _, a := range r.Assets {
		for _, tool := range a.Captured.List(lockfile.PartTool) {
			id, name := mcp.ToolID(a.ID, tool.Name), offerKey(a.ID, lockfile.PartTool, tool.Name).ID
			if holder, taken := holders[id]; taken && holder != name {
				r.warn(a, "the tools %s and %s are both %s to OpenCode, so one hides the other", holder, name, id)
			}
			holders[id] = name
		}
	}
}

func (r *Result) warn(a *Asset, format string, args ...any) {
	path, line := a.Where()
	r.Warnings = append(r.Warnings, Warning{Path: path, Line: line, Message: fmt.Sprintf("%s %s: %s", a.Kind, a.ID, fmt.Sprintf(format, args...))})
}
