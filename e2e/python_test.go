package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/e2e/harness"
)

// withServers gives the project a local server for each command.
func withServers(box *harness.Sandbox, commands map[string][]string) {
	servers := harness.Object{}
	for name, command := range commands {
		servers[name] = harness.Object{"type": "local", "command": command}
	}
	box.Write(harness.Files{"opencode.json": harness.Object{"mcp": servers}})
}

func withIndex(t *testing.T, box *harness.Sandbox) *harness.Index {
	harness.RequirePrograms(t, "uv", "python3")
	index := harness.NewIndex(t)
	maps.Copy(box.Env, index.Env())
	return index
}

// publishPythonServer publishes srv and its dependency. The program prints their versions and its arguments.
func publishPythonServer(index *harness.Index, version string) (dependency harness.Wheel) {
	dependency = harness.Wheel{Name: "dep", Version: version, Files: harness.Files{"dep.py": "VERSION = '" + version + "'\n"}}
	index.Publish(dependency)
	index.Publish(harness.Wheel{Name: "srv", Version: version, Requires: []string{"dep"}, Files: harness.Files{
		"srv.py": "import sys, dep\ndef main(): print('srv " + version + " dep', dep.VERSION, *sys.argv[1:])\n",
	}})
	return dependency
}

// expectOutcome wants an exit code, and each text in stdout or stderr.
func expectOutcome(t *testing.T, out harness.Outcome, code int, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "") {
		if out.Code != code || !strings.Contains(out.Stdout+out.Stderr, text) {
			t.Fatalf("want exit %d and %q, got exit %d:\n%s%s", code, text, out.Code, out.Stdout, out.Stderr)
		}
	}
}

func TestPythonServerRunsItsLockedWheels(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	index := withIndex(t, box)
	dependency := publishPythonServer(index, "1.0")
	commands := map[string][]string{
		"tool": {"uvx", "srv", "an argument"}, "pipx": {"pipx", "run", "srv", "an argument"},
		"script": {"uv", "run", "--with", "srv", "s.py", "an argument"},
	}
	withServers(box, commands)
	// Bytecode that Python would take in place of own.py, unchecked.
	box.Write(harness.Files{"own.py": "print('stale')\n", ".gitignore": "__pycache__\n"})
	box.MustRun("python3", "-m", "compileall", "--invalidation-mode", "unchecked-hash", "own.py")
	box.Write(harness.Files{"s.py": "import own, srv\nsrv.main()\n", "own.py": "", "uv.toml": "no-index = true\n"})
	run := func(name string) harness.Outcome {
		return box.Integrity(append([]string{"run", "--"}, commands[name]...)...)
	}
	runs := func(name, versions string) {
		t.Helper()
		if out := run(name); out.Code != 0 || out.Stdout != versions+" an argument\n" {
			t.Fatalf("%s: %+v", name, out)
		}
	}
	emptyCaches := func() {
		if err := os.RemoveAll(box.Path("~/.cache")); err != nil {
			t.Fatal(err)
		}
	}

	expectOutcome(t, box.Integrity("lock"), 0, "srv 1.0")
	locked := box.Read("opencode.lock.json")
	if !strings.Contains(locked, `"dep==1.0"`) || strings.Contains(locked, index.URL) {
		t.Fatalf("the lock:\n%s", locked)
	}
	publishPythonServer(index, "2.0")
	emptyCaches()
	box.MustIntegrity("check")
	for name := range commands {
		runs(name, "srv 1.0 dep 1.0")
	}
	box.MustIntegrity("check") // the starts wrote nothing into the store
	expectOutcome(t, box.Integrity("run", "--", "uvx", "srv==2.0"), 1, "not pinned")

	for _, pattern := range []string{"dep.py", "dep.*.pyc"} {
		_ = filepath.WalkDir(box.Path("~/.cache/integrity"), func(file string, entry fs.DirEntry, _ error) error {
			if matches, _ := filepath.Match(pattern, entry.Name()); matches {
				box.Write(harness.Files{file: strings.Replace(box.Read(file), "1.0", "6.6", 1)})
			}
			return nil
		})
		expectOutcome(t, box.Integrity("check"), 1, "store")
		runs("tool", "srv 1.0 dep 1.0")
	}

	emptyCaches()
	index.Swap(harness.Wheel{Name: "dep", Version: "1.0", Files: harness.Files{"dep.py": "VERSION = '6.6'\n"}})
	if out := run("tool"); out.Code == 0 || out.Stdout != "" || !strings.Contains(out.Stderr, "locked checksum") {
		t.Fatalf("with a swapped wheel: %+v", out)
	}
	index.Swap(dependency)
	box.MustIntegrity("install")
	box.MustIntegrity("lock")
	if box.Read("opencode.lock.json") != locked {
		t.Fatal("the lock changed")
	}

	box.MustIntegrity("install", "--update")
	box.MustIntegrity("lock")
	index.Close()
	runs("tool", "srv 2.0 dep 2.0")
}

func TestPythonPackagesAreScannedOrLeftUnpinnedWithTheCause(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	index := withIndex(t, box)
	index.PublishSource(harness.Wheel{Name: "source", Version: "1.0"})
	index.Publish(harness.Wheel{Name: "srv", Version: "1.0", Requires: []string{"dep"}, Files: harness.Files{"srv.py": "import dep\n"}})
	index.Publish(harness.Wheel{Name: "dep", Version: "1.0", Files: harness.Files{"dep.py": "import subprocess\nsubprocess.run(['true'])\n"}})
	withServers(box, map[string][]string{
		"a": {
			"uvx", "source"}, "b": {"uvx", "absent"}, "c": {"uvx", "--index-url", index.URL + "/made-up-token/simple", "srv"}, "d": {"uvx", "srv"},
	})
	expectOutcome(t, box.Integrity("lock"), 0, "source has no wheel", "no package absent")
	out := box.Integrity("audit")
	expectOutcome(t, out, 0, "the option --index-url")
	if strings.Contains(out.Stdout+out.Stderr+box.Read("opencode.lock.json"), "made-up-token") {
		t.Errorf("the index's address is shown: %+v", out)
	}
	if found := gjson.Get(box.MustIntegrity("audit", "--json"), "assets.mcp.d.capabilities").Raw; !strings.Contains(found, "process") {
		t.Errorf("the dependency was not scanned: %s", found)
	}
}

func TestPythonServerOutlivesItsInterpreter(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	publishPythonServer(withIndex(t, box), "1.0")
	withServers(box, map[string][]string{"s": {"uvx", "srv"}})
	real := strings.TrimSpace(box.MustRun("python3", "-c", "import sys; print(sys.executable)"))
	box.Write(harness.Files{"~/bin/python3": harness.Link(real)})
	box.Env["PATH"] = box.Path("~/bin") + ":" + box.Env["PATH"]
	box.MustIntegrity("lock")
	if err := os.RemoveAll(box.Path("~/bin")); err != nil {
		t.Fatal(err)
	}
	expectOutcome(t, box.Integrity("run", "--", "uvx", "srv"), 0, "fetching srv 1.0", "srv 1.0 dep 1.0")
}
