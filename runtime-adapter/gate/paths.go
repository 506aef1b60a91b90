package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

const (
	separator = string(filepath.Separator)
	// maxLinks ends a loop of links, as the kernel does.
	maxLinks = 40
	// maxFolders bounds the folders that a command line is taken to visit.
	maxFolders = 16
)

// places knows where paths lead.
type places struct {
	project      string // with links resolved
	home, tmpdir string
}

func newPlaces(project string, getenv func(string) string) places {
	p := places{project: project, home: cmp.Or(getenv("HOME"), getenv("USERPROFILE")), tmpdir: getenv("TMPDIR")}
	p.project = p.resolve(project)
	return p
}

// joined puts name after dir without cleaning it: link/.. is not the link's folder.
func (p places) joined(dir, name string) string {
	name = filepath.FromSlash(name)
	switch {
	case name == "~" || strings.HasPrefix(name, "~"+separator):
		return cmp.Or(p.home, separator+"~") + name[1:]
	case filepath.IsAbs(name) || filepath.VolumeName(name) != "":
		return name
	case runtime.GOOS == "windows" && len(name) > 1 && name[0] == '\\' && (len(name) == 2 || name[2] == '\\'):
		return strings.ToUpper(name[1:2]) + `:\` + name[min(3, len(name)):] // Git Bash writes C:\a as /c/a.
	case strings.HasPrefix(name, separator):
		return filepath.VolumeName(dir) + name
	}
	return dir + separator + name
}

// absolute gives the clean path of name, with links resolved.
func (p places) absolute(dir, name string) string { return p.resolveFrom(dir, p.joined(dir, name)) }

func (p places) resolve(path string) string { return p.resolveFrom("", path) }

// remote holds for a path on a share, which judging it must not contact.
func (p places) remote(path string) bool { return tree.OnForeignShare(path, p.project) }

// resolveFrom follows links as the system would. Unlike filepath.EvalSymlinks
// it goes on past what does not exist yet, so a dangling link still leads
// where a write would land. real is a folder known to be resolved already.
func (p places) resolveFrom(real, path string) string {
	rest, inside := strings.CutPrefix(path, real+separator)
	if !inside || real == "" {
		volume := filepath.VolumeName(path)
		real, rest = volume+separator, path[len(volume):]
	}
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		parent := real
		real = filepath.Join(parent, name)
		if name == "" || name == "." || name == ".." {
			continue
		}
		if len(real) > 4096 || p.remote(real) { // No system opens a longer path.
			return filepath.Join(real, rest)
		}
		target, err := os.Readlink(real)
		if err != nil || links == maxLinks {
			continue
		}
		links++
		volume := filepath.VolumeName(target)
		real = parent
		if filepath.IsAbs(target) {
			real = volume + separator
		}
		rest = target[len(volume):] + separator + rest
	}
	return real
}

// within reports whether path is folder or lies under it. Both are clean.
func within(path, folder string) bool { return tree.Within(fold(path), fold(folder)) }

func fold(path string) string {
	if shell.FoldsCase {
		return strings.ToLower(path)
	}
	return path
}

// relative gives a clean path as rules see it: from the project if it is inside.
func (p places) relative(path string) string {
	if within(path, p.project) {
		path = cmp.Or(strings.TrimPrefix(path[len(p.project):], separator), ".")
	}
	return filepath.ToSlash(path)
}

// named gives the files that a shell word names from dir, wildcards expanded.
func (p places) named(dir string, word shell.Word) []string {
	var path string
	switch {
	case word.Base == "HOME":
		path = p.joined(dir, "~") + word.Rest
	case word.Base == "PWD":
		path = dir + word.Rest
	case word.Base == "TMPDIR":
		path = p.joined(dir, cmp.Or(p.tmpdir, "/tmp")+word.Rest)
	case strings.HasPrefix(word.Text, "~"): // Quoted, or it would be a Base.
		path = dir + separator + word.Text
	default:
		path = p.joined(dir, word.Text)
	}
	paths := []string{filepath.FromSlash(path)}
	if word.Glob && !p.remote(paths[0]) {
		paths = append(paths, expandWildcards(dir, paths[0])...)
	}
	for i, path := range paths {
		paths[i] = p.resolveFrom(dir, path)
	}
	return paths
}

// expandWildcards gives at least what any shell would match. It is not
// filepath.Glob, which cleans link/.. away and reads dir as a pattern too.
func expandWildcards(dir, pattern string) []string {
	rest, inside := strings.CutPrefix(pattern, dir+separator)
	if !inside {
		dir, rest = filepath.VolumeName(pattern), pattern[len(filepath.VolumeName(pattern)):]
	}
	paths := []string{dir}
	for part := range strings.SplitSeq(rest, separator) {
		var next []string
		for _, parent := range paths {
			for _, name := range matchingNames(parent+separator, part) {
				next = append(next, parent+separator+name)
			}
		}
		if paths = next; len(paths) > 10_000 {
			return []string{separator} // Too many to follow: it could be anywhere.
		}
	}
	return paths
}

func matchingNames(folder, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	// Shells differ on what a bracket may hold, so take it for any text.
	if open, end := strings.Index(pattern, "["), strings.LastIndex(pattern, "]"); open >= 0 && end > open {
		pattern = pattern[:open] + "*" + pattern[end+1:]
	}
	entries, _ := os.ReadDir(folder) // What cannot be listed matches nothing in the shell either.
	names := []string{".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	var matches []string
	for _, name := range names {
		if ok, err := filepath.Match(pattern, name); (ok || err != nil) && (name[0] != '.' || pattern[0] == '.') {
			matches = append(matches, name)
		}
	}
	return matches
}

// reached gives where a command may run after the changes of folder that lead to it from dir. known is false if the text does not tell.
func (p places) reached(dir string, folder *shell.Folder) (dirs []string, known bool) {
	if folder == nil {
		return []string{dir}, true
	}
	origins, known := p.reached(dir, folder.From)
	if !known || folder.To.Computed || folder.To.Glob || len(origins) > maxFolders {
		return nil, false
	}
	for _, from := range origins {
		to := p.named(from, folder.To)[0]
		if dirs = append(dirs, to); !folder.Checked && (p.remote(to) || !isFolder(to)) {
			dirs = append(dirs, from) // When cd fails, the line goes on where it was.
		}
	}
	return dirs, true
}

// folders gives dir and every folder that the script may change to. Which of
// them a command runs in depends on what succeeds, so paths are tried in all.
// ok is false when there are too many.
func (p places) folders(script *shell.Script, dir string) (dirs []string, ok bool) {
	dirs = []string{dir}
	for _, c := range script.Commands {
		targets := c.Destinations()
		if git, isGit := c.Git(); isGit {
			targets = git.Global.Values("-C")
		}
		for _, target := range targets {
			for _, from := range dirs {
				for _, to := range slices.DeleteFunc(p.named(from, target), p.remote) {
					if isFolder(to) && !slices.Contains(dirs, to) {
						dirs = append(dirs, to)
					}
				}
			}
			if len(dirs) > maxFolders {
				return dirs[:maxFolders], false
			}
		}
	}
	return dirs, true
}
