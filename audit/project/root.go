package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"integrity/audit/agent/opencode"
	"integrity/audit/git"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// RealDirectory returns the absolute path of a folder, with its links resolved.
func RealDirectory(dir string) (string, error) {
	real, err := filepath.Abs(dir)
	if err == nil {
		real, err = tree.RealPath(real)
	}
	if err == nil {
		if info, statErr := os.Stat(real); statErr != nil || !info.IsDir() {
			err = cmp.Or(statErr, errors.New("not a folder"))
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot open %s: %w", dir, tree.Cause(err))
	}
	return real, nil
}

// HomeVariable is the one that OpenCode goes by. On Windows, HOME is Git Bash's and may lead elsewhere.
func HomeVariable() string {
	if runtime.GOOS == "windows" {
		return "USERPROFILE"
	}
	return "HOME"
}

// Machine settles the home folder and the environment.
func Machine(options Options) (layout tree.Layout) {
	env := options.Env
	if env == nil {
		env = os.Getenv
	}
	layout.Env = env
	if options.Home == "" {
		home, _ := os.UserHomeDir() // with no home there are no caches and nothing global
		if layout.Home = cmp.Or(env(HomeVariable()), home); layout.Home != "" {
			layout.Home = tree.Resolved(layout.Home)
		}
		return layout
	}
	home := tree.Resolved(options.Home)
	layout.Home, layout.Env = home, func(name string) string {
		if name == "HOME" || name == "USERPROFILE" {
			return home
		}
		return env(name)
	}
	return layout
}

// openedIn gives PWD the value that it has when OpenCode is started in a folder,
// so that a path through {env:PWD} does not depend on where the user stands.
func openedIn(dir string, env func(string) string) func(string) string {
	return func(name string) string {
		if name == "PWD" {
			return filepath.ToSlash(dir)
		}
		return env(name)
	}
}

// personal moves a layout to OpenCode's global config folder, where the user's own lock lives.
func personal(layout tree.Layout) tree.Layout {
	layout.Root, layout.Repo, layout.Personal = tree.Resolved(opencode.UserDirs(layout.Home, layout.Env).Config), nil, true
	return layout
}

// RootAround returns the folder that Open would take for the project's.
func RootAround(options Options) string {
	start := tree.Resolved(cmp.Or(options.Directory, "."))
	return findRoot(start, git.FindRoot(start), options.Lockfile)
}

// findRoot returns the nearest folder with a lock, up to the top of the repository; else that top; else start.
// A lock that the settings of a folder further up name as theirs belongs to that folder.
func findRoot(start, top, lockFlag string) string {
	root := ""
	for dir := start; ; dir = filepath.Dir(dir) {
		named := lockNamedIn(dir)
		if root == "" && (tree.Exists(dir, lockfile.FileName) || filepath.IsLocal(lockFlag) && tree.Exists(dir, lockFlag) || named != "") {
			root = dir
		} else if named != "" && filepath.Join(dir, named) == filepath.Join(root, lockfile.FileName) {
			return dir
		}
		if dir == top || dir == filepath.Dir(dir) {
			return cmp.Or(root, top, start)
		}
	}
}

// lockNamedIn returns the `lockfile` setting of a folder, if it has one.
func lockNamedIn(dir string) string {
	if !tree.Exists(dir, settings.ProjectFile) {
		return ""
	}
	t := tree.New(tree.Layout{Root: dir}, tree.NewDisk(nil))
	layer, _ := readSettings(t, t.Join(t.Project(), settings.ProjectFile)) // reported if this turns out to be the project
	return layer.Lockfile
}

func foldersAbove(root, top string) (above []string) {
	for dir := root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		above = append(above, dir)
		if top != "" && len(dir) >= len(top) && tree.Exists(dir, lockfile.FileName) {
			above = nil // that lock covers this folder and those between
		}
	}
	return above
}
