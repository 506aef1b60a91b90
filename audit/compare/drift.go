package compare

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/snapshot"
	"integrity/lockfile"
	"integrity/scan"
)

// Drift is one difference from the lock.
type Drift struct {
	Kind   lockfile.Kind   `json:"asset"`
	ID     string          `json:"id"`
	Change lockfile.Change `json:"change"`
	// Field names the config value that differs; Files, the files, links or packages.
	Field    string        `json:"field,omitempty"`
	Files    []string      `json:"files,omitempty"`
	Severity scan.Severity `json:"severity"`
	Message  string        `json:"message"`
	// Path and Line are where the asset, or the field, is declared.
	Path string `json:"path"`
	Line int    `json:"line"`
	// Gained are the capabilities that the lock does not have for the asset. Only its first entry has them.
	Gained []asset.Use `json:"gained,omitempty"`
	// Project is the folder whose own lock this is about, if it is a nested one.
	Project string `json:"project,omitempty"`

	// Summary is what Message says after the asset and the change.
	Summary string `json:"-"`
	// Detail says in a few words what differs, when that is not a list of Paths. DetailChange is how.
	Detail       string                `json:"-"`
	DetailChange lockfile.Change       `json:"-"`
	Paths        []lockfile.PathChange `json:"-"`
	// Cached says that Paths are install paths in one of OpenCode's caches, not names in the project.
	Cached bool `json:"-"`
	// InStore says that only the store's bytes differ. There is nothing to approve: Lock fetches the locked ones again, as install does.
	InStore bool `json:"-"`
	// Listed is set when what differs is an entry that a server lists, and Server is then that server's id.
	Listed *lockfile.ListingChange `json:"-"`
	Server string                  `json:"-"`
	// Hint is a way out other than approving the change.
	Hint string `json:"-"`
	// Legacy says that it is about a schemaVersion 1 lock, which takes no selector.
	Legacy bool `json:"-"`
	// OnlyWhereOpened says that it shows only in the folder in which OpenCode is opened, so that Lock alone does not clear it.
	OnlyWhereOpened bool `json:"-"`
	// Unapprovable says that Lock cannot clear it.
	Unapprovable bool `json:"-"`
}

// Key is the asset that drifted.
func (d Drift) Key() lockfile.Key { return lockfile.Key{Kind: d.Kind, ID: d.ID} }

// Owner is the asset that a lock holds the drift in: for a tool, its server.
func (d Drift) Owner() lockfile.Key {
	if d.Listed != nil {
		return lockfile.Key{Kind: lockfile.MCP, ID: d.Server}
	}
	return d.Key()
}

// From is the drift as the project around a folder sees it.
func (d Drift) From(folder string) Drift {
	d.Project, d.Path, d.Gained = path.Join(folder, d.Project), asset.From(folder, d.Path), asset.AllFrom(folder, d.Gained)
	if !d.Cached {
		d.Paths, d.Files = slices.Clone(d.Paths), slices.Clone(d.Files)
		for i := range d.Paths {
			d.Files[i] = asset.From(folder, d.Files[i])
			d.Paths[i].Path = d.Files[i]
		}
	}
	return d
}

// extend adds to the summary, after a separator if there is one already.
func (d *Drift) extend(separator, text string) {
	if d.Summary != "" {
		text = d.Summary + separator + text
	}
	d.Summary, d.Message = text, fmt.Sprintf("%s %s %s", d.Kind, d.ID, d.Change)
	if text != "" {
		d.Message += ": " + text
	}
}

// New returns drift at an asset's declaration.
func New(a *snapshot.Asset, change lockfile.Change, detail string) Drift {
	d := Drift{Kind: a.Kind, ID: a.ID, Change: change, Severity: Severity(a.Kind, change), Detail: detail, DetailChange: lockfile.Changed}
	d.extend("", detail)
	d.Path, d.Line = a.Where()
	return d
}

// Whole returns the drift of an asset that came or went.
func Whole(a *snapshot.Asset, change lockfile.Change) Drift {
	d := New(a, change, "")
	d.Paths = lockfile.Diff(nil, a.Asset).Files
	for i := range d.Paths {
		d.Paths[i].Change, d.Files = change, append(d.Files, d.Paths[i].Path)
	}
	return d
}

// Severity is high where the change can run code or steer every turn.
// Removing config can lift a restriction, so that is never low.
func Severity(kind lockfile.Kind, change lockfile.Change) scan.Severity {
	switch {
	case change == lockfile.Removed && kind != lockfile.Config && kind != lockfile.Other:
		return scan.Low
	case change == lockfile.Removed || kind == lockfile.Agent || kind == lockfile.Command || kind == lockfile.Instruction ||
		kind == lockfile.File:
		return scan.Medium
	default:
		return scan.High
	}
}

// Sorted joins lists of drift in the order of reports, with a server's tools after the server.
func Sorted(lists ...[]Drift) []Drift {
	drift := slices.Concat(lists...)
	slices.SortStableFunc(drift, func(a, b Drift) int {
		return cmp.Or(strings.Compare(a.Project, b.Project), a.Owner().Compare(b.Owner()), strings.Compare(string(a.Kind), string(b.Kind)))
	})
	return drift
}

// Owners is the set of the assets that have drifted.
func Owners(drift []Drift) map[lockfile.Key]bool {
	owners := map[lockfile.Key]bool{}
	for _, d := range drift {
		owners[d.Owner()] = true
	}
	return owners
}

// Startable reports whether the lock vouches for what a server's declaration runs.
func Startable(a *snapshot.Asset, drift []Drift) bool {
	return !slices.ContainsFunc(drift, func(d Drift) bool {
		return d.Key() == a.Key || d.Unapprovable && slices.Contains(a.Sources, d.Path)
	})
}
