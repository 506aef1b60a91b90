package inspect

import (
	"reflect"

	"integrity/lockfile"
)

// judgeAdded gives their full severity to the demoted findings that a change brought.
//
// That needs no old text. The lock accepts every finding, the low ones too, so it has a fingerprint of each sentence
// that the stricter judgement could object to. Such a sentence that it lacks, in text that changed, was added.
func (in *inspection) judgeAdded() {
	known := acceptedBy(in.a.Old)
	for i, f := range in.Findings {
		if _, old := known[f.Identity()]; f.ifAdded != "" && !old && in.changed(f.Path) {
			in.Findings[i].Severity, in.Findings[i].atFirstSight = f.ifAdded, f.Severity
			in.Findings[i].Message += ", in text that this change adds"
		}
	}
}

// changed reports whether the lock knows the asset, with other text at a path. If not, a new scanner's opinion is no change.
func (in *inspection) changed(path string) bool {
	old := in.a.Old
	if old == nil {
		return false
	}
	if now, isFile := in.a.Files.Find(path); isFile {
		was, _ := old.Files.Find(path)
		return now != was
	}
	// The finding stands at a declaration: it is in a prompt there, in a package, or in what a server lists.
	if in.a.Kind == lockfile.MCP {
		return old.Captured != nil && !reflect.DeepEqual(digests(old.Captured), digests(in.a.Captured))
	}
	return !lockfile.Diff(old, in.a.Asset).Empty()
}

func digests(c *lockfile.Capture) map[string]bool {
	set := map[string]bool{}
	for _, part := range lockfile.Parts() {
		for _, d := range c.List(part) {
			set[d.Digest.String()] = true
		}
	}
	return set
}
