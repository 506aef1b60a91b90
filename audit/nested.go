package audit

import (
	"path"
	"slices"

	"integrity/audit/tree"
	"integrity/lockfile"
)

// verifyNested checks each folder that has its own lock, and takes in what that finds.
func (r *Result) verifyNested(examineAll bool) error {
	outer := r.Project
	for _, dir := range r.Inventory.NestedLocks {
		lock := dir.Child(lockfile.FileName)
		ignore := slices.Concat(outer.layers.locked.Filter().Ignore, outer.options.Narrow.Ignore)
		if ignore.Path(lock.Name) || ignore.Asset(lockfile.Key{Kind: lockfile.Config, ID: lock.Name}, nil) {
			continue
		}
		p := &Project{options: outer.options, Tree: outer.Tree.At(dir), borrowed: true}
		p.Tree.Env = openedIn(dir.Path, p.Tree.Env)
		p.options.Lockfile, p.options.IncludeGlobal = "", nil
		err := p.load(p.Tree)
		var nested *Result
		if err == nil {
			nested, err = p.verify(examineAll)
		}
		if err != nil {
			return &NestedError{dir.Name, err}
		}
		r.absorb(dir.Name, nested)
	}
	return nil
}

// NestedError is the failure of a folder that has its own lock.
type NestedError struct {
	Folder string
	Err    error
}

func (e *NestedError) Error() string { return "in " + e.Folder + ": " + e.Err.Error() }

func (r *Result) absorb(folder string, nested *Result) {
	r.Nested = append(r.Nested, nested)
	outward := func(name string) string {
		if name == "" || tree.IsAnchored(name) {
			return name
		}
		return path.Join(folder, name)
	}
	for _, drift := range nested.Drift {
		drift.Project, drift.Path = path.Join(folder, drift.Project), outward(drift.Path)
		if !drift.Cached {
			drift.Paths, drift.Files = slices.Clone(drift.Paths), slices.Clone(drift.Files)
			for i := range drift.Paths {
				drift.Files[i] = outward(drift.Files[i])
				drift.Paths[i].Path = drift.Files[i]
			}
		}
		drift.Gained = slices.Clone(drift.Gained)
		for i, use := range drift.Gained {
			if !use.Cached {
				drift.Gained[i].Path = outward(use.Path)
			}
		}
		r.Drift = append(r.Drift, drift)
	}
	for _, finding := range nested.Findings {
		finding.Path = outward(finding.Path)
		r.Findings = append(r.Findings, finding)
	}
	for _, warning := range nested.Warnings {
		warning.Path = outward(warning.Path)
		r.Warnings = append(r.Warnings, warning)
	}
	r.Answered, r.Unanswered = r.Answered+nested.Answered, append(r.Unanswered, nested.Unanswered...)
	r.Unverified = append(r.Unverified, nested.Unverified...)
}

// WithNested returns a result and those of all the projects nested in it.
func (r *Result) WithNested() []*Result {
	all := []*Result{r}
	for _, nested := range r.Nested {
		all = append(all, nested.WithNested()...)
	}
	return all
}

// FolderOf names the folder of a nested project from this one's root. It is "." for the project itself.
func (r *Result) FolderOf(nested *Result) string {
	t := r.Project.Tree
	return t.Move(t.Project(), nested.Project.Tree.Root).Name
}
