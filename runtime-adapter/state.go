package adapter

import (
	"context"
	"fmt"
	"slices"

	"integrity/audit/report"
	"integrity/lockfile"
)

// state is what the plugin needs at hand, because OpenCode's transforms cannot wait for an answer.
type state struct {
	Mode string `json:"mode"`
	// Gated says that any of the gate is on, and Allowlist that it has rules to apply.
	Gated     bool `json:"gated"`
	Allowlist bool `json:"allowlist,omitempty"`
	// All holds back everything that is not built in, and AllServers every server.
	All        bool                       `json:"all"`
	AllServers bool                       `json:"allServers,omitempty"`
	Held       map[lockfile.Kind][]string `json:"held"`
	// Run is, by server, the words to put before its command so that it starts from its pinned packages.
	Run map[string][]string `json:"run,omitempty"`
	// Reload says that only a new V1 instance brings back what was held, or applies a changed allowlist.
	Reload bool `json:"reload,omitempty"`
	// Notice is lines for the user; the plugin shows each once in a conversation, and Advice after them. News is shown once in all.
	Notice []string `json:"notice,omitempty"`
	Advice string   `json:"advice,omitempty"`
	News   []string `json:"news,omitempty"`
	// Note and Rules, the approved text of instruction files that are gone, are for the model.
	Note  string `json:"note,omitempty"`
	Rules string `json:"rules,omitempty"`
}

func (c *child) state(r *checkResult) *state {
	s := &state{Mode: r.settings.Mode, All: r.failed && r.enforces(), AllServers: r.failed && r.holding(), Held: r.held(), Run: r.run}
	s.Gated, s.Allowlist = r.gated(), r.settings.Allowlist || len(r.settings.Deny) > 0
	if r.holding() {
		c.lists.addHeld(s.Held)
	}
	// A server often lists some of its tools late, and one that is gone can do no harm.
	changes := slices.DeleteFunc(c.changes(r), func(c change) bool { return c.Kind == lockfile.MCPTool && c.Change == lockfile.Removed })
	s.Notice, s.Advice, s.News, s.Note, s.Rules = r.notice(changes), r.advice(changes), c.lists.news(), r.note(changes), r.removedRules()
	for _, warning := range slices.Concat(r.warnings, c.startWarnings(r), c.lists.warnings()) {
		s.Notice = append(s.Notice, "integrity: "+report.Safe(warning))
	}
	s.Notice = append(s.Notice, c.gateNotice(r)...)
	c.version.amend(r, s)
	return s
}

type textReply struct {
	Text string `json:"text"`
}

// status answers the integrity_status tool.
func (c *child) status(context.Context, struct{}) textReply {
	r := c.latest.Load()
	text := r.note(c.changes(r))
	switch {
	case text != "":
	case !r.results[0].Locked:
		text = "integrity: This project has no lock, so nothing is checked."
	default:
		text = fmt.Sprintf("integrity: Everything that was compared matches the lock; %d could not be compared.", len(r.results[0].Unverified))
	}
	return textReply{text + " The mode is " + r.settings.Mode + "."}
}
