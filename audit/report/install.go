package report

import (
	"cmp"
	"strings"

	"integrity/audit/compare"
	"integrity/audit/install"
)

// Install prints what was put into the caches and what that replaced, then what is left to review.
func (p Printer) Install(done []install.Installed) {
	if len(done) == 0 {
		p.line("%s there is no package plugin to install", p.paint(green, "✓"))
		return
	}
	var rows [][]cell
	var replaced bool
	var unlocked []install.Installed
	for _, one := range done {
		var caches []string
		for _, filled := range one.Caches {
			text := "into " + strings.ToUpper(string(filled.Host)) + "'s cache"
			if filled.Replaced && filled.Was == one.Version {
				text += ", replacing other bytes"
			} else if filled.Replaced {
				text += ", replacing " + cmp.Or(filled.Was, "a broken copy")
			}
			caches, replaced = append(caches, text), replaced || filled.Replaced
		}
		if len(caches) > 0 {
			rows = append(rows, []cell{{"installed", green}, {label(one.Kind, one.ID), plain},
				{Safe(one.Version), plain}, {Safe(strings.Join(caches, "; ")), dim}})
		}
		if !one.Locked {
			unlocked = append(unlocked, one)
		}
	}
	p.table(rows)
	if replaced {
		p.line("  %s", p.paint(dim, "the cache is shared: other projects that name the same spec get these bytes too"))
	}
	if len(rows) > 0 {
		p.line("")
	}
	if n := len(done) - len(unlocked); n > 0 {
		p.line("%s %s in OpenCode's caches %s the lock", p.paint(green, "✓"), count(n, "plugin"), verb(n, "matches", "match"))
	}
	p.toReview(unlocked)
}

func (p Printer) toReview(unlocked []install.Installed) {
	var drift []compare.Drift
	for _, one := range unlocked {
		name := Safe(strings.TrimSpace(one.ID + " " + one.Version))
		if len(one.Unhashed) > 0 {
			p.line("%s %s has %s for this platform that the lock holds by npm's checksum alone",
				p.paint(yellow, "!"), name, count(len(one.Unhashed), "package"))
		} else {
			p.line("%s %s is not locked as it stands in the cache; OpenCode would run it", p.paint(yellow, "!"), name)
		}
		drift = append(drift, compare.Drift{Kind: one.Kind, ID: one.ID, Project: one.Project, Cached: true})
	}
	if len(drift) > 0 {
		p.line("  review:   %s audit", p.Command)
		p.approveHints(drift)
	}
}
