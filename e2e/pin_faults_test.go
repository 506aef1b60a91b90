package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"integrity/e2e/harness"
)

func TestLockNeverUnpins(t *testing.T) {
	box := pinnedServer(t)
	publishServer(box, "2.0.0")
	git, _ := exec.LookPath("git")
	box.Write(harness.Files{box.Env["TMPDIR"] + "/bin/git": harness.Link(git)})
	fails := func(name, text, spec string, lock func() harness.Outcome) {
		t.Run(name, func(t *testing.T) {
			declareServers(box, []string{"npx", spec})
			removeAll(box, "~/.npm")
			before := everythingButNpmsOwn(box)
			wantOutcome(t, lock(), 2, text)
			if after := everythingButNpmsOwn(box); after != before {
				t.Errorf("files changed from\n%s\nto\n%s", before, after)
			}
		})
	}
	lock := func() harness.Outcome { return box.Integrity("lock") }
	fails("a 404", "your registry does not have it", "other", lock)
	fails("no such version", "no such version", "srv@9.0.0", lock)
	fails("a variable", "depends on a variable", "srv@{env:V}", lock)
	fails("no npm", "there is no npm", "srv@2.0.0", func() harness.Outcome {
		return box.Run("env", "PATH="+box.Env["TMPDIR"]+"/bin", harness.Program(t, "integrity"), "lock")
	})
	fails("no network", "cannot reach the server", "srv@2.0.0", func() harness.Outcome {
		box.Registry.SetOff(true)
		defer box.Registry.SetOff(false)
		return lock()
	})
	fails("Ctrl-C", "interrupted", "srv@2.0.0", func() harness.Outcome { return interrupted(t, box, "lock") })
	fails("a full disk", "the disk is full", "srv@2.0.0", func() harness.Outcome {
		return box.Run("sh", "-c", `export XDG_CACHE_HOME=$(mktemp -d) && mount -t tmpfs -o size=12k none $XDG_CACHE_HOME || exit 9
			integrity lock; code=$?; [ -z "$(ls -A $XDG_CACHE_HOME)" ] || code=8; umount $XDG_CACHE_HOME; exit $code`)
	})

	hits := len(box.Registry.Hits())
	if wantOutcome(t, box.Integrity("lock", "--offline"), 0, "not pinned: mcp s0"); len(box.Registry.Hits()) != hits {
		t.Error("--offline used the network")
	}
	declareServers(box, []string{"npx", "other"})
	wantOutcome(t, lock(), 0, "other is not pinned: your registry does not have it")
	wantOutcome(t, box.Integrity("install"), 0, "could not be fetched")
}

// interrupted sends SIGINT to a command once its npm waits for a registry.
func interrupted(t *testing.T, box *harness.Sandbox, args ...string) harness.Outcome {
	asked := make(chan struct{}, 9)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked <- struct{}{}; <-r.Context().Done() }))
	defer silent.Close()
	var stderr strings.Builder
	cmd := box.Command(harness.Program(t, "integrity"), args...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "npm_config_registry="+silent.URL), &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	harness.Until(t, "npm asks", func() bool { return len(asked) > 0 })
	signalProcess(t, cmd.Process, os.Interrupt)
	_ = cmd.Wait()
	return harness.Outcome{Code: cmd.ProcessState.ExitCode(), Stderr: stderr.String()}
}

func TestRunStartsNothingButTheLockedBytes(t *testing.T) {
	box := pinnedServer(t)
	locked := box.Read("opencode.lock.json")
	fails := func(code int, text string, run func() harness.Outcome) {
		t.Helper()
		goCold(box)
		got := run()
		if wantOutcome(t, got, code, text); got.Stdout != "" || box.Exists("~/starts") || box.Exists("~/.cache/integrity") {
			t.Errorf("%s: it printed %q, started the server, or left a store", text, got.Stdout)
		}
	}
	run := func() harness.Outcome { return box.Integrity("run", "--", "npx", "srv") }
	fails(2, "interrupted", func() harness.Outcome { return interrupted(t, box, "run", "--", "npx", "srv") })

	otherDigest := regexp.MustCompile(`"digest": "blake3:\w+"`).ReplaceAllString(locked, `"digest": "blake3:`+strings.Repeat("1", 64)+`"`)
	box.MustIntegrity("install")
	box.Write(harness.Files{"opencode.lock.json": otherDigest})
	wantOutcome(t, box.Integrity("check"), 1, "other bytes of srv 1.0.0")
	fails(1, "differs from the lock", run)
	box.Write(harness.Files{"opencode.lock.json": strings.ReplaceAll(locked, `"version": "1.0.0"`, `"version": "--registry=x"`)})
	fails(2, "the lock cannot be installed", run)

	box.Write(harness.Files{"opencode.lock.json": locked})
	box.Registry.Publish(harness.Object{"name": "dep", "version": "1.0.0"}, harness.Files{"index.js": `module.exports = "swapped"`})
	fails(1, "does not have the locked checksum", run)
}

// OpenCode's installer leaves a bare entry for an optional dependency that the registry lacks.
func TestAnOptionalDependencyMayBeMissing(t *testing.T) {
	box := harness.New(t)
	box.Registry.Publish(harness.Object{"name": "demo", "version": "1.0.0", "optionalDependencies": harness.Object{"gone": "1"}}, nil)
	box.Write(harness.Files{"opencode.json": harness.Object{"plugin": []string{"demo@1.0.0"}}})
	box.MustIntegrity("lock")
	locked := strings.Replace(box.Read("opencode.lock.json"), `"tree": {`,
		`"tree": {"node_modules/demo/node_modules/gone": {"npm": {"optional": true}},`, 1)
	box.Write(harness.Files{"opencode.lock.json": locked})
	removeAll(box, "~/.cache")
	box.MustIntegrity("install")
	box.MustIntegrity("check", "--strict")
}
