package git

import (
	"fmt"
	"io"
	"strings"
)

// Commit returns the id of the commit that a name such as "origin/main" stands for.
func (r *Repo) Commit(ref string) (string, error) {
	id, err := r.Output("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if id = strings.TrimSpace(id); err == nil && !strings.HasPrefix(id, "^") {
		return id, nil
	}
	if shallow, _ := r.Output("rev-parse", "--is-shallow-repository"); strings.TrimSpace(shallow) == "true" { // a failure is told below
		return "", fmt.Errorf("this shallow clone has no commit %q; "+
			"fetch it, or run `git fetch --unshallow` (fetch-depth: 0 in actions/checkout)", ref)
	}
	return "", fmt.Errorf("git knows no commit %q; check the name, or fetch it", ref)
}

// FileAt returns a file as a commit has it, up to a limit. It reports false only if the commit has no such file.
func (r *Repo) FileAt(commit, path string, limit int64) ([]byte, bool, error) {
	text, found, err := r.Blob(commit+":"+path, limit)
	if found || err != nil {
		return text, found, err
	}
	listed, err := r.Output("--literal-pathspecs", "ls-tree", "--name-only", commit, "--", path)
	if listed != "" {
		err = fmt.Errorf("%s is too large, or this partial clone has not fetched it; `git show %s:%[1]s` fetches it", path, commit)
	}
	return nil, false, err
}

// ObjectIDs maps the path of each file of a commit to the id of its content. For many files, that is far quicker than
// "commit:path", for each of which git unpacks every folder on the way.
func (r *Repo) ObjectIDs(commit string) (map[string]string, error) {
	listing, err := r.Output("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	ids := make(map[string]string, strings.Count(listing, "\x00"))
	for entry := range strings.SplitSeq(listing, "\x00") {
		if modeKindID, path, ok := strings.Cut(entry, "\t"); ok {
			ids[path] = modeKindID[strings.LastIndexByte(modeKindID, ' ')+1:]
		}
	}
	return ids, err
}

// InHead reports whether the last commit has a file or a folder.
func (r *Repo) InHead(path string) (bool, error) {
	kind, err := r.readObject("HEAD:"+path, func(int64, io.Reader) error { return nil })
	return kind != "", err
}

// OnceHeld reports whether a commit that this clone has changed a path.
func (r *Repo) OnceHeld(path string) bool {
	commit, _ := r.Output("--literal-pathspecs", "rev-list", "--max-count=1", "HEAD", "--", path) // a new repository has no history
	return commit != ""
}
