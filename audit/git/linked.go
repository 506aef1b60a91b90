package git

import (
	"os"
	"path/filepath"
)

// IsLinkedWorkTree reports whether `git worktree add` made a folder. A submodule's .git file leads to no commondir.
func IsLinkedWorkTree(dir string) bool {
	marker := filepath.Join(dir, ".git")
	info, err := os.Stat(marker)
	if err != nil {
		return false
	}
	target, ok := readPointer(marker, info)
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	_, err = os.Stat(filepath.Join(target, "commondir"))
	return ok && err == nil
}
