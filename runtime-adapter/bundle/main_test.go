package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestBundleIsCurrent(t *testing.T) {
	for name, entry := range entryPoints {
		want, err := bundle("..", entry)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile("../" + name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what js builds (%v); run `go generate ./runtime-adapter`", name, err)
		}
	}
}

func TestModules(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("node is not installed")
	}
	// Go's test cache knows only of the files that this process looks at.
	_, _ = bundle("..", "js/index.js")
	files, _ := filepath.Glob("../js/test/*.test.js")
	for _, file := range append(files, "../js/test/fixtures.js") {
		if _, err := os.Stat(file); err != nil || len(files) == 0 {
			t.Fatalf("the tests are missing: %v", err)
		}
	}
	if out, err := exec.CommandContext(t.Context(), "node", append([]string{"--test"}, files...)...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
