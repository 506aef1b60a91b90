package review

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/compare"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Undo returns the arguments of the git commands that take back the changes to an asset's files, from the top of
// the repository. It returns none unless they would take back all of the drift, and fit on a line or two.
func (h *History) Undo(drift []compare.Drift) (commands [][]string) {
	const mostFiles = 8
	files := 0
	for _, d := range drift {
		if files += len(d.Paths); files > mostFiles || len(d.Paths) == 0 || d.Cached {
			return nil
		}
		for _, change := range d.Paths {
			command, path := h.undo(d, change)
			if command == nil {
				return nil
			}
			same := func(earlier []string) bool { return slices.Equal(earlier[:min(len(earlier), len(command))], command) }
			if i := slices.IndexFunc(commands, same); i < 0 {
				commands = append(commands, append(command, path))
			} else if !slices.Contains(commands[i], path) {
				commands[i] = append(commands[i], path)
			}
		}
	}
	return commands
}

func (h *History) undo(d compare.Drift, change lockfile.PathChange) (command []string, gitPath string) {
	h, d, name := h.within(d, change.Path)
	t, old, now := h.project.Tree, cmp.Or(h.Baseline.Find(d.Key()), &lockfile.Asset{}), h.Assets.Find(d.Key())
	place := t.Named(name)
	gitPath, inRepository := t.GitPath(place)
	// A file that a config names, or that code imports, is not the change: the line that leads to it is.
	isOwn := now == nil || now.Item != nil && len(now.Item.Declarations) == 0 &&
		slices.ContainsFunc(now.Item.Content, func(own tree.Place) bool { return own.Contains(place) })
	was, wasFile := old.Files.Find(name)
	switch {
	case !inRepository || len(t.Resolve(place).Links) > 0 || !t.Tracked(place) ||
		strings.ContainsAny(gitPath, `*?[:\`) || h.project.Options.Staged:
		return nil, ""
	case !wasFile && (change.Change != lockfile.Added || !isOwn || !t.Is(place, tree.File)):
		return nil, ""
	case !wasFile && t.InIndex(place.Path):
		return []string{"rm", "-f", "--"}, gitPath
	case !wasFile:
		return []string{"clean", "-f", "--"}, gitPath
	case change.Change == lockfile.Removed && !t.Is(place, tree.Missing):
		return nil, ""
	}
	switch revision := h.search(name, lockedFile{name, was}.is); revision {
	case "":
		return nil, ""
	case index:
		return []string{"restore", "--"}, gitPath
	default:
		const shortID = 12
		return []string{"checkout", revision[:min(len(revision), shortID)], "--"}, gitPath
	}
}
