package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait. It is long because it only matters when a test fails.
const patience = 60 * time.Second

// Object is a JSON object.
type Object = map[string]any

// Files maps paths to contents: a string or []byte as it is, a Link as a symbolic link, anything else as JSON.
type Files map[string]any

// Link is the target of a symbolic link in Files.
type Link string

// Sandbox is a scratch home and a git project, with a model and a registry of their own.
type Sandbox struct {
	T        testing.TB
	Root     string // holds Home and Project
	Home     string
	Project  string
	Env      map[string]string // the whole environment of every command; integrity is on its PATH
	Model    *Model
	Registry *Registry
}

// New makes a sandbox. When the test ends, so does every process started in it.
// The model is configured in ~/.config/opencode/opencode.jsonc, which leaves opencode.json to the test.
func New(t testing.TB) *Sandbox {
	t.Helper()
	Require(t)
	// Not t.TempDir: its name holds the test's, which can be too long for a socket path.
	root, err := os.MkdirTemp("", "e2e-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	check(t, err)
	home := filepath.Join(root, "home")
	s := &Sandbox{T: t, Root: root, Home: home, Model: newModel(t), Registry: NewRegistry(t)}
	t.Cleanup(s.endProcesses)
	s.Env = map[string]string{
		"PATH": os.Getenv(envPrograms) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME": home, "TMPDIR": filepath.Join(root, "tmp"), "SHELL": "/bin/bash", "LANG": "C.UTF-8",
		"XDG_CONFIG_HOME": home + "/.config", "XDG_CACHE_HOME": home + "/.cache",
		"XDG_DATA_HOME": home + "/.local/share", "XDG_STATE_HOME": home + "/.local/state",
		"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
		"npm_config_registry": s.Registry.URL + "/", "npm_config_fetch_retries": "0", "npm_config_audit": "false",
	}
	check(t, os.Mkdir(s.Env["TMPDIR"], 0o755))
	s.Write(Files{
		"~/.gitconfig":                      "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
		"~/.config/opencode/opencode.jsonc": s.Model.config(),
	})
	return s.NewProject(t)
}

// NewProject returns the sandbox with another, empty git project, reporting to t. Home,
// model and registry are shared, so that one Server can serve many cases: see Server.Open.
func (s *Sandbox) NewProject(t testing.TB) *Sandbox {
	t.Helper()
	dir, err := os.MkdirTemp(s.Root, "project-")
	check(t, err)
	next := *s
	next.T, next.Project = t, dir
	next.MustRun("git", "init", "-q")
	return &next
}

// Path resolves a name that is absolute, starts with "~/" or is relative to the project.
func (s *Sandbox) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(s.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Project, name)
}

// Write puts each file in place by a rename, so that OpenCode's watchers never see half of one.
func (s *Sandbox) Write(files Files) {
	s.T.Helper()
	staging, err := os.MkdirTemp(s.Root, "write-")
	check(s.T, err)
	staged := filepath.Join(staging, "file")
	for name, content := range files {
		if target, ok := content.(Link); ok {
			check(s.T, os.Symlink(string(target), staged))
		} else {
			data, mode := encode(s.T, content), os.FileMode(0o644)
			if bytes.HasPrefix(data, []byte("#!")) {
				mode = 0o755
			}
			check(s.T, os.WriteFile(staged, data, mode))
		}
		check(s.T, os.MkdirAll(filepath.Dir(s.Path(name)), 0o755))
		check(s.T, os.Rename(staged, s.Path(name)))
	}
}

// Read returns a file's text, or "" if it does not exist.
func (s *Sandbox) Read(name string) string {
	s.T.Helper()
	data, err := os.ReadFile(s.Path(name))
	if !errors.Is(err, os.ErrNotExist) {
		check(s.T, err)
	}
	return string(data)
}

// Exists reports whether there is a file, folder or link of that name.
func (s *Sandbox) Exists(name string) bool {
	_, err := os.Lstat(s.Path(name))
	return err == nil
}

// Command prepares a program to run in the project with the sandbox's environment.
func (s *Sandbox) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.Project
	cmd.Env = []string{"PWD=" + s.Project, s.marker()}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.WaitDelay = time.Second
	return cmd
}

// Outcome is what a finished command printed and returned.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a program to its end.
func (s *Sandbox) Run(program string, args ...string) Outcome {
	s.T.Helper()
	cmd := s.Command(program, args...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	check(s.T, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the exit code says it all
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// MustRun is Run that fails the test unless the program exits 0. It returns stdout.
func (s *Sandbox) MustRun(program string, args ...string) string {
	s.T.Helper()
	out := s.Run(program, args...)
	if out.Code != 0 {
		s.T.Fatalf("%s %q: exit %d\n%s%s", filepath.Base(program), args, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Integrity runs the product.
func (s *Sandbox) Integrity(args ...string) Outcome {
	s.T.Helper()
	return s.Run(Program(s.T, "integrity"), args...)
}

// MustIntegrity runs the product, fails the test unless it exits 0, and returns stdout.
func (s *Sandbox) MustIntegrity(args ...string) string {
	s.T.Helper()
	return s.MustRun(Program(s.T, "integrity"), args...)
}

// marker is inherited by all that the sandbox starts, daemons included.
func (s *Sandbox) marker() string { return "E2E_SANDBOX=" + s.Root }

// Processes returns the command line of every live process that descends from this sandbox, by id.
func (s *Sandbox) Processes() map[int][]string {
	found := map[int][]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		list := func(name string) []string {
			data, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), name)) // it may have just ended
			return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
		}
		if slices.Contains(list("environ"), s.marker()) {
			found[pid] = list("cmdline")
		}
	}
	return found
}

// Signal sends a signal to one of Processes.
func (s *Sandbox) Signal(pid int, signal os.Signal) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Signal(signal) // it may have just ended
	}
}

func (s *Sandbox) endProcesses() {
	Until(s.T, "the sandbox's processes end", func() bool {
		left := s.Processes()
		for pid := range left {
			s.Signal(pid, os.Kill)
		}
		return len(left) == 0
	})
}

// Until polls a condition, and fails the test if it does not come true.
func Until(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func encode(t testing.TB, content any) []byte {
	t.Helper()
	switch content := content.(type) {
	case string:
		return []byte(content)
	case []byte:
		return content
	}
	data, err := json.MarshalIndent(content, "", "  ")
	check(t, err)
	return data
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
