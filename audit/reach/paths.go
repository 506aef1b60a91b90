package reach

import (
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

func isLocalPath(word string) bool { return strings.HasPrefix(word, ".") || tree.IsAbsolute(word) }

// place finds a path as a config, a shell outline or code writes it.
func (f *follower) place(dir tree.Place, written string) tree.Place {
	if rest, ok := strings.CutPrefix(written, shell.Root); ok {
		dir, written = f.Project(), "."+rest
	}
	if f.declared.Config == nil {
		return f.Locate(dir, written, written)
	}
	return f.Locate(dir, written, f.declared.Config.Expand(written))
}

// locate is place for a path on which it depends what runs. What is computed in it is listed, and taken for the current folder.
func (f *follower) locate(dir tree.Place, written string) tree.Place {
	if isComputed(written) {
		f.cannotFollow("a computed path")
		written = strings.ReplaceAll(written, shell.Unknown, ".")
	} else if !tree.IsAnchored(written) {
		f.dependsOnFolder()
	}
	if f.goesUpFromLink(dir, written) {
		f.cannotFollow("a path that goes up from a link")
	}
	return f.place(dir, written)
}

// goesUpFromLink holds where the system takes ".." to another folder than the text of the path does,
// and for a path that goes up too often to tell.
func (f *follower) goesUpFromLink(dir tree.Place, written string) bool {
	const mostSteps = 32
	for end, steps := 0, 0; steps < mostSteps; steps++ {
		next := strings.Index(written[end:], "/../")
		if next < 0 {
			return false
		}
		if _, isLink := f.LinkTarget(f.place(dir, written[:end+next+1])); isLink {
			return true
		}
		end += next + len("/..")
	}
	return true
}

func (f *follower) dependsOnFolder() {
	if f.at.lost {
		f.cannotFollow("a computed working folder")
	}
}

// files gives the places that a word may name: the matches of a shell's wildcard, or the best guesses at a computed path.
func (f *follower) files(dir tree.Place, word string) []tree.Place {
	place := f.locate(dir, word)
	switch {
	case word == shell.Unknown:
		return nil
	case isComputed(word): // it most often starts from the script's own folder
		guesses := []tree.Place{place, f.locate(f.Parent(f.at.file), word)}
		return slices.DeleteFunc(guesses, func(guess tree.Place) bool { return !f.Is(guess, tree.File) || !f.Tracked(guess) })
	case f.at.inScript && strings.ContainsAny(word, "*?[") && !f.Is(place, tree.File):
		if !f.Top().Contains(place) || tree.IsAnchored(place.Name) || strings.Contains(word, "{") {
			f.cannotFollow("a computed path")
			return nil
		}
		f.spend(64 * commandCost)
		return f.Glob(f.Project(), strings.ReplaceAll(place.Name, "**", "*"))
	}
	return []tree.Place{place}
}

// searchPath returns the folders of the project in a variable such as PATH.
func (f *follower) searchPath(dir tree.Place, variable string) (dirs []tree.Place) {
	for _, list := range f.at.variables(variable) {
		list = jsonc.ExpandEnv(strings.ReplaceAll(list, "{env:PWD}", shell.Root), func(string) string { return "" })
		for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ';' }) {
			if place := f.place(dir, entry); f.spend(commandCost) && !isComputed(entry) && f.inRepository(place) {
				dirs = append(dirs, place)
			}
		}
	}
	return dirs
}

// inRepository holds for a place that has the same name, below the top, in every clone.
func (f *follower) inRepository(place tree.Place) bool {
	return f.Top().Contains(place) && !tree.IsAnchored(place.Name)
}

// leftAlone holds, where only the project's own scripts are wanted, for a dependency, a build's output or a file of the machine.
func (f *follower) leftAlone(file tree.Place) bool {
	switch {
	case !f.at.ownOnly || f.Tracked(file):
		return false
	case f.Top().Contains(file) && f.IsJunk(file): // no folder's digest has an editor's backup, so it counts when something runs it
		return false
	}
	return f.isDependencyFile(file) || !IsScript(strings.TrimRight(file.Name, "~#")) && !inFolderOf(f.item, file)
}

// passesOver is leftAlone for a file that is run. It lists one that may be either someone's own set-up or the project's script.
func (f *follower) passesOver(file tree.Place) bool {
	if !f.leftAlone(file) {
		return false
	}
	if !f.isDependencyFile(file) && f.Top().Contains(file) && f.isText(file) {
		f.unknown("a script that git does not track")
	}
	return true
}

// isDependencyFile goes by the folders that package managers and builds fill.
func (f *follower) isDependencyFile(file tree.Place) bool {
	return !f.Personal && !f.Top().Contains(file) || f.inVirtualEnvironment(file) ||
		slices.ContainsFunc(strings.Split(file.Name, "/"), func(folder string) bool {
			return slices.Contains([]string{"node_modules", "vendor", ".venv", "venv", "site-packages", "dist", "build", "target"}, folder)
		})
}
