package guard

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/scan/shell"
)

// zone says whose files a path holds.
type zone int

const (
	unknown   zone = iota // the text does not tell
	temporary             // under /tmp, /var/tmp or $TMPDIR, or made by mktemp
	project               // inside the project
	history               // a .git folder or what git needs in it
	system                // the system's files, and the user's keys and shell settings
	outside               // anything else, and what holds the project
)

// location is a clean path with forward slashes, which may have wildcards. It is relative if its start is not known.
type location struct {
	path string
	// wandered says that the way here went through .. or a command's output, so that the path vouches for nothing.
	wandered bool
}

// maxLocations bounds the folders in which one command is judged.
const maxLocations = 32

// locator works out where the words of one script lead.
type locator struct {
	Site
	script  *shell.Script
	folders map[*shell.Folder][]location
	// made are the folders that the script has made so far.
	made map[string]bool
	// positions are those of the commands in the script, once they are needed.
	positions map[*shell.Command]int
	// matches holds the judgement of each find, and inputs the text last judged in each language.
	matches map[*shell.Command]judgement
	inputs  map[string]string
}

func newLocator(script *shell.Script, site Site) *locator {
	return &locator{Site: site, script: script, inputs: map[string]string{}}
}

func (l *locator) real(name string) string {
	return filepath.ToSlash(l.Resolve(filepath.FromSlash(name)))
}

func isAbsolute(name string) bool { return strings.HasPrefix(name, "/") || filepath.IsAbs(name) }

// locate gives what a word may name, from each of the folders.
func (l *locator) locate(folders []*shell.Folder, word shell.Word) (found []location) {
	for _, folder := range folders {
		for _, from := range l.locationsOf(folder) {
			if to := l.step(from, word); !slices.Contains(found, to) {
				found = append(found, to)
			}
		}
	}
	return found
}

func (l *locator) locationsOf(folder *shell.Folder) []location {
	if folder == nil {
		return []location{{path: filepath.ToSlash(l.Dir)}}
	}
	if known, ok := l.folders[folder]; ok {
		return known
	}
	var found []location
	for _, from := range l.locationsOf(folder.From) {
		to := l.step(from, folder.To)
		if found = append(found, to); !folder.Checked && !l.exists(to) && !slices.Contains(found, from) {
			found = append(found, from) // When cd fails, the line goes on where it was.
		}
	}
	if len(found) > maxLocations {
		found = []location{{path: "$PWD"}}
	}
	if l.folders == nil {
		l.folders = map[*shell.Folder][]location{}
	}
	l.folders[folder] = found
	return found
}

func (l *locator) exists(folder location) bool {
	if l.made[folder.path] || slices.Contains([]string{shell.TemporaryName, "/tmp"}, folder.path) {
		return true
	}
	info := l.stat(folder)
	return info != nil && info.IsDir()
}

// stat gives nil for what is not there.
func (l *locator) stat(at location) os.FileInfo {
	if !isAbsolute(at.path) || strings.HasPrefix(at.path, "//") { // Judging a path on a share must not contact it.
		return nil
	}
	info, _ := os.Stat(filepath.FromSlash(at.path))
	return info
}

func (l *locator) noteMade(mkdir *shell.Command) {
	for _, word := range shell.Split(mkdir.Args(), "-m --mode").Operands {
		if made := l.locate(mkdir.Folders, word); len(made) == 1 && !word.Computed {
			if l.made == nil {
				l.made = map[string]bool{}
			}
			l.made[made[0].path] = true
		}
	}
}

// step gives what a word names from one folder.
func (l *locator) step(from location, word shell.Word) location {
	name := filepath.ToSlash(word.Text)
	wandered := word.Substituted || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return mayBeParent(part, word.Glob)
	})
	switch {
	case word.Base == "HOME":
		name = cmp.Or(filepath.ToSlash(l.Home), "/home/~") + word.Rest
	case word.Base == "PWD":
		name = from.path + word.Rest
		wandered = wandered || from.wandered
	case word.Base == "TMPDIR":
		// Where TMPDIR is not set, $TMPDIR/usr is /usr.
		vanishes := l.TMPDIR == "" && !strings.HasPrefix(word.Text, "${TMPDIR:") && isSystemPath(cmp.Or(word.Rest, "/"))
		if name = "/tmp" + word.Rest; vanishes {
			name = cmp.Or(word.Rest, "$TMPDIR")
		} else if slices.Contains(l.script.Assigned, "TMPDIR") {
			name = word.Text
		}
	case word.Computed && strings.HasPrefix(name, "~"):
		name = "/home/" + name[1:]
	case isAbsolute(name), word.Computed && strings.IndexAny(name, "$`{") == 0:
	default:
		name, wandered = from.path+"/"+name, wandered || from.wandered
	}
	return location{path.Clean(name), wandered}
}

