package tree

import (
	"os"
	"strings"

	"integrity/lockfile"
)

// isEditorFile recognises what an editor keeps beside a file that it has, or had, open.
// That file must be there, and git must ignore this one.
func (t *Tree) isEditorFile(dir, file Place, entry Entry) bool {
	name, edited := entry.Name, ""
	between := func(prefix, suffix string) bool {
		rest, starts := strings.CutPrefix(name, prefix)
		rest, ends := strings.CutSuffix(rest, suffix)
		edited = rest
		return starts && ends && rest != ""
	}
	startsWith := func(magic string) bool { return t.startsWith(file, entry, magic) }
	switch last := name[len(name)-1:]; {
	case between(".", ".sw"+last) && startsWith("b0"): // Vim, and nano's lock
	case between(".", ".un~") && startsWith("Vim\x9fUnDo"):
	case between(".", ".kate-swp") && entry.Kind == File:
	case between(".#", "") && entry.Kind == Link && t.Is(file, Missing): // Emacs's lock
	case (between("#", "#") || between("", "~")) && entry.Kind == File && !isExecutable(file.Path):
	default:
		return false
	}
	// What a package imports is not followed, so every file in it counts.
	_, inPackage := lockfile.PackageOf(file.Name)
	return !inPackage && (t.Is(dir.Child(edited), File) || t.Is(dir.Child("."+edited), File)) && t.inRepository(file.Path) &&
		!t.GitAdds(file.Path)
}

// IsEditorLock reports whether a link is the one by which Emacs marks a file with unsaved changes.
func (t *Tree) IsEditorLock(link Place) bool {
	dir := t.Real(t.Parent(link))
	return t.isEditorFile(dir, dir.Child(link.Base()), Entry{link.Base(), Link}) && strings.HasPrefix(link.Base(), ".#")
}

// isExecutable holds for a copy of a script that `for f in scripts/*` would run.
func isExecutable(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || info.Mode()&0o111 != 0
}
