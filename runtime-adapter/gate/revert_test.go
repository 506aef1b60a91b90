package gate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestGitMayNotRevertAProtectedFile(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	project := newProject(t)
	lock, adapter := filepath.Join(project, "opencode.lock.json"), filepath.Join(project, ".opencode", "plugins", "integrity.js")
	write := func(path, text string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) {
		args = append([]string{"-C", project, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)
		if out, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	judge := func(state, refused, passed string) {
		t.Helper()
		for want, lines := range map[bool]string{true: refused, false: passed} {
			for command := range strings.SplitSeq(lines, "\n") {
				if got := Tampering(command, project, []string{lock, adapter}); (got != "") != want {
					t.Errorf("%s: %s: got %q, want refused to be %v", state, strings.TrimSpace(command), got, want)
				}
			}
		}
	}
	git("init", "-q")
	git("add", "-A")
	git("commit", "-qm", "no lock")
	write(lock, "first\n")
	judge("untracked", `git clean -f
		git clean -fdx '*.json'
		git stash -u
		git add -A && git stash
		git add . && git reset --hard`, `git stash
		git reset --hard
		git checkout .
		git add . && git checkout .
		git clean -n
		git clean -fX
		git clean -fd src
		git clean -fd -e opencode.lock.json
		cd src && git clean -fd`)

	git("add", "-A")
	git("commit", "-qm", "lock")
	write(lock, "first\r\n")
	judge("committed", `git reset --hard HEAD~1
		git restore --source=HEAD~1 .`, `git stash -u
		git reset --hard
		git reset --hard "$base"
		git checkout .
		git checkout -f HEAD~1
		git restore .
		git clean -fdx`)

	write(lock, "second\n")
	judge("edited", `git stash
		git stash push -m wip
		git stash save two words
		git stash -- .
		cd src && git stash
		cd "$dir" && git stash
		cd missing; git checkout .
		sh -c 'git checkout .'
		git checkout HEAD .
		git checkout -- '*.json'
		git checkout -f
		git switch --discard-changes other
		git -C src restore :/
		git restore ':!src'
		git restore $(git diff --name-only)
		git restore -SW .
		git reset --hard not-fetched-yet
		git checkout-index -af`, `git stash list
		git stash show -p -- opencode.lock.json
		git stash push -m opencode.lock.json src
		git stash -- . ':!opencode.lock.json'
		git stash -- ':(exclude)*.json'
		git checkout other
		git checkout "$branch"
		git checkout -b new
		git checkout -- src
		git restore --staged opencode.lock.json
		git reset HEAD~1
		git clean -fd
		cd src && git checkout .
		git -C src restore .
		git -C ../outside stash`)

	git("add", "-A")
	judge("staged", "git stash\ngit checkout HEAD -- .", "git checkout .\ngit restore .")

	git("commit", "-qm", "again")
	write(adapter, "")
	judge("in an untracked folder", "git clean -fd\ngit clean -f .opencode", "git clean -f\ngit clean -fdX")
	write(filepath.Join(project, ".git", "info", "exclude"), ".opencode\n")
	judge("ignored", "git clean -fdx\ngit clean -fdX\ngit stash --all", "git clean -fd\ngit stash -u\ngit add -A; git stash")
}
