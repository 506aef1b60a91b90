package report

import (
	"bytes"
	"io"

	"integrity/audit"
	"integrity/hash"
	"integrity/lockfile"
)

// document is the JSON report. Its lists are never null.
type document struct {
	OK         bool                            `json:"ok"`
	Locked     bool                            `json:"locked"`
	Drift      []audit.Drift                   `json:"drift"`
	Approved   []audit.Drift                   `json:"approved,omitzero"`
	SinceOlder []audit.Drift                   `json:"sinceSchemaVersion1,omitzero"`
	Findings   []audit.Finding                 `json:"findings"`
	Unverified []audit.Unverified              `json:"unverified"`
	Warnings   []audit.Warning                 `json:"warnings"`
	NotCovered int                             `json:"notCovered"`
	Assets     map[string]map[string]jsonAsset `json:"assets"`
}

type jsonAsset struct {
	Sum  hash.Digest `json:"digest"`
	Path string      `json:"path"`
	Line int         `json:"line"`
	Uses []audit.Use `json:"uses,omitempty"`
	*lockfile.Asset
}

func list[T any](items []T) []T { return append([]T{}, items...) }

func newDocument(r *audit.Result) document {
	assets := make([]jsonAsset, len(r.Assets))
	for i, a := range r.Assets {
		assets[i] = jsonAsset{Sum: a.Digest(), Uses: a.Uses, Asset: a.Asset}
		assets[i].Path, assets[i].Line = a.Where()
	}
	doc := document{
		OK: r.OK(), Locked: r.Locked, Drift: []audit.Drift{}, Findings: list(r.Findings), Unverified: list(r.Unverified),
		Warnings: list(r.Warnings), NotCovered: r.NotCovered, Assets: lockfile.ByClass(assets, func(a jsonAsset) lockfile.Key { return a.Key }),
	}
	if r.Locked {
		doc.Drift = list(r.Drift)
	}
	for _, kind := range lockfile.Kinds {
		if doc.Assets[kind.Class()] == nil {
			doc.Assets[kind.Class()] = map[string]jsonAsset{}
		}
	}
	return doc
}

// JSON writes a result for programs.
func JSON(w io.Writer, r *audit.Result) error { return WriteJSON(w, newDocument(r)) }

// LockJSON is JSON with what the lock approved.
func LockJSON(w io.Writer, u *audit.Update) error {
	doc := newDocument(u.Result)
	doc.OK, doc.Approved = doc.OK && !u.Refused, list(u.Approved)
	doc.SinceOlder = u.SinceOlder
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
