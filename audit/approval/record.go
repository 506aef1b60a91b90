package approval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/git"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Dir is the folder that holds the locks which a user has approved.
func Dir(dirs opencode.Dirs) string { return filepath.Join(dirs.State, "integrity", "approved") }

// record is what a user has approved of one project, in any work tree of its repository.
type record struct {
	// last is the latest approval in this folder: a header that names the project, an empty line, and the lock. all, which
	// the work trees share, has a line for each lock and each hidden asset ever approved. A header may have the latter too.
	last, all stateFile
	// header and lock are the parts of the latest approval here or, if there is none, in the main work tree.
	header, lock string
}

type stateFile struct{ path, text string }

func readRecord(t *tree.Tree) (r record, err error) {
	if t.Home == "" {
		return r, errors.New("the home folder is not known, so no lock is approved; set HOME, or pass --home or --trust-lock")
	}
	read := func(root, suffix string) stateFile {
		name := textName(hash.Bytes([]byte(root))) + suffix
		path := filepath.Join(Dir(opencode.UserDirs(t.Home, t.Env)), name)
		text, readErr := os.ReadFile(path)
		if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
			err = fmt.Errorf("cannot read the lock that you approved: %w", readErr)
		}
		return stateFile{path, string(text)}
	}
	top := t.Top().Path
	main := filepath.Join(git.MainRoot(top), t.Root[len(top):])
	r.last, r.all = read(t.Root, ""), read(main, ".all")
	latest := r.last.text
	if latest == "" {
		latest = read(main, "").text
	}
	r.header, r.lock, _ = strings.Cut(latest, "\n\n")
	return r, err
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func lockLine(text string) string { return "lock " + hash.Bytes([]byte(withLF(text))).String() + "\n" }

func hiddenLine(what string) string { return fmt.Sprintf("hidden %q\n", what) }

func (r record) hasLine(line string) bool {
	return strings.Contains("\n"+r.all.text, "\n"+line) || strings.Contains(r.header+"\n", "\n"+line)
}

func (r record) hasLock(text string) bool { return withLF(text) == r.lock || r.hasLine(lockLine(text)) }

// add approves a lock, and the hiding of some assets beside those that were approved before.
func (r record) add(t *tree.Tree, lock string, hidden []string) error {
	_, earlier, _ := strings.Cut(r.header+"\n", "\n")
	lines := append(slices.Collect(strings.Lines(r.all.text+earlier)), lockLine(lock))
	if r.lock != "" {
		lines = append(lines, lockLine(r.lock))
	}
	for _, what := range hidden {
		lines = append(lines, hiddenLine(what))
	}
	slices.Sort(lines)
	_, err := lockfile.Replace(r.all.path, r.all.text, []byte(strings.Join(slices.Compact(lines), "")))
	if err == nil {
		_, err = lockfile.Replace(r.last.path, r.last.text, fmt.Appendf(nil, "project %q\n\n%s", t.Root, withLF(lock)))
	}
	if err != nil {
		return fmt.Errorf("cannot record your approval in %s: %w", filepath.Dir(r.last.path), tree.Cause(err))
	}
	return nil
}
