package install_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"

	"integrity/audit"
	"integrity/audit/install"
	"integrity/audit/project"
	"integrity/audit/store"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"npm": fakeNPM}) }

// fakeNPM installs the package "demo", which needs "leaf". Like npm, it exits 0 even if it leaves a package out.
func fakeNPM() {
	if !slices.Contains(os.Args, "--ignore-scripts") || os.Getenv("NPM_OFFLINE") != "" {
		fmt.Println(`{"error":{"code":"ECONNREFUSED"}}`)
		os.Exit(1)
	}
	entry := `"version":"1.0.0","integrity":"sha512-` + strings.Repeat("A", 86) + `=="`
	files := fstest.MapFS{
		"package-lock.json": {Data: fmt.Appendf(nil, `{"lockfileVersion":3,"packages":{"":{"dependencies":{"demo":"1.0.0"}},
			"node_modules/demo":{%s,"dependencies":{"leaf":"1.0.0"}},"node_modules/leaf":{%[1]s}}}`, entry)},
		"node_modules/demo/package.json": {Data: []byte(`{"name":"demo","version":"1.0.0","dependencies":{"leaf":"1.0.0"}}`)},
		"node_modules/demo/index.js":     {Data: []byte("// demo" + os.Getenv("NPM_EDIT"))},
		"node_modules/leaf/package.json": {Data: []byte(`{"name":"leaf","version":"1.0.0"}`)},
	}
	delete(files, os.Getenv("NPM_OMIT"))
	if err := errors.Join(os.RemoveAll("node_modules"), os.RemoveAll("package-lock.json"), os.CopyFS(".", files)); err != nil {
		panic(err)
	}
}

// machine is a home folder, and a project that uses the package "demo".
type machine struct {
	*testing.T
	dir, home string
}

const v1Copy = ".cache/opencode/packages/demo@1.0.0/node_modules/demo/index.js"

func newMachine(t *testing.T) machine {
	m := machine{t, t.TempDir(), t.TempDir()}
	m.must(os.WriteFile(filepath.Join(m.dir, "opencode.json"), []byte(`{"plugin":["demo@1.0.0"]}`), 0o644))
	return m
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) open() *project.Project {
	p, err := project.Open(project.Options{Directory: m.dir, Home: m.home, Env: func(string) string { return "" }})
	m.must(err)
	m.Cleanup(p.Close)
	return p
}

func (m machine) install(selectors ...string) ([]install.Installed, error) {
	result, err := audit.Check(m.open(), audit.Options{})
	m.must(err)
	return install.Run(m.Context(), install.Options{Selectors: selectors}, result)
}

// locked installs the package and locks it.
func (m machine) locked() machine {
	_, err := m.install()
	m.must(err)
	_, err = audit.Lock(m.open(), audit.LockOptions{})
	m.must(err)
	return m
}

// files returns all that is in the home folder. A folder's text is "".
func (m machine) files() map[string]string {
	files, home := map[string]string{}, os.DirFS(m.home)
	m.must(fs.WalkDir(home, ".", func(name string, _ fs.DirEntry, err error) error {
		text, _ := fs.ReadFile(home, name)
		files[name] = string(text)
		return err
	}))
	return files
}

func TestInstallFillsBothCachesAndSaysWhetherTheyAreLocked(t *testing.T) {
	for want, m := range map[bool]machine{false: newMachine(t), true: newMachine(t).locked()} {
		m.home = t.TempDir()
		done, err := m.install()
		if err != nil || len(done) != 1 || done[0].Locked != want || done[0].Version != "1.0.0" || len(done[0].Caches) != 2 {
			t.Fatalf("locked = %t: got %+v, %v", want, done, err)
		}
		v2Copies, _ := fs.Glob(os.DirFS(m.home), ".cache/opencode/npm/demo@1.0.0/*/node_modules/demo/index.js")
		if files := m.files(); files[v1Copy] != "// demo" || len(v2Copies) != 1 || files[v2Copies[0]] != "// demo" {
			t.Errorf("the home folder holds %v", files)
		}
	}
}

func TestInstallMendsOneCacheFromTheOtherWithoutNPM(t *testing.T) {
	m := newMachine(t).locked()
	want := m.files()
	t.Setenv("NPM_OFFLINE", "1")
	m.must(os.WriteFile(filepath.Join(m.home, v1Copy), []byte("edited"), 0o644))
	for _, wantCaches := range [][]install.Filled{{{Host: "v1", Replaced: true, Was: "1.0.0"}}, {}} {
		if done, err := m.install(); err != nil || !slices.Equal(done[0].Caches, wantCaches) || !maps.Equal(m.files(), want) {
			t.Errorf("got %+v, %v, and the files %v", done, err, m.files())
		}
	}
}

func TestAFailedInstallLeavesTheHomeFolderAsItWas(t *testing.T) {
	const leaf = "node_modules/leaf/package.json"
	for name, c := range map[string]struct {
		variable, value, message string
		locked, differs          bool
	}{
		"other bytes":               {"NPM_EDIT", "edited", "node_modules/demo changed", true, true},
		"a locked package left out": {"NPM_OMIT", leaf, "node_modules/leaf", true, true},
		"a new package left out":    {"NPM_OMIT", leaf, "npm left out node_modules/leaf", false, false},
		"no network":                {"NPM_OFFLINE", "1", "cannot reach the server", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if c.locked {
				m.locked()
				m.home = t.TempDir()
			}
			t.Setenv(c.variable, c.value)
			_, err := m.install()
			if err == nil || !strings.Contains(err.Error(), c.message) || errors.Is(err, store.ErrDiffers) != c.differs {
				t.Errorf("got %v", err)
			}
			files := m.files()
			if delete(files, ".cache"); len(files) != 1 {
				t.Errorf("it left %v", files)
			}
		})
	}
}

func TestASelectorMustMatchAPackage(t *testing.T) {
	if _, err := newMachine(t).install("plugin:other"); err == nil || !strings.Contains(err.Error(), "no package plugin matches") {
		t.Errorf("got %v", err)
	}
}
