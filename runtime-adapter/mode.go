package adapter

import (
	"path/filepath"
	"slices"

	"integrity/audit/inspect"
	"integrity/audit/settings"
	"integrity/lockfile"
)

// What each mode holds back. docs/adapter.md has it as a table.

func (r *checkResult) enforces() bool { return r.settings.Mode == settings.Enforce }

// holding reports whether the mode holds anything back.
func (r *checkResult) holding() bool { return r.settings.Mode != settings.Warn }

func (r *checkResult) gated() bool { return r.settings.Gated() }

// holdsChange decides on an asset that differs from its lock, given the findings that came with the change.
// Protect lets through a text in which the scanner sees nothing, since people edit those all day.
func (r *checkResult) holdsChange(kind lockfile.Kind, findings inspect.Findings) bool {
	isText := slices.Contains([]lockfile.Kind{lockfile.Skill, lockfile.Agent, lockfile.Command, lockfile.Instruction, lockfile.File}, kind)
	return r.enforces() || r.holding() && (!isText || findings.Alarming())
}

// holds reports whether any asset of that name is held back. When nothing could be checked, protect holds back only the servers.
func (r *checkResult) holds(kind lockfile.Kind, name string) bool {
	return r.failed && (r.enforces() || r.holding() && kind == lockfile.MCP) ||
		slices.ContainsFunc(r.find(kind, name), func(e *assetState) bool { return e.held })
}

// held lists, by kind, the names that are kept from OpenCode. A skill is also named by its path or a folder above it.
func (r *checkResult) held() map[lockfile.Kind][]string {
	held := map[lockfile.Kind][]string{}
	for key, entries := range r.assets {
		switch key.Kind {
		case lockfile.MCP, lockfile.Skill, lockfile.Agent, lockfile.Command, lockfile.Tool, lockfile.Instruction:
			if slices.ContainsFunc(entries, func(e *assetState) bool { return e.held }) {
				held[key.Kind] = append(held[key.Kind], key.ID)
			}
		default:
		}
	}
	if r.enforces() && r.unlocked[lockfile.Skill] {
		held[lockfile.Skill] = append(held[lockfile.Skill], filepath.Join(r.dirs.Cache, "skills"))
	}
	for _, names := range held {
		slices.Sort(names)
	}
	return held
}
