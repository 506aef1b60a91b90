package git

import (
	"os"
	"path/filepath"
	"strings"
)

// MainRoot returns the folder that all work trees of a repository have in common: the first one's top, or the bare repository.
func MainRoot(root string) string {
	marker := filepath.Join(root, ".git")
	info, err := os.Stat(marker)
	if err != nil {
		return root
	}
	from := func(dir, path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	target, isPointer := readPointer(marker, info)
	if !isPointer {
		return root
	}
	own := from(root, target)
	common, err := os.ReadFile(filepath.Join(own, "commondir"))
	if err != nil { // a submodule is a repository of its own
		return root
	}
	main, err := filepath.EvalSymlinks(from(own, strings.TrimSpace(string(common))))
	if err != nil {
		return root
	}
	return strings.TrimSuffix(main, string(filepath.Separator)+".git")
}

// IsLinkedWorkTree reports whether `git worktree add` made a folder.
func IsLinkedWorkTree(dir string) bool { return MainRoot(dir) != dir }
