package report

import (
	"bytes"
	"io"

	"integrity/audit"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/review"
	"integrity/audit/snapshot"
	"integrity/hash"
	"integrity/lockfile"
)

// document is the JSON report. Its lists are never null.
type document struct {
	OK          bool                            `json:"ok"`
	Locked      bool                            `json:"locked"`
	Drift       []compare.Drift                 `json:"drift"`
	Approved    []compare.Drift                 `json:"approved,omitzero"`
	SinceLegacy []compare.Drift                 `json:"sinceSchemaVersion1,omitzero"`
	Packages    []review.PackageDiff            `json:"packages,omitempty"`
	Findings    []inspect.Finding               `json:"findings"`
	Unverified  []compare.Unverified            `json:"unverified"`
	Warnings    []asset.Warning                 `json:"warnings"`
	NotCovered  int                             `json:"notCovered"`
	Assets      map[string]map[string]jsonAsset `json:"assets"`
}

type jsonAsset struct {
	Sum  hash.Digest `json:"digest"`
	Path string      `json:"path"`
	Line int         `json:"line"`
	Uses []asset.Use `json:"uses,omitempty"`
	*lockfile.Asset
}

func list[T any](items []T) []T { return append([]T{}, items...) }

func newDocument(all []*snapshot.Asset, reports inspect.Reports, findings inspect.Findings, warnings []asset.Warning) document {
	assets := make([]jsonAsset, len(all))
	for i, a := range all {
		assets[i] = jsonAsset{Sum: a.Digest(), Uses: reports.Uses(a), Asset: a.Asset}
		assets[i].Path, assets[i].Line = a.Where()
	}
	doc := document{
		Drift: []compare.Drift{}, Findings: list(findings), Unverified: []compare.Unverified{}, Warnings: list(warnings),
		Assets: lockfile.ByClass(assets, func(a jsonAsset) lockfile.Key { return a.Key }),
	}
	for _, kind := range lockfile.Kinds {
		if doc.Assets[kind.Class()] == nil {
			doc.Assets[kind.Class()] = map[string]jsonAsset{}
		}
	}
	return doc
}

func resultDocument(r *audit.Result) document {
	doc := newDocument(r.Assets, r.Reports, r.Findings, r.Warnings)
	doc.OK, doc.Locked, doc.Unverified, doc.NotCovered = r.OK(), r.Locked, list(r.Unverified), r.NotCovered
	if r.Locked {
		doc.Drift = list(r.Drift)
	}
	return doc
}

// JSON writes a result for programs.
func JSON(w io.Writer, r *audit.Result) error { return WriteJSON(w, resultDocument(r)) }

// LockJSON is JSON with what the lock approved.
func LockJSON(w io.Writer, u *audit.Update) error {
	doc := resultDocument(&u.Result)
	doc.OK, doc.Approved = doc.OK && !u.Refused, list(u.Approved)
	doc.SinceLegacy = u.SinceLegacy
	return WriteJSON(w, doc)
}

// WriteJSON writes any value so that it is harmless in a terminal and a CI log, and parses to the same value.
func WriteJSON(w io.Writer, value any) error {
	text, err := lockfile.MarshalJSON(value)
	if err != nil {
		return err
	}
	for _, command := range []string{"#[", "#vso["} {
		text = bytes.ReplaceAll(text, []byte("#"+command), []byte(`\u0023`+command))
	}
	_, err = w.Write(text)
	return err
}

// DiffJSON is JSON with only the changes that a history selects. Its ok still speaks for all.
func DiffJSON(w io.Writer, r *audit.Result, history *review.History) error {
	doc := resultDocument(r)
	doc.Drift, doc.Findings = list(history.Only(doc.Drift)), list(history.OnlyFindings(doc.Findings))
	doc.Packages = packageDiffs(doc.Drift, history)
	return WriteJSON(w, doc)
}
