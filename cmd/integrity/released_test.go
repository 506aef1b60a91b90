package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// TestReleasedDataOpensWhole uses a lock that a build with schemaVersion 2 wrote, and an approval in that build's format.
func TestReleasedDataOpensWhole(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it is driven by a shell")
	}
	home := t.TempDir()
	r := &reader{T: t, dir: tree.Resolved(t.TempDir()), env: append(scratchEnv(home), "PATH="+os.Getenv("PATH"), "INTEGRITY_OFFLINE=1")}
	r.must(os.CopyFS(r.dir, os.DirFS(filepath.Join(repository, "testdata", "schema-2"))))
	lock, err := os.ReadFile(filepath.Join(r.dir, lockfile.FileName))
	r.must(err)
	approved := filepath.Join(home, ".local", "state", "opencode", "integrity", "approved")
	r.must(os.MkdirAll(approved, 0o700))
	record := fmt.Appendf(nil, "project %q\nhidden \"skill draft\"\n\n%s", r.dir, lock)
	r.must(os.WriteFile(filepath.Join(approved, strings.TrimPrefix(hash.Bytes([]byte(r.dir)).String(), "blake3:")), record, 0o600))
	want := func(command string, code int, texts ...string) {
		t.Helper()
		output, got := r.run(command)
		for _, text := range texts {
			if !strings.Contains(output, text) {
				got = -1
			}
		}
		if got != code {
			t.Errorf("%s: want exit %d and %q, got:\n%s", command, code, texts, output)
		}
	}

	want("integrity check", exitFailed, "added  file .opencode/context", "1 asset differs", "has schemaVersion 2", "`integrity lock`")
	r.prepare("mv .opencode/context ..")
	want("integrity audit --strict --live", exitOK, "accepted", "1 server answered")
	want("integrity exec -- true", exitOK)
	r.prepare("mv ../context .opencode")
	want("integrity lock", exitOK)
	want("cat "+lockfile.FileName, exitOK, `"schemaVersion": 3`, "instruction-override", "Lists pages", `"mode": "enforce"`)
	want("integrity exec -- true", exitOK)
}
