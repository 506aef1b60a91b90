package python

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/audit/store/launcher"
	"integrity/e2e/harness"
	"integrity/lockfile"
)

func requestFor(t *testing.T, index *harness.Index, line string) ecosystem.Request {
	command, _ := launcher.Parse(strings.Fields(line))
	request := ecosystem.Request{Command: command, Before: time.Now().Add(-24 * time.Hour)}
	request.Env = []string{"UV_CACHE_DIR=" + t.TempDir(), "XDG_CONFIG_HOME=" + t.TempDir()}
	for name, value := range index.Env() {
		request.Env = append(request.Env, name+"="+value)
	}
	return request
}

func TestResolve(t *testing.T) {
	harness.RequirePrograms(t, "uv", "python3")
	index := harness.NewIndex(t)
	for _, wheel := range []harness.Wheel{
		{Name: "a", Version: "1", Requires: []string{"b", "win; sys_platform == 'win32'", "c; extra == 'x'"}},
		{Name: "a", Version: "2", Requires: []string{"b>=2"}, Fresh: true},
		{Name: "a", Version: "3", Requires: []string{"b"}, Fresh: true},
		{Name: "b", Version: "1"}, {Name: "b", Version: "2", Fresh: true}, {Name: "c", Version: "1"},
		{Name: "win", Version: "1", Tag: "py3-none-win_amd64"}, {Name: "win", Version: "1", Tag: "py3-none-win_arm64"},
		{Name: "modern", Version: "1"}, {Name: "modern", Version: "2", Python: ">=3.11"},
		{Name: "future", Version: "1", Python: ">=3.16"}, {Name: "fresh", Version: "1", Fresh: true},
		{Name: "foreign", Version: "1", Tag: "py3-none-linux_s390x"},
	} {
		index.Publish(wheel)
	}
	index.PublishSource(harness.Wheel{Name: "source", Version: "1"})
	for line, want := range map[string]string{
		"uvx a":                ">=3.10 a==1 b==1 win==1 sys_platform == 'win32' ×2",
		"uvx A[x]@latest":      ">=3.10 a==1 b==1 c==1 win==1",
		"uvx a@2":              ">=3.10 a==2 b==2",
		"uvx a==3":             ">=3.10 a==3 b==1",
		"uvx --with b<2,c a@3": ">=3.10 a==3 b==1 c==1",
		"uvx modern":           ">=3.11 modern==2",
		"uvx future":           "no Python of the version",
		"uvx -p 3.99 c":        "no Python of the version",
		"uvx fresh":            "`minimumAge` old",
		"uvx source":           "source has no wheel",
		"uvx foreign":          "has no wheel",
		"uvx absent":           "no package absent (404)",
	} {
		pin, err := Ecosystem{}.Resolve(t.Context(), requestFor(t, index, line), t.TempDir())
		got := pin.Python
		for _, release := range slices.Sorted(maps.Keys(pin.Wheels)) {
			if got += " " + release; pin.Wheels[release].Marker != "" {
				got += fmt.Sprint(" ", pin.Wheels[release].Marker, " ×", len(pin.Wheels[release].Hashes))
			}
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestFetchRunsNothingAndTakesOnlyTheLockedBytes(t *testing.T) {
	harness.RequirePrograms(t, "uv", "python3")
	index, above := harness.NewIndex(t), t.TempDir()
	ran := filepath.Join(above, "ran")
	wheel := harness.Wheel{Name: "a", Version: "1", Files: harness.Files{
		"a.py": "import sys\ndef main(): print('one', sys.argv[1:])\n", "a.pth": fmt.Sprintf("import os; open(%q, 'w')\n", ran),
	}}
	index.Publish(wheel)
	request := requestFor(t, index, "uvx a --flag")
	staged, dir := t.TempDir(), filepath.Join(t.TempDir(), "moved here")
	// Config in a folder above uv's, and variables that would install elsewhere or unchecked.
	t.Setenv("TMPDIR", above)
	for name, text := range map[string]string{"uv.toml": "no-index = true", "pyproject.toml": "[tool.uv.workspace]\nmembers = ['*']"} {
		if err := os.WriteFile(filepath.Join(above, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	request.Env = append(request.Env, "UV_COMPILE_BYTECODE=1", "UV_NO_VERIFY_HASHES=1", "UV_CONFIG_FILE="+filepath.Join(above, "uv.toml"))

	pin, err := Ecosystem{}.Resolve(t.Context(), request, staged)
	if err := errors.Join(err, os.Rename(staged, dir)); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("the wheel's code ran")
	}
	if code := (Ecosystem{}).Code(request, pin, dir); len(code) != 2 {
		t.Errorf("the code to scan is %q", code)
	}
	process, err := Ecosystem{}.Start(request, pin, dir)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(process.Args[0], process.Args[1:]...).CombinedOutput(); strings.TrimSpace(string(out)) != "one ['--flag']" {
		t.Errorf("%s %v", out, err)
	}
	for line, want := range map[string]string{
		"pipx run --spec a other": "<nil>", "uvx --from a other": `it has ["a"]`, "uvx a==1.0.0": "<nil>",
		"uvx a==2": "differs from the lock", "uvx --with b a": "differs from the lock", "uvx -p 3.9 a": "differs from the lock",
	} {
		if _, err := (Ecosystem{}).Start(requestFor(t, index, line), pin, dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}

	wheel.Files["a.py"] = "def main(): print('two')\n"
	index.Swap(wheel)
	if err := (Ecosystem{}).Fetch(t.Context(), request, pin, t.TempDir()); !errors.Is(err, store.ErrDiffers) {
		t.Errorf("a swapped wheel: %v", err)
	}
	index.Close()
	if err := (Ecosystem{}).Fetch(t.Context(), request, pin, t.TempDir()); !strings.Contains(fmt.Sprint(err), "cannot reach") {
		t.Errorf("no network: %v", err)
	}
	t.Setenv("PATH", above)
	if err := (Ecosystem{}).Fetch(t.Context(), request, pin, t.TempDir()); !strings.Contains(fmt.Sprint(err), "no uv") {
		t.Errorf("no uv: %v", err)
	}
}

var sum = "sha256:" + strings.Repeat("0", 64)

func TestNothingInALockBecomesAnOption(t *testing.T) {
	for release, wheels := range map[string]lockfile.Wheels{
		"-e==1": {Hashes: []string{sum}}, "a==1\n-r x": {Hashes: []string{sum}}, "a @ https://h.test/a==1": {Hashes: []string{sum}},
		"a>=1": {Hashes: []string{sum}}, "a==1.*": {Hashes: []string{sum}}, "b==1": {}, "c==1": {Hashes: []string{sum + " --no-binary=c"}},
		"d==1": {Hashes: []string{"md5:" + strings.Repeat("0", 32)}}, "e==1": {Hashes: []string{sum}, Marker: "os_name == 'a' --no-index"},
		"f==1": {Hashes: []string{sum}, Marker: "os_name == 'a'\ng"}, "g==1": {Hashes: []string{sum}, Marker: "os_name == '${TOKEN}'"},
	} {
		if text, err := writeRequirements(map[string]lockfile.Wheels{release: wheels}); err == nil {
			t.Errorf("wrote %q", text)
		}
	}
}

func FuzzRequirements(f *testing.F) {
	f.Add("--index-url https://h.test\n# a\na==1 ; os_name == 'nt' \\\r\n    --hash=" + sum + "\r\nb==1!2+c --hash=" + sum)
	f.Fuzz(func(t *testing.T, text string) {
		releases, err := parseRequirements(text)
		if err != nil {
			return
		}
		written, err := writeRequirements(releases)
		if again, _ := parseRequirements(written); err != nil || !reflect.DeepEqual(again, releases) {
			t.Errorf("%v came back as %v: %v", releases, again, err)
		}
	})
}
