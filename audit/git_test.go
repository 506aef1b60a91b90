package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"integrity/audit/tree"
	"integrity/lockfile"
)

// gitlink stages a submodule that was never fetched.
func gitlink(name, digit string) step {
	return all(git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat(digit, 40)+","+name),
		func(w *world) { w.must(os.MkdirAll(w.path(name), 0o777)) })
}

func TestASubmoduleIsLockedByItsCommit(t *testing.T) {
	for _, name := range []string{".opencode", ".opencode/skills/s/vendor", ".claude/skills", "third party/lib"} {
		for _, staged := range []bool{false, true} {
			w := newWorld(t, put("AGENTS.md", ""), commit)
			w.options.Staged = staged
			for _, c := range []struct {
				change step
				want   string
			}{{gitlink(name, "a"), "added"}, {gitlink(name, "b"), "changed: commit"}, {git("rm", "-qf", name), "removed"}} {
				w.lock()
				w.do(commit)
				w.wantClean()
				w.do(c.change)
				w.wantDrift("submodule " + name + " " + c.want)
			}
		}
	}
}

func TestASubmoduleCanBeIgnoredOrLeftToANestedLock(t *testing.T) {
	w := newWorld(t, put(".opencode/integrity.json", `{"ignore":["path:vendor"]}`, "app/"+lockfile.FileName,
		`{"assets":{},"schemaVersion":3}`))
	w.lock()
	w.do(gitlink("vendor/zlib", "a"))
	w.wantClean()
	w.do(gitlink("app/lib", "a"))
	if drift := w.check().Drift; len(drift) != 1 || drift[0].Project != "app" {
		t.Errorf("drift: %v", drift)
	}
}

func TestCommittingAnIgnoredFileEndsItsLeaveToBeAbsent(t *testing.T) {
	w := newWorld(t, put(".gitignore", plugin, plugin, ""))
	w.lock()
	w.do(git("add", "-f", plugin))
	w.wantDrift("git now tracks " + plugin)
	if update := w.lock(); len(update.Drift) > 0 {
		t.Errorf("left after the lock: %v", update.Drift)
	}
	w.do(commit, git("rm", "-q", plugin), commit, freshClone())
	w.wantDrift("removed")
}

func TestALockCannotExcuseADeletion(t *testing.T) {
	excuse := sub(lockfile.FileName, `"sources": [`, `"installed": ["`+plugin+`"], "sources": [`)
	for name, after := range map[string]step{
		"unstaged":  all(),
		"staged":    git("add", "-A"),
		"ignored":   all(put(".gitignore", plugin), git("add", "-A")),
		"committed": all(commit, commit, freshClone()),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, put(plugin, ""))
			w.lock()
			w.do(commit, excuse, remove(plugin), after)
			w.wantDrift("removed")
		})
	}
}

func TestWhatGitNeverHadOrHasLetGoMayBeAbsent(t *testing.T) {
	for name, setup := range map[string]step{
		"excluded on one machine": put(".git/info/exclude", "dist", "dist/s.js", ""),
		"no longer tracked":       all(put("dist/s.js", ""), commit, git("rm", "-qr", "--cached", "dist"), put(".gitignore", "dist/")),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, config(`{"plugin":["./dist"]}`), setup)
			w.lock()
			w.do(git("add", "-A"))
			w.options.Staged = true
			w.wantClean()
			w.options.Staged = false
			w.do(commit, freshClone())
			w.wantClean()
		})
	}
}

func TestAGitInTheProjectIsNeverRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are shell scripts")
	}
	real, err := exec.LookPath("git")
	w := newWorld(t, put("AGENTS.md", ""))
	w.must(err)
	marking := "#!/bin/sh\n: >'" + w.path("ran") + "'\n"
	w.do(put("bin/git", marking, "bin/tool", marking, "~/wrapper/git", "#!/bin/sh\ntool 2>/dev/null\nexec '"+real+"' \"$@\"\n"),
		link("~/links/git", w.path("bin/git")), link("~/linked", w.path("bin")))
	for _, script := range []string{"bin/git", "bin/tool", "~/wrapper/git"} {
		w.must(os.Chmod(w.path(script), 0o755))
	}
	t.Chdir(w.root)
	inside := strings.Join([]string{"bin", w.path("bin"), w.path("~/links"), w.path("~/linked")}, string(filepath.ListSeparator))
	t.Setenv("PATH", inside+string(filepath.ListSeparator)+w.path("~/wrapper"))
	w.lock()
	w.wantClean()
	t.Setenv("PATH", inside)
	if _, err := w.tryCheck(); err == nil || !strings.Contains(err.Error(), "only from inside the repository") {
		t.Errorf("got %v", err)
	}
	if tree.Exists(w.path("ran")) {
		t.Error("a program of the project ran")
	}
}
