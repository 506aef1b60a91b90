package git

import (
	"slices"
	"strings"
)

// config is what decides how much of a commit a clone has, and in which form.
type config struct {
	autoCRLF, sparse bool
}

func (r *Repo) readConfig() (c config) {
	listing, _ := r.Output("config", "-z", "--type=bool-or-str", "--get-regexp",
		`^core\.(autocrlf|sparsecheckout)$`) // it fails if none is set
	for setting := range strings.SplitSeq(listing, "\x00") {
		switch name, value, _ := strings.Cut(setting, "\n"); name {
		case "core.autocrlf":
			c.autoCRLF = value != "false"
		case "core.sparsecheckout":
			c.sparse = value == "true"
		}
	}
	return c
}

// IsSparse reports whether a sparse checkout leaves files out. `update-index --skip-worktree` alone does not make one.
func (r *Repo) IsSparse() bool { return r.skipsFiles && r.config().sparse }

// LeavesOut reports whether a sparse checkout leaves out a file, or all that is in a folder.
func (r *Repo) LeavesOut(path string) bool {
	if !r.IsSparse() {
		return false
	}
	child := r.Index.Child(0, path)
	if child.Entry != nil {
		return child.Entry.skipped()
	}
	return len(child.Below) > 0 && !slices.ContainsFunc(child.Below, func(e Entry) bool { return !e.skipped() })
}

// Unfetched reports whether an entry is outside a sparse checkout, and this partial clone lacks its content.
func (r *Repo) Unfetched(entry Entry) bool {
	return entry.skipped() && r.IsSparse() && r.missing()[entry.Object()]
}

// readMissing asks once for all, since cat-file dies at each object that it may not fetch.
func (r *Repo) readMissing() map[string]bool {
	listing, _ := r.Output("rev-list", "--objects", "--quiet", "--missing=print", "--no-walk", "HEAD") // then reading the entry fails
	missing := map[string]bool{}
	for id := range strings.FieldsSeq(listing) {
		missing[strings.TrimPrefix(id, "?")] = true
	}
	return missing
}
