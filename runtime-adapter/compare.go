package adapter

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"integrity/audit/approval"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/live"
	"integrity/audit/settings"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

// servedList is a list that OpenCode was given: one of a server's three or, with a skill, that skill's text as its one entry.
type servedList struct {
	relay.List
	skill skillFile
}

func (l servedList) key() lockfile.Key {
	if l.skill.path != "" {
		return lockfile.Key{Kind: lockfile.Skill, ID: l.Server}
	}
	return lockfile.Key{Kind: lockfile.MCP, ID: l.Server}
}

// comparedList is a list and how it differs from the lock, or from what was first seen.
type comparedList struct {
	servedList
	origin *origin
	// served is the list in the form that a lock stores.
	served *lockfile.Capture
	// names has the name of each entry, and held the positions of those that are kept from the model outside warn.
	names []string
	held  []int
	drift []compare.Drift
	// findings are those that came with the drift, by the name of the entry.
	findings map[string]inspect.Findings
	// err is why it could not be compared.
	err error

	// sighting is what is remembered of its subject, if no lock has the list. It is unsaved if this comparison added to it.
	sighting  *approval.Sighting
	unsaved   bool
	saveErr   error
	firstSeen time.Time
}

// compare has no effect: see record.
func (c *child) compare(r *checkResult, list servedList) *comparedList {
	l := &comparedList{servedList: list, origin: c.originOf(r, list.key()), names: make([]string, len(list.Entries))}
	l.firstSeen = c.lists.firstSeen(list)
	for i, raw := range list.Entries {
		var members map[string]json.RawMessage // not a struct, which would ignore case
		if json.Unmarshal(raw, &members) == nil {
			_ = json.Unmarshal(members["name"], &l.names[i]) // without one, OpenCode drops it
		}
	}
	all := r.holds(l.key().Kind, l.Server) && l.skill.path == "" || c.lists.isHidden(l.key())
	passes := func(int) bool { return !all }
	if !all && l.origin.coverage != ignored {
		if passes, l.err = c.compareEntries(r, l); l.err != nil {
			passes = func(int) bool { return false }
		}
	}
	for i := range list.Entries {
		if !passes(i) {
			l.held = append(l.held, i)
		}
	}
	return l
}

func (c *child) originOf(r *checkResult, key lockfile.Key) *origin {
	if key.Kind == lockfile.Skill {
		return r.runTimeOrigin(&asset.Item{Key: key})
	}
	o := r.serverOrigin(key.ID, c.lists.declaration(key.ID))
	o.plugins, _ = r.plugins()
	// A server outlasts its declaration: in V2 by a moment, and in V1 until it reloads. That does not make it a plugin's, to be seen anew.
	if was := c.lists.originOf(key); o.coverage == atRunTime && was != nil && was.coverage != ignored && was.coverage != atRunTime &&
		was.plugins == o.plugins {
		return was
	}
	return o
}

func (c *child) compareEntries(r *checkResult, l *comparedList) (passes func(i int) bool, err error) {
	o := l.origin
	placeholders := live.Placeholders(o.result.Project.Tree, o.asset, r.directory, r.root)
	captures := make([]*lockfile.Capture, len(l.Entries))
	for i := range l.Entries {
		if captures[i], _, err = placeholders.Store(asListing(c.host, l.Part, l.Entries[i:i+1])); err != nil {
			return nil, err
		}
	}
	l.served = lockfile.Union(captures...)
	var changes []lockfile.ListingChange
	if o.coverage == captured {
		changes = o.asset.Captured.Compare(l.served, c.host, l.Part)
	} else if changes, err = c.againstSighting(l, l.served); err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	for _, drift := range compare.Entries(o.asset, changes, o.result.Scope) {
		if drift.Listed.Served != nil || l.Complete {
			changed[drift.Listed.Name], l.drift = true, append(l.drift, drift)
		}
	}
	if len(l.drift) > 0 {
		l.findings = l.newFindings(changed)
	}
	if l.skill.path != "" && len(l.drift) > 0 {
		l.drift[0].Kind, l.drift[0].Change, l.drift[0].Path = lockfile.Skill, l.drift[0].DetailChange, l.skill.path
		changed[""] = r.settings.Mode == settings.Enforce || l.findings[""].Alarming()
	}
	return func(i int) bool {
		stored := captures[i].List(l.Part) // empty for a descriptor that is not valid
		return len(stored) == 1 && !changed[stored[0].Name]
	}, nil
}

// newFindings are those of some entries that neither a lock accepts nor their remembered wording had.
func (l *comparedList) newFindings(entries map[string]bool) map[string]inspect.Findings {
	findings, before := l.scan(l.served), map[string]inspect.Findings{}
	if l.sighting != nil {
		before = l.scan(l.sighting.Listed)
	}
	for name := range findings {
		findings[name] = slices.DeleteFunc(findings[name].Unaccepted(), func(f inspect.Finding) bool {
			return !entries[name] || slices.ContainsFunc(before[name], func(old inspect.Finding) bool {
				return old.Rule == f.Rule && old.Fingerprint == f.Fingerprint
			})
		})
	}
	return findings
}

// scan returns the findings in this list's part of a capture, by the name of the entry.
func (l *comparedList) scan(listed *lockfile.Capture) map[string]inspect.Findings {
	findings, server := map[string]inspect.Findings{}, l.origin.asset
	if l.Part == lockfile.PartTool { // together, since one tool may name or hide another
		for _, f := range inspect.Listed(server, &lockfile.Capture{Tools: listed.List(l.Part)}) {
			name := f.ID[min(len(f.ID), len(server.ID)+1):]
			findings[name] = append(findings[name], f)
		}
		return findings
	}
	for _, d := range listed.List(l.Part) {
		switch one := []lockfile.Descriptor{d}; {
		case l.skill.path != "":
			findings[d.Name] = append(findings[d.Name], inspect.SkillText(l.Server, l.skill.path, d.Description)...)
		case l.Part == lockfile.PartPrompt:
			findings[d.Name] = append(findings[d.Name], inspect.Listed(server, &lockfile.Capture{Prompts: one})...)
		default:
			findings[d.Name] = append(findings[d.Name], inspect.Listed(server, &lockfile.Capture{Instructions: one})...)
		}
	}
	return findings
}

// approveCommand is what the user types to approve the list as it is.
func (l *comparedList) approveCommand() string {
	return approveCommand(l.origin.global(), l.origin.folder)
}

// driftFindings lists the findings that came with the drift, the most severe first.
func (l *comparedList) driftFindings() inspect.Findings { return flattened(l.findings) }

func flattened(byEntry map[string]inspect.Findings) (all inspect.Findings) {
	for _, name := range slices.Sorted(maps.Keys(byEntry)) {
		all = append(all, byEntry[name]...)
	}
	return all.BySeverity()
}
