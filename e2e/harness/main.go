// Package harness drives real OpenCode V1 and V2 from Go tests, with a scripted
// model and an npm registry on loopback. Nothing it starts can reach a network.
package harness

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// The outer test process prepares what needs the network and tells the isolated one through these variables.
const (
	envPackages = "INTEGRITY_E2E_PACKAGES"
	envPrograms = "INTEGRITY_E2E_PROGRAMS"
	envModule   = "INTEGRITY_E2E_MODULE"
)

// unavailable is why OpenCode cannot run in this process, if it cannot.
var unavailable error

// Main is the body of TestMain. It installs OpenCode, builds integrity and the
// given main packages, and runs the tests again in a process that has only
// loopback and takes all its descendants with it when it ends.
func Main(m *testing.M, programs ...string) int {
	flag.Parse()
	if os.Getenv(envPackages) != "" {
		unavailable = finishIsolation()
		return m.Run()
	}
	if testing.Short() {
		return m.Run()
	}
	if unavailable = canIsolate(); unavailable != nil {
		return m.Run()
	}
	packages, err := installPackages()
	if err != nil {
		unavailable = err
		return m.Run()
	}
	code, err := buildAndRun(packages, append(programs, "integrity/cmd/integrity"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		return 1
	}
	return code
}

func buildAndRun(packages string, programs []string) (int, error) {
	dir, err := os.MkdirTemp("", "integrity-e2e-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return 0, fmt.Errorf("find the module: %w", err)
	}
	for _, program := range programs {
		// A program that does not build fails only the tests that ask for it.
		out, err := exec.Command("go", "build", "-o", filepath.Join(dir, path.Base(program)), program).CombinedOutput()
		if err != nil {
			fmt.Fprintf(os.Stderr, "harness: build %s: %v\n%s", program, err, out)
		}
	}
	// V1's skill tool lists a folder with ripgrep, and would download one. Exit 1 is ripgrep's "no files".
	if _, err := exec.LookPath("rg"); err != nil {
		if err := os.WriteFile(filepath.Join(dir, "rg"), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
			return 0, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	tests := exec.Command(self, os.Args[1:]...)
	tests.Env = append(os.Environ(), envPackages+"="+packages, envPrograms+"="+dir, envModule+"="+strings.TrimSpace(string(module)))
	tests.Env = append(tests.Env, envOthers+"="+installOthers())
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = isolated()
	var exit *exec.ExitError
	if err := tests.Run(); !errors.As(err, &exit) {
		return 0, err
	}
	return max(exit.ExitCode(), 1), nil
}

// Require skips the test under -short or where OpenCode cannot run; with CI=true the latter is a failure.
func Require(t testing.TB) {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("-short leaves out real OpenCode")
	case unavailable == nil:
	case os.Getenv("CI") == "true":
		t.Fatal(unavailable)
	default:
		t.Skip(unavailable)
	}
}

// ModuleRoot is the folder that holds go.mod.
func ModuleRoot() string { return os.Getenv(envModule) }

// Program is the path of "integrity", or of another main package given to Main, by its last element.
func Program(t testing.TB, name string) string {
	t.Helper()
	Require(t)
	dependOnSources()
	file := filepath.Join(os.Getenv(envPrograms), name)
	if _, err := os.Stat(file); err != nil {
		t.Fatalf("%s was not built: %v", name, err)
	}
	return file
}

// dependOnSources keeps `go test` from reusing a result after the programs changed:
// its cache knows the folders that a test listed, but not what a subprocess compiled.
var dependOnSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir(ModuleRoot(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
})
