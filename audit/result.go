package audit

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// Result is what one look at a project found.
type Result struct {
	Project *Project
	// Locked says whether there was a lock to compare with. Without one, everything is Added.
	Locked bool
	// Older says that the lock has schemaVersion 1, and so only what it recorded was compared.
	Older bool
	// LockUnstaged says that the staged files match the lock in the work tree, which is itself not staged.
	LockUnstaged bool
	// Assets are in the order of their keys.
	Assets     []*Asset
	Drift      []Drift
	Findings   []Finding
	Unverified []Unverified
	Warnings   []Warning
	// Answered counts the servers that answered a live look. Unanswered are those that did not, and are in Unverified too.
	Answered   int
	Unanswered []Unverified
	// NotCovered counts the global assets that this lock leaves out.
	NotCovered int
	// Nested are the results for the folders that have their own lock.
	// Their drift, findings, unverified content and warnings are in the lists above too.
	Nested []*Result

	// Inventory is what discovery found, before any filter.
	Inventory *asset.Inventory
	// baseline is the lock as it was compared, and leftOut those of its assets that this run did not look at.
	baseline *lockfile.Lock
	leftOut  []*lockfile.Asset
	resolver *imports.Resolver
	view     view
	// base is the commit that baseline comes from, in a review.
	base string
}

// OK reports whether there is a lock and everything matches it.
func (r *Result) OK() bool { return r.Locked && len(r.Drift) == 0 && len(r.Unanswered) == 0 }

// Unverifiable counts what could have been verified and was not.
func (r *Result) Unverifiable() (count int) {
	for _, entry := range r.Unverified {
		if entry.Verifiable() {
			count++
		}
	}
	return count
}

// Blocking returns the high findings that nobody has accepted.
func (r *Result) Blocking() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != scan.High || f.Accepted })
}

// Find returns the asset with a key, or nil.
func (r *Result) Find(key lockfile.Key) *Asset {
	if i, ok := slices.BinarySearchFunc(r.Assets, key, func(a *Asset, key lockfile.Key) int { return a.Compare(key) }); ok {
		return r.Assets[i]
	}
	return nil
}

// Asset is an asset as it is now: what a lock would hold of it, and how that was found.
type Asset struct {
	*lockfile.Asset
	// Old is the asset in the lock, or nil.
	Old *lockfile.Asset
	// Item is nil for an asset that is in the lock and wholly absent from this machine.
	Item *asset.Item
	// Content lists the files that were read, with their real paths.
	Content *tree.Content
	Closure reach.Reach
	// Copies are what OpenCode's caches hold of a package plugin.
	Copies []*Copy
	// Uses shows each of its capabilities, if it was examined.
	Uses []Use
	// Offered counts the tools in a saved list that was vetted.
	Offered int

	// absent is the installed content that the lock has and this machine lacks.
	absent []string
	// skipped names what was left out of Content.
	skipped  []string
	findings []Finding
	// fieldLines maps a source and a field's name to its line, once one is asked for.
	fieldLines map[[2]string]int
}

// Where is the place that declares the asset, or at which it is found.
func (a *Asset) Where() (path string, line int) {
	switch {
	case a.Item != nil && len(a.Item.Documents) > 0 && len(a.Item.Declarations) == 0:
		return a.Item.Documents[0].Name, 1
	case a.Item != nil && len(a.Item.Sources) > 0:
		return a.Item.Sources[0].Name, max(1, a.Item.Sources[0].Line)
	case len(a.Sources) > 0:
		return a.Sources[0], 1
	default:
		return "", 0
	}
}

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
	Gained []Use `json:"gained,omitempty"`
	// Project is the folder whose own lock this is about, if it is a nested one.
	Project string `json:"project,omitempty"`

	// Detail says in a few words what differs, when that is not a list of Paths. DetailChange is how.
	Detail       string                `json:"-"`
	DetailChange lockfile.Change       `json:"-"`
	Paths        []lockfile.PathChange `json:"-"`
	// Cached says that Paths are install paths in one of OpenCode's caches, not names in the project.
	Cached bool `json:"-"`
	// Offer is set when what differs is what a server offers, and Server is then that server's id.
	Offer  *lockfile.OfferChange `json:"-"`
	Server string                `json:"-"`
	// Hint is a way out other than approving the change.
	Hint string `json:"-"`
	// Older says that it is about a schemaVersion 1 lock, which takes no selector.
	Older bool `json:"-"`
	// Unapprovable says that Lock cannot clear it.
	Unapprovable bool `json:"-"`
}

// Key is the asset that drifted.
func (d Drift) Key() lockfile.Key { return lockfile.Key{Kind: d.Kind, ID: d.ID} }

// WhatChanged is the part of Message that follows "KIND ID changed: ", if it has one.
func (d Drift) WhatChanged() (string, bool) {
	return strings.CutPrefix(d.Message, fmt.Sprintf("%s %s %s: ", d.Kind, d.ID, lockfile.Changed))
}

// Finding is something in an asset that a person should look at.
type Finding struct {
	Rule     string        `json:"rule"`
	Severity scan.Severity `json:"severity"`
	Kind     lockfile.Kind `json:"asset"`
	ID       string        `json:"id"`
	Message  string        `json:"message"`
	Path     string        `json:"path"`
	Line     int           `json:"line"`
	// Column counts characters from 1, and is 0 where only the line is known.
	Column int `json:"column,omitempty"`
	// Excerpt is the text that was found, with secrets masked and invisible characters escaped.
	Excerpt string `json:"excerpt,omitempty"`
	// Accepted says that the lock records this very hit.
	Accepted bool `json:"accepted,omitempty"`
	// Fingerprint tells this hit from others of its rule in its file, wherever it moves.
	Fingerprint string `json:"-"`
}

// Reason says why something was not compared.
type Reason string

// The reasons.
const (
	// Absent content is in the lock and not on this machine.
	Absent Reason = "absent"
	// NoDigest content was never seen installed.
	NoDigest Reason = "no-digest"
	// NotCaptured is a server whose tools were never listed.
	NotCaptured Reason = "not-captured"
	// Unlockable content is fetched or chosen only when it runs.
	Unlockable Reason = "unlockable"
)

// Unverified is something that OpenCode would load and that was not compared.
type Unverified struct {
	Kind    lockfile.Kind `json:"asset"`
	ID      string        `json:"id"`
	Reason  Reason        `json:"reason"`
	Message string        `json:"message"`
}

// Verifiable reports whether it could have been compared, which is what --strict asks for.
func (u Unverified) Verifiable() bool { return u.Reason != Unlockable }

// Warning is something odd that did not stop the run.
type Warning = asset.Warning