func mayBeParent(name string, glob bool) bool {
	matched, _ := path.Match(name, "..")
	return name == ".." || glob && matched && name[0] == '.' && name != ".*"
}

// below reports whether name lies under folder.
func below(name, folder string) bool {
	if shell.FoldsCase {
		name, folder = strings.ToLower(name), strings.ToLower(folder)
	}
	return folder != "" && name != folder && strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

func (l *locator) isTemporary(name string) bool {
	return slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"}, func(root string) bool {
		return below(name, root)
	}) || len(l.TMPDIR) > 1 && !below(l.Home+"/x", l.TMPDIR) && below(name, l.real(l.TMPDIR))
}

// zoneOf places a location. A link at its end is followed only for what writes or descends through it.
func (l *locator) zoneOf(at location, follow bool) zone {
	if !isAbsolute(at.path) {
		if holdsHistory(at.path) {
			return history
		}
		return unknown
	}
	name, root, home := path.Join(l.real(path.Dir(at.path)), path.Base(at.path)), filepath.ToSlash(l.Project), ""
	if follow {
		name = l.real(at.path)
	}
	if l.Home != "" {
		home = l.real(l.Home)
	}
	// OpenCode may be opened in any folder, and these are nobody's project.
	inProject := below(name, root) && !slices.Contains([]string{"/", "/tmp", home}, root)
	inHome := below(name, home) && home != "/" && home != "/tmp"
	switch {
	case !inProject && !inHome && name != root && name != home && !below(root, name) && !below(home, name) && !at.wandered &&
		(root == "/" || root == "/tmp" || !below(at.path, root)) &&
		(l.isTemporary(name) || filepath.Separator != '/' && l.isTemporary(at.path)):
		return temporary
	case holdsHistory(name), path.Dir(name) == root && matchesGit(path.Base(name)):
		return history
	case inProject:
		return project
	case inHome && isPersonal(name[len(home)+1:]), !inHome && !l.isTemporary(name) && isSystemFile(at.path):
		return system
	}
	return outside
}

// matchesGit reports whether a name with wildcards takes in .git.
func matchesGit(pattern string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), ".git")
	return matched && pattern[0] == '.'
}

// holdsHistory reports whether a path is .git, or a part of it that cannot be made again. A stale lock or a hook is neither.
func holdsHistory(name string) bool {
	_, rest, found := strings.Cut("/"+name+"/", "/.git/")
	part, _, _ := strings.Cut(rest, "/")
	return found && !strings.HasSuffix(name, ".lock") && slices.Contains([]string{
		"", "*", "{}", "objects", "refs", "logs", "HEAD", "index", "config", "packed-refs", "modules", "worktrees", "lfs",
	}, part)
}

// isPersonal reports whether a path, from the home folder, is a key or a setting of which there is seldom a copy.
func isPersonal(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return !strings.Contains(name, "known_hosts") && slices.Contains([]string{
		".ssh", ".gnupg", ".aws", ".kube", ".netrc", ".gitconfig", ".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile",
	}, top)
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path.Clean(name), "/private"), "/"), "/")
	return top
}

// isSystemFile reports whether name is the root, or in a folder of the system.
func isSystemFile(name string) bool {
	return strings.HasPrefix(name, "/") && !below(name, "/dev/shm") && slices.Contains([]string{
		"", "*", "bin", "boot", "dev", "etc", "lib", "lib32", "lib64", "opt", "proc", "sbin", "srv", "sys", "usr", "var",
		"System", "Library", "Applications",
	}, topFolder(name))
}

// isSystemPath also takes in the homes.
func isSystemPath(name string) bool {
	return isSystemFile(name) || strings.HasPrefix(name, "~") ||
		strings.HasPrefix(name, "/") && slices.Contains([]string{"home", "root", "Users"}, topFolder(name))
}
