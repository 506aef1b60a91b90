package git

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// workTree is a scratch repository.
type workTree struct {
	*testing.T
	root string
}

// newWorkTree commits files that hold their own names.
func newWorkTree(t *testing.T, format string, names ...string) workTree {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	w := workTree{t, t.TempDir()}
	w.git("init", "--quiet", "--object-format="+format)
	for _, name := range names {
		w.write(name, name)
	}
	w.git("add", "--all")
	w.git("commit", "--quiet", "--allow-empty", "--message=first")
	return w
}

func (w workTree) git(args ...string) string {
	w.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = w.root, environment(w.root)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w workTree) write(name, text string) {
	path := filepath.Join(w.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		w.Fatal(err)
	}
}

func (w workTree) open() *Repo {
	repo, err := Open(w.root)
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(repo.Close)
	return repo
}

func paths(span Span) string {
	var names []string
	for _, entry := range span {
		names = append(names, entry.Path)
	}
	return strings.Join(names, " ")
}

func TestIndexTellsAFolderFromTheNamesThatSortAroundIt(t *testing.T) {
	index := newWorkTree(t, "sha1", "a-b", "a.js", "a/b/c", "a/é", "a0", "ab/c").open().Index
	for folder, want := range map[string]string{"a": "a/b/c a/é", "a/b": "a/b/c", "a0": "", "b": "", "": "a-b a.js a/b/c a/é a0 ab/c"} {
		if got := paths(index.Below(folder)); got != want {
			t.Errorf("below %q: got %q, want %q", folder, got, want)
		}
	}
	for name, want := range map[string]bool{"b": true, "é": true, "c": false} {
		if got := index.Below("a").Child(len("a/"), name).Tracked(); got != want {
			t.Errorf("a/%s: tracked = %t", name, got)
		}
	}
}

func TestEntryKnowsItsContentInBothObjectFormats(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		entry, _ := newWorkTree(t, format, "file").open().Index.Find("file")
		for text, want := range map[string]bool{"file": true, "File": false, "": false} {
			if entry.Holds([]byte(text)) != want || entry.HoldsStream(int64(len(text)), strings.NewReader(text)) != want {
				t.Errorf("%s: holding %q should be %t", format, text, want)
			}
		}
	}
}

func TestIgnoredAnswersMoreThanAPipeHolds(t *testing.T) {
	w := newWorkTree(t, "sha1")
	w.write(".gitignore", "*.log\n!kept.log\n")
	const times = 2000
	got, err := w.open().Ignored(slices.Repeat([]string{"a.log", "kept.log", "a.js", ":(odd).log"}, times))
	if err != nil || !slices.Equal(got, slices.Repeat([]bool{true, false, false, true}, times)) {
		t.Errorf("got %v..., %v", got[:4], err)
	}
}

func TestFileAtTellsAbsentFromTooLarge(t *testing.T) {
	w := newWorkTree(t, "sha1", "dir/file")
	w.write("dir/file", "edited")
	repo := w.open()
	head, err := repo.Commit("HEAD")
	if err != nil || head != w.git("rev-parse", "HEAD") {
		t.Fatalf("HEAD is %q, %v", head, err)
	}
	if _, _, err := repo.FileAt(head, "dir/file", 3); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("past the limit: %v", err)
	}
	for path, want := range map[string]string{"dir/file": "dir/file", "absent": "", "x\nHEAD:dir/file": ""} {
		if text, found, err := repo.FileAt(head, path, 100); string(text) != want || found != (want != "") || err != nil {
			t.Errorf("%q: got %q, %t, %v", path, text, found, err)
		}
	}
	for _, ref := range []string{"absent", "--all", "^HEAD"} {
		if id, err := repo.Commit(ref); err == nil {
			t.Errorf("%s is taken for the commit %q", ref, id)
		}
	}
}

func TestABlobThatIsClosedEarlyDoesNotSpoilTheNext(t *testing.T) {
	w := newWorkTree(t, "sha1", "small")
	w.write("large", strings.Repeat("x", 1<<20))
	w.git("add", "large")
	repo := w.open()
	large := repo.OpenBlob(repo.Index[0])
	if _, err := large.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	large.Close()
	if text, err := io.ReadAll(repo.OpenBlob(repo.Index[1])); string(text) != "small" || err != nil {
		t.Errorf("got %.20q, %v", text, err)
	}
}

func TestDropIntentToAddKeepsEmptyFiles(t *testing.T) {
	w := newWorkTree(t, "sha1", "committed")
	w.write("empty", "")
	w.write("intended", "text")
	w.git("add", "empty")
	w.git("add", "--intent-to-add", "intended")
	repo := w.open()
	if err := repo.DropIntentToAdd(); err != nil || paths(repo.Index) != "committed empty" {
		t.Errorf("got %q, %v", paths(repo.Index), err)
	}
}

func TestFindRootIsNotMisledByWhatIsOnlyNamedDotGit(t *testing.T) {
	w := newWorkTree(t, "sha1", "file")
	w.write("folder/.git/index.js", "code")
	w.write("script/.git", "gitdir: .git; echo code")
	w.git("worktree", "add", "--quiet", "linked")
	for dir, want := range map[string]string{"folder": ".", "script": ".", "linked/below": "linked"} {
		if got := FindRoot(filepath.Join(w.root, dir)); got != filepath.Join(w.root, want) {
			t.Errorf("%s: got %s", dir, got)
		}
	}
}

func TestOpenIgnoresTheVariablesOfAnotherRepositorysHook(t *testing.T) {
	w, other := newWorkTree(t, "sha1", "own"), newWorkTree(t, "sha1", "other")
	t.Chdir(other.root)
	t.Setenv("GIT_DIR", filepath.Join(other.root, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(other.root, ".git", "index"))
	if got := paths(w.open().Index); got != "own" {
		t.Errorf("got %q", got)
	}
}

func TestOpenRunsNoFileSystemMonitor(t *testing.T) {
	w := newWorkTree(t, "sha1", "file")
	w.git("config", "core.fsmonitor", "echo >monitor-ran")
	w.open()
	marker := filepath.Join(w.root, "monitor-ran")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the monitor ran")
	}
	w.git("ls-files")
	if _, err := os.Stat(marker); err != nil {
		t.Error("plain git does not run the monitor either, so this proves nothing")
	}
}
