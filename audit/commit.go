package audit

import (
	"path"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// commitWarnings say why the commit of a new lock, or its source archive, may not pass.
func commitWarnings(t *tree.Tree, lock *lockfile.Lock) (warnings []asset.Warning) {
	if t.Repo == nil {
		return nil
	}
	root, _ := t.GitPath(t.Project())
	var names, paths []string
	for _, a := range lock.All() {
		for _, file := range a.Files {
			if tree.MayBeJunk(file.Path) && !a.IsInstalled(file.Path) && !t.Committed(t.Named(file.Path)) {
				warnings = append(warnings, asset.Warning{Path: file.Path,
					Message: "it is locked since `git add -A` would commit it; to leave it out, have git ignore it and lock again"})
			}
		}
		for _, name := range a.Paths() {
			if !a.IsInstalled(name) && !tree.IsAnchored(name) {
				names, paths = append(names, name), append(paths, path.Join(root, name))
			}
		}
	}
	if i := t.Repo.FirstNotArchived(paths); i >= 0 {
		warnings = append(warnings, asset.Warning{Path: names[i],
			Message: "export-ignore or export-subst changes it in a source archive, which will not pass; check a clone, or drop the attribute"})
	}
	for _, place := range t.UnstagedCheckouts() {
		warnings = append(warnings, asset.Warning{Path: place.Name,
			Message: "`git add -A` would record a commit of this repository that the lock lacks; `git add` or ignore it, and lock again"})
	}
	return warnings
}
