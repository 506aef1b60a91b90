package approval

import (
	"errors"
	"os"
	"path/filepath"

	"integrity/audit/agent/opencode"
	"integrity/audit/store"
	"integrity/audit/tree"
)

// stateFolder is one of integrity's folders in the user's state folder, or "" if their home is not known.
func stateFolder(t *tree.Tree, name string) string {
	if t.Home == "" {
		return ""
	}
	return filepath.Join(opencode.UserDirs(t.Home, t.Env).State, "integrity", name)
}

// writePrivate puts a file in place in one step, readable by this user alone.
func writePrivate(folder, name string, data []byte) error {
	if folder == "" {
		return errors.New("the home folder is not known; set HOME")
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return store.WriteFile(filepath.Join(folder, name), data, 0o600)
}
