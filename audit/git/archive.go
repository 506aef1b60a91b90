package git

import (
	"path"
	"slices"
	"strings"
)

// FirstNotArchived returns the index of the first path that `git archive` leaves out or rewrites, or -1. It is for a warning,
// so a failure of git's is -1 too.
func (r *Repo) FirstNotArchived(paths []string) int {
	// export-ignore on a folder is not handed down, so each folder is asked about, as git does: with a slash.
	first := make(map[string]int, len(paths))
	var question strings.Builder
	for i, name := range paths {
		for at := name; at != "./" && !strings.HasPrefix(at, "../"); at = path.Dir(strings.TrimSuffix(at, "/")) + "/" {
			if _, asked := first[at]; asked {
				break
			}
			first[at] = i
			question.WriteString(at + "\x00")
		}
	}
	// With --all, git says nothing of a path that has no attribute. Without the flush, it makes no system call for each.
	cmd, _ := r.command([]string{"check-attr", "--stdin", "-z", "--all"})
	cmd.Env = append(slices.Clip(cmd.Env), "GIT_FLUSH=0")
	cmd.Stdin = strings.NewReader(question.String())
	answer, _ := cmd.Output()
	for fields := range slices.Chunk(strings.Split(string(answer), "\x00"), 3) {
		if len(fields) == 3 && (fields[1] == "export-ignore" || fields[1] == "export-subst") && fields[2] == "set" {
			return first[fields[0]]
		}
	}
	return -1
}

// HeadOf returns the commit that is checked out in a repository inside this one, or "".
func (r *Repo) HeadOf(folder string) string {
	id, _ := r.Output("--git-dir="+path.Join(folder, ".git"), "rev-parse", "--verify", "--quiet", "HEAD") // it may have no commit yet
	return strings.TrimSpace(id)
}
