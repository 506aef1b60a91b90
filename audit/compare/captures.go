package compare

import (
	"strings"

	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
	"integrity/scan"
)

// EntryKey is what drift and selectors call a server's tool or prompt. Its instructions go by the server's own key.
func EntryKey(server string, part lockfile.Part, name string) lockfile.Key {
	if part == lockfile.PartInstructions {
		return lockfile.Key{Kind: lockfile.MCP, ID: server}
	}
	return lockfile.Key{Kind: lockfile.MCPTool, ID: server + ":" + name}
}

// Captures compares two whole captures of a server. A nil old one listed nothing.
func Captures(old *lockfile.Capture, a *snapshot.Asset) (drift []Drift) {
	switch {
	case old == a.Captured:
	case a.Captured == nil:
		d := New(a, lockfile.Changed, "its captured tools are dropped")
		d.Field, d.DetailChange = "captured", lockfile.Removed
		drift = append(drift, d)
	default:
		for _, change := range old.Changes(a.Captured) {
			drift = append(drift, entryDrift(a, change))
		}
	}
	return drift
}

func entryDrift(a *snapshot.Asset, change lockfile.ListingChange) Drift {
	key := EntryKey(a.ID, change.Part, change.Name)
	d := Drift{Kind: key.Kind, ID: key.ID, Change: lockfile.Changed, Severity: scan.High, Server: a.ID, Listed: &change}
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
	d.extend("", d.Detail)
	return d
}

// Entries turns the changes in a server's lists into drift, less the tools that a scope leaves out.
func Entries(a *snapshot.Asset, changes []lockfile.ListingChange, scope settings.Scope) (drift []Drift) {
	for _, change := range changes {
		if d := entryDrift(a, change); !scope.Ignores(d.Key()) {
			drift = append(drift, d)
		}
	}
	return drift
}
