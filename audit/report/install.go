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
		p.line("%s there is no package plugin to install, and no server with a launcher", p.paint(green, "✓"))
		return
	}
	var rows [][]cell
	var replaced bool
	var unlocked []install.Installed
	var plugins, servers int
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
		if one.Stored {
			caches = []string{"into the store"}
		}
		if len(caches) > 0 {
			rows = append(rows, []cell{{"installed", green}, {label(one.Kind, one.ID), plain},
				{Safe(one.Version), plain}, {Safe(strings.Join(caches, "; ")), dim}})
		}
		switch {
		case !one.Locked:
			unlocked = append(unlocked, one)
		case one.Server:
			servers++
		default:
			plugins++
		}
	}
	p.table(rows)
	if replaced {
		p.line("  %s", p.paint(dim, "the cache is shared: other projects that name the same spec get these bytes too"))
	}
	if len(rows) > 0 {
		p.line("")
	}
	if plugins > 0 {
		p.line("%s %s in OpenCode's caches %s the lock", p.paint(green, "✓"), count(plugins, "plugin"), verb(plugins, "matches", "match"))
	}
	if servers > 0 {
		p.line("%s %s in the store %s the lock", p.paint(green, "✓"), count(servers, "server"), verb(servers, "matches", "match"))
	}
	p.toReview(unlocked)
}

func (p Printer) toReview(unlocked []install.Installed) {
	var drift []compare.Drift
	review := "diff"
	for _, one := range unlocked {
		if !one.InLock {
			review = "audit"
		}
		name := Safe(strings.TrimSpace(one.ID + " " + one.Version))
		switch {
		case one.Failure != "":
			p.line("%s %s is not pinned, and could not be fetched: %s", p.paint(yellow, "!"), label(one.Kind, one.ID), Safe(one.Failure))
			continue
		case one.Server:
			p.line("%s %s is fetched for %s, and not locked", p.paint(yellow, "!"), Safe(one.Version), label(one.Kind, one.ID))
		case len(one.Unhashed) > 0:
			p.line("%s %s has %s for this platform that the lock holds by npm's checksum alone",
				p.paint(yellow, "!"), name, count(len(one.Unhashed), "package"))
		default:
			p.line("%s %s is not locked as it stands in the cache; OpenCode would run it", p.paint(yellow, "!"), name)
		}
		drift = append(drift, compare.Drift{Kind: one.Kind, ID: one.ID, Project: one.Project, Cached: true})
	}
	if len(drift) > 0 {
		p.line("  review:   %s %s", p.Command, review)
		p.approveHints(drift)
	}
}
