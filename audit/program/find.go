package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// FindOutside finds a program on PATH, passing over any that lies in a folder or links into it.
// direnv and `npm run` put a project's own folders first, and what is in them has not been checked yet.
func FindOutside(name, folder string) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if file, err := exec.LookPath(filepath.Join(dir, name)); err == nil && !liesIn(file, folder) {
			return file, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// PathOutside is PATH less the entries in a folder. A program that is a script finds its interpreter and its tools through it.
func PathOutside(folder string) (path string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !liesIn(dir, folder) {
			path += string(filepath.ListSeparator) + dir
		}
	}
	return path[min(1, len(path)):]
}

// liesIn asks the file system, since a folder has many spellings.
func liesIn(path, folder string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	real, _ := filepath.EvalSymlinks(path) // what is not there is judged as it is written
	return slices.ContainsFunc(slices.Compact([]string{path, real}), func(path string) bool {
		for ; path != ""; path = filepath.Dir(path) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
				return true
			} else if path == filepath.Dir(path) {
				break
			}
		}
		return false
	})
}
