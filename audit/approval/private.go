package approval

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"

	"integrity/audit/agent/opencode"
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
	file, err := os.CreateTemp(folder, ".new-")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = robustio.Rename(file.Name(), filepath.Join(folder, name))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
