// Package git asks the machine's git what a repository tracks, ignores and once held.
// It uses only plumbing that reads, and never lets git run a hook, a filter, a file-system monitor or a fetch.
package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"integrity/audit/program"
)

// Repo is one work tree. It is safe for concurrent use, and must be closed.
type Repo struct {
	Root string
	// Index is sorted by path.
	Index Span

	program                    string
	env                        []string
	ignores, attributes, blobs *batch
	// skipsFiles says that some entry has the skip-worktree bit.
	skipsFiles bool
	config     func() config
	missing    func() map[string]bool
}

// IsMarker reports whether the entry named .git at path is really git's: a repository or a pointer to one.
func IsMarker(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		return !slices.ContainsFunc([]string{"HEAD", "objects", "refs"}, func(name string) bool {
			_, err := os.Lstat(filepath.Join(path, name))
			return err != nil
		})
	}
	target, ok := readPointer(path, info)
	// A shell would run what follows a semicolon or a backtick.
	return ok && !strings.ContainsAny(target, "\r\n;`$|&<>") && strings.Contains(target, ".git")
}

// readPointer returns where a .git file says that its repository is.
func readPointer(path string, info fs.FileInfo) (target string, ok bool) {
	const longest = 4096
	if !info.Mode().IsRegular() || info.Size() > longest {
		return "", false
	}
	text, _ := os.ReadFile(path) // unreadable is no marker, and is then hashed or refused as any file
	return strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
}

// FindRoot returns the top of the work tree that holds dir, or "".
func FindRoot(dir string) string {
	for {
		if marker := filepath.Join(dir, ".git"); IsMarker(marker) || pointsToRepository(marker) {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// pointsToRepository accepts the pointers that IsMarker is too strict for, as long as they lead somewhere.
func pointsToRepository(marker string) bool {
	info, err := os.Stat(marker)
	if err != nil {
		return false
	}
	target, ok := readPointer(marker, info)
	if !ok {
		return false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(marker), target)
	}
	_, err = os.Stat(filepath.Join(target, "HEAD"))
	return err == nil
}

// Open reads the index of the work tree at root.
func Open(root string) (*Repo, error) { return OpenRemembering(root, nil) }

// RememberIndex may return what read returned earlier, as long as the index file has not changed since.
type RememberIndex func(file string, read func() (Span, error)) (Span, error)

// OpenRemembering is Open for a program that opens one repository again and again. remember may be nil.
func OpenRemembering(root string, remember RememberIndex) (*Repo, error) {
	r := &Repo{Root: root, env: environment(root)}
	r.ignores = &batch{repo: r, args: []string{"check-ignore", "--stdin", "-z", "--verbose", "--non-matching", "--no-index"}}
	r.blobs = &batch{repo: r, args: []string{"cat-file", "--batch"}}
	r.attributes = &batch{repo: r, args: append([]string{"check-attr", "--stdin", "-z"}, attributeNames[:]...)}
	r.config, r.missing = sync.OnceValue(r.readConfig), sync.OnceValue(r.readMissing)
	var err error
	if r.program, err = program.FindOutside("git", root); err != nil {
		return r, errors.New("this is a git repository, but git is not on PATH, or only from inside the repository; install it")
	}
	read := func() (Span, error) {
		listing, err := r.Output("ls-files", "-z", "--stage", "-t")
		return parseIndex(listing), err
	}
	if remember == nil {
		r.Index, err = read()
	} else if file, decides := indexFile(root); decides {
		r.Index, err = remember(file, read)
	} else {
		r.Index, err = read()
	}
	r.skipsFiles = slices.ContainsFunc(r.Index, Entry.skipped)
	return r, err
}

// indexFile is where a work tree's index lies, and whether that file alone decides what git lists. In a sparse
// checkout it does not, since git looks at which files are present.
func indexFile(root string) (file string, decides bool) {
	dir := filepath.Join(root, ".git")
	info, err := os.Stat(dir)
	if err != nil || os.Getenv("GIT_INDEX_FILE") != "" {
		return "", false
	}
	if target, isPointer := readPointer(dir, info); isPointer {
		if dir = target; !filepath.IsAbs(target) {
			dir = filepath.Join(root, target)
		}
	}
	_, err = os.Lstat(filepath.Join(dir, "info", "sparse-checkout"))
	return filepath.Join(dir, "index"), errors.Is(err, fs.ErrNotExist)
}

// environment drops the variables by which git, running us as a hook, points at its own repository.
// The index is kept for that repository alone, since `git commit -a` stages into a temporary one.
func environment(root string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}, name) ||
			strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
	})
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		if cwd, err := os.Getwd(); err == nil {
			if real, err := filepath.EvalSymlinks(cwd); err == nil {
				cwd = real
			}
			if sameFolder(FindRoot(cwd), root) {
				env = append(env, "GIT_INDEX_FILE="+index)
			}
		}
	}
	return append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_FLUSH=1", "LC_ALL=C",
		"PATH="+program.PathOutside(root))
}

// sameFolder asks the file system, since a folder has many spellings where case is ignored.
func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (r *Repo) command(args []string) (*exec.Cmd, *bytes.Buffer) {
	cmd := exec.Command(r.program, append([]string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	stderr := &bytes.Buffer{}
	cmd.Dir, cmd.Env, cmd.Stderr = r.Root, r.env, stderr
	return cmd, stderr
}

// Output runs a git command that only reads, and returns what it prints.
func (r *Repo) Output(args ...string) (string, error) {
	cmd, stderr := r.command(args)
	var out strings.Builder
	// The listing is a little larger than the index; growing into it would copy it many times.
	if info, err := os.Stat(filepath.Join(r.Root, ".git", "index")); err == nil && args[0] == "ls-files" {
		out.Grow(int(min(info.Size(), 1<<28)))
	}
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		widen(pipe)
		err = cmd.Start()
	}
	if err == nil {
		_, err = io.Copy(&out, pipe)
		err = cmp.Or(cmd.Wait(), err)
	}
	if err != nil {
		return "", failure(args[0], err, stderr)
	}
	return out.String(), nil
}

func failure(command string, err error, stderr *bytes.Buffer) error {
	all := strings.TrimSpace(stderr.String())
	said, _, _ := strings.Cut(all[max(0, strings.Index(all, "fatal: ")):], "\n")
	if said == "" {
		return fmt.Errorf("git %s: %w", command, err)
	}
	// Git's own advice has the path as git wants it, and quoted.
	if i := strings.LastIndex(all, "git config --global --add safe.directory "); i >= 0 {
		said += "; it belongs to another user, as in a container. If you trust it, run `" + all[i:] + "`"
	}
	return fmt.Errorf("git %s: %s", command, strings.TrimPrefix(said, "fatal: "))
}

// Close ends the git processes that were kept for further questions. It accepts a nil Repo.
func (r *Repo) Close() {
	if r != nil {
		r.ignores.close()
		r.attributes.close()
		r.blobs.close()
	}
}
