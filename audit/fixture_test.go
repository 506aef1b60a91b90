package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/snapshot"
)

// world is a scratch machine: a home folder, an environment, and a project that is a git repository.
type world struct {
	testing.TB
	root, home string
	env        map[string]string
	options    project.Options
	hashing    snapshot.Hashing
}

// step changes a world. Paths are relative to the project, or start with "~/".
type step func(*world)

func newWorld(t testing.TB, setup ...step) *world {
	base := t.TempDir()
	w := &world{TB: t, root: filepath.Join(base, "work", "project"), home: filepath.Join(base, "home"), env: map[string]string{}}
	w.must(os.MkdirAll(w.root, 0o777))
	w.must(os.MkdirAll(w.home, 0o777))
	w.do(git("init", "-q", "--template=")) // copying the sample hooks is most of its work
	w.do(setup...)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) do(steps ...step) {
	for _, s := range steps {
		s(w)
	}
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.root, name)
}

func (w *world) read(name string) string {
	text, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(text)
}

func (w *world) open() (*project.Project, error) {
	options := w.options
	options.Directory, options.Home = filepath.Join(w.root, options.Directory), w.home
	options.Env = func(name string) string {
		if name == "INTEGRITY_OFFLINE" { // the packages in these tests are made up
			return "1"
		}
		return w.env[name]
	}
	return project.Open(options)
}

func (w *world) tryCheck() (*audit.Result, error) {
	p, err := w.open()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return audit.Check(p, audit.Options{})
}

func (w *world) check() *audit.Result {
	w.Helper()
	r, err := w.tryCheck()
	w.must(err)
	return r
}

func (w *world) lock(selectors ...string) *audit.Update {
	w.Helper()
	p, err := w.open()
	w.must(err)
	defer p.Close()
	update, err := audit.Lock(p, audit.LockOptions{Options: audit.Options{Hashing: w.hashing}, Selectors: selectors, AcceptFindings: true})
	w.must(err)
	return update
}

func (w *world) wantClean() {
	w.Helper()
	if r := w.check(); !r.OK() {
		w.Fatalf("false alarm:\n%s", messages(r))
	}
}

// wantDrift wants a message that holds the given text.
func (w *world) wantDrift(text string) {
	w.Helper()
	if r := w.check(); r.OK() || !strings.Contains(messages(r), text) {
		w.Fatalf("want drift with %q, got:\n%s", text, messages(r))
	}
}

func messages(r *audit.Result) string {
	var lines []string
	for _, d := range r.Drift {
		lines = append(lines, d.Message)
	}
	return strings.Join(lines, "\n")
}

// put takes pairs of a path and its text.
func put(pairs ...string) step {
	return func(w *world) {
		for i := 0; i < len(pairs); i += 2 {
			w.must(os.MkdirAll(filepath.Dir(w.path(pairs[i])), 0o777))
			w.must(os.WriteFile(w.path(pairs[i]), []byte(pairs[i+1]), 0o666))
		}
	}
}

func config(text string) step { return put("opencode.json", text) }

// touch adds a line that is a comment in JavaScript.
func touch(name string) step { return func(w *world) { put(name, w.read(name)+"\n// more\n")(w) } }

func sub(name, old, replacement string) step {
	return func(w *world) {
		text := w.read(name)
		if !strings.Contains(text, old) {
			w.Fatalf("%s does not hold %q", name, old)
		}
		put(name, strings.ReplaceAll(text, old, replacement))(w)
	}
}

func edit(old, replacement string) step { return sub("opencode.json", old, replacement) }

func remove(name string) step { return func(w *world) { w.must(os.RemoveAll(w.path(name))) } }

func move(from, to string) step {
	return func(w *world) {
		w.must(os.MkdirAll(filepath.Dir(w.path(to)), 0o777))
		w.must(os.Rename(w.path(from), w.path(to)))
	}
}

func link(name, target string) step {
	return func(w *world) {
		if strings.HasPrefix(target, "~/") {
			target = w.path(target)
		}
		w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
		_ = os.Remove(w.path(name))
		if err := os.Symlink(target, w.path(name)); err != nil {
			w.Skipf("this system makes no links: %v", err)
		}
	}
}

func setenv(name, value string) step {
	return func(w *world) {
		if strings.HasPrefix(value, "~/") {
			value = filepath.ToSlash(w.path(value))
		}
		w.env[name] = value
	}
}

func git(args ...string) step {
	return func(w *world) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false",
			"-c", "maintenance.auto=false"}, args...)...)
		cmd.Dir, cmd.Env = w.root, append(os.Environ(), "HOME="+w.home, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			w.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
}

func all(steps ...step) step { return func(w *world) { w.do(steps...) } }

var commit = all(git("add", "-A"), git("commit", "-qm", "step", "--allow-empty"))

// freshClone moves to a clone under another name, on a machine with an empty home, as in CI.
func freshClone(options ...string) step {
	return func(w *world) {
		base := w.TempDir()
		clone := filepath.Join(base, "ci", "deeper", "checkout")
		w.do(git(append(append([]string{"clone", "-q"}, options...), ".", clone)...))
		w.root, w.home, w.env = clone, filepath.Join(base, "home"), map[string]string{}
	}
}

const (
	skillText = "---\nname: s\ndescription: A skill\n---\nDo it.\n"
	skill     = ".opencode/skills/s/SKILL.md"
	plugin    = ".opencode/plugins/p.js"
	v1Cache   = "~/.cache/opencode/packages/foo@latest/"
	v2Cache   = "~/.cache/opencode/npm/foo@latest/1700000000000/"
)

var aSkill = put(skill, skillText)

// cached installs the package foo, which needs dep, and on another platform native.
func cached(wrapper, version string) step {
	return put(
		wrapper+"package.json", `{"dependencies":{"foo":"`+version+`"}}`,
		wrapper+"package-lock.json", `{"name":"random","packages":{"":{},
			"node_modules/foo":{"version":"`+version+`","resolved":"http://127.0.0.1/foo.tgz","dependencies":{"dep":"*"}},
			"node_modules/dep":{"version":"1.0.0"},
			"node_modules/native":{"version":"1.0.0","optional":true,"os":["aix"]}}}`,
		wrapper+"node_modules/foo/package.json", `{"name":"foo","main":"index.js","version":"`+version+`"}`,
		wrapper+"node_modules/foo/index.js", `import "dep"`,
		wrapper+"node_modules/dep/index.js", "export {}",
	)
}

var aPackagePlugin = all(config(`{"plugin":["foo"]}`), cached(v1Cache, "1.0.0"), cached(v2Cache, "1.0.0"))

func server(command string) step {
	return config(`{"mcp":{"s":{"type":"local","command":[` + command + `]}}}`)
}

// token makes something that looks like a secret.
func token(seed string) string { return "q8Zr" + seed + "T4mWx9Lp2Vn7Kd3Hs6" }
