package approval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Dir is the folder that holds the locks which a user has approved.
func Dir(dirs opencode.Dirs) string { return filepath.Join(dirs.State, "integrity", "approved") }

// record is the file of what the user last approved of a project: a line that names
// the project, a quoted line for each hidden asset, an empty line, and the lock.
type record struct {
	path, text   string
	header, lock string
}

func readRecord(t *tree.Tree) (record, error) {
	if t.Home == "" {
		return record{}, errors.New("the home folder is not known, so no lock is approved; set HOME, or pass --home or --trust-lock")
	}
	name := strings.TrimPrefix(hash.Bytes([]byte(t.Root)).String(), "blake3:")
	r := record{path: filepath.Join(Dir(opencode.UserDirs(t.Home, t.Env)), name)}
	text, err := os.ReadFile(r.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, fmt.Errorf("cannot read the lock that you approved: %w", err)
	}
	r.text = string(text)
	r.header, r.lock, _ = strings.Cut(r.text, "\n\n")
	return r, nil
}

func projectLine(t *tree.Tree) string { return fmt.Sprintf("project %q", t.Root) }

func hiddenLine(what string) string { return fmt.Sprintf("\nhidden %q", what) }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (r record) replace(header, lock string) error {
	if _, err := lockfile.Replace(r.path, r.text, []byte(header+"\n\n"+withLF(lock))); err != nil {
		return fmt.Errorf("cannot record your approval in %s: %w", filepath.Dir(r.path), tree.Cause(err))
	}
	return nil
}
