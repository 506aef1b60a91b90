package main

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"integrity/bench/workload"
)

const version = "1.2.3"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// exits runs a command in dir, and returns all that it printed.
func exits(t *testing.T, code int, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v, want exit %d\n%s", args, err, code, out)
	}
	return string(out)
}

// taggedCopy is the working tree as a repository of its own, whose release is for this platform alone.
func taggedCopy(t *testing.T) string {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("the release builds are left out by -short, and on Windows")
	}
	repo := t.TempDir()
	listing := exits(t, 0, "..", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		source := filepath.Join("..", name)
		info, err := os.Lstat(source)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		data, err := os.ReadFile(source)
		must(t, err)
		if name == ".goreleaser.yaml" {
			data = regexp.MustCompile(`goos: \[.*\]`).ReplaceAll(data, []byte("goos: ["+runtime.GOOS+"]"))
			data = regexp.MustCompile(`goarch: \[.*\]`).ReplaceAll(data, []byte("goarch: ["+runtime.GOARCH+"]"))
		}
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(repo, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(repo, name), data, info.Mode()))
	}
	must(t, workload.Commit(repo))
	must(t, workload.Git(repo, "tag", "v"+version))
	must(t, workload.Git(repo, "remote", "add", "origin", "https://example.invalid/example/integrity.git"))
	return repo
}

// tryOut uses the integrity that is installed in dir as a new user would.
func tryOut(t *testing.T, wantVersion, dir string, program ...string) {
	project, home := t.TempDir(), t.TempDir()
	must(t, workload.Small.Write(project))
	integrity := func(code int, want string, args ...string) {
		t.Helper()
		if out := exits(t, code, dir, slices.Concat(program, []string{"-C", project, "--home", home}, args)...); !strings.Contains(out, want) {
			t.Errorf("%q does not say %q:\n%s", args, want, out)
		}
	}
	integrity(0, "integrity "+wantVersion+"\n", "version")
	integrity(0, "plugins", "audit")
	integrity(0, "opencode.lock.json", "lock")
	integrity(0, `"ok": true`, "check", "--json")
	must(t, workload.ChangeEverything(project))
	integrity(1, "SKILL.md", "check")
}

func TestBuildFromAGitURL(t *testing.T) {
	repo, dir := taggedCopy(t), t.TempDir()
	exits(t, 0, dir, "git", "clone", "file://"+repo, "source")
	// Without cgo and with -trimpath, the build shares the release's compiled packages.
	exits(t, 0, filepath.Join(dir, "source"), "env", "GOBIN="+dir, "CGO_ENABLED=0", "go", "install", "-trimpath", "-buildvcs",
		"./cmd/integrity")
	must(t, os.RemoveAll(filepath.Join(dir, "source")))
	tryOut(t, "v"+version, dir, "./integrity")
}

func TestRelease(t *testing.T) {
	repo := taggedCopy(t)
	if _, err := exec.LookPath("goreleaser"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("goreleaser is not on PATH; scripts/test installs it")
	}
	exits(t, 0, repo, "scripts/release")
	dist := filepath.Join(repo, "dist")

	t.Run("archive", func(t *testing.T) {
		name, dir := fmt.Sprintf("integrity_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH), t.TempDir()
		archive, err := os.ReadFile(filepath.Join(dist, name))
		must(t, err)
		sums, err := os.ReadFile(filepath.Join(dist, "checksums.txt"))
		must(t, err)
		if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name); string(sums) != want {
			t.Errorf("checksums.txt is %q, want %q", sums, want)
		}
		exits(t, 0, dir, "tar", "-xzf", filepath.Join(dist, name))
		for _, file := range []string{"LICENSE", "completions/integrity.bash", "completions/integrity.zsh", "completions/integrity.fish",
			"completions/integrity.ps1"} {
			if info, err := os.Stat(filepath.Join(dir, file)); err != nil || info.Size() == 0 {
				t.Errorf("the archive lacks %s", file)
			}
		}
		if runtime.GOOS == "linux" {
			binary, err := elf.Open(filepath.Join(dir, "integrity"))
			must(t, err)
			defer binary.Close()
			if binary.Section(".interp") != nil {
				t.Error("the binary is not static")
			}
		}
		tryOut(t, version, dir, "./integrity")
	})

	wrapper := filepath.Join(dist, "npm", "opencode-integrity-lock-"+version+".tgz")
	install := func(t *testing.T, tarballs ...string) string {
		dir := t.TempDir()
		t.Setenv("npm_config_cache", t.TempDir())
		t.Setenv("npm_config_offline", "true")
		exits(t, 0, dir, append([]string{"npm", "install", "--prefix", ".", "--ignore-scripts"}, tarballs...)...)
		return dir
	}
	t.Run("npm", func(t *testing.T) {
		tarballs, err := filepath.Glob(filepath.Join(dist, "npm", "*.tgz"))
		must(t, err)
		tryOut(t, version, install(t, tarballs...), "npx", "opencode-integrity-lock")
	})
	t.Run("npm without the platform's package", func(t *testing.T) {
		dir := install(t, wrapper)
		if out := exits(t, 2, dir, "npx", "integrity", "check"); !strings.Contains(out, "install again with optional dependencies") {
			t.Errorf("the error gives no way out: %s", out)
		}
	})
}
