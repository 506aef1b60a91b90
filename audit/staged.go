package audit

import (
	"slices"

	"integrity/audit/asset"
	"integrity/hash"
	"integrity/lockfile"
)

// withStagingHints tells a forgotten `git add` from a change that nobody approved.
func withStagingHints(r Result, options Options) Result {
	if p, err := r.Project.WithWorkTreeLock(); err == nil && p.Locked != nil && p.LockText != "" && p.LockText != r.Project.LockText {
		ps := newPass(p, p.Layers.Locked, options)
		ps.Scope.Narrow = r.Scope.Narrow
		if again, err := ps.compare(); err == nil && again.OK() {
			r.LockUnstaged = true
			r.Warnings = append(r.Warnings, asset.Warning{Path: p.LockPlace.Name,
				Message: "it matches what is staged, but is not staged itself; `git add` it"})
			return r
		}
	}
	const largest = 1 << 20 // this is only for a hint
	disk := r.Project.WorkTree()
	for i, d := range r.Drift {
		old := r.Baseline.Find(d.Key())
		differs := func(change lockfile.PathChange) bool {
			text, _ := disk.Read(disk.Named(change.Path), largest)
			digest, locked := old.Files.Find(change.Path)
			return locked != (text != nil) || locked && digest != hash.Content(change.Path, text)
		}
		if old != nil && len(d.Paths) > 0 && !slices.ContainsFunc(d.Paths, differs) {
			r.Drift[i].Hint = "the work tree has what was locked; stage that with `git add`"
		}
	}
	return r
}
