package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"integrity/hash"
)

// planted is a project in which each <<position>> stands for a secret of its own.
type planted struct {
	*testing.T
	dir string
	env []string
	// positions maps the start of each secret so far to where it stood.
	positions map[string]string
}

// plant writes a file with the secrets of one generation.
func (p *planted) plant(name, text, generation string) {
	text = regexp.MustCompile(`<<[\w-]+>>`).ReplaceAllStringFunc(text, func(position string) string {
		digest := hash.Bytes([]byte(position + generation)).String()
		secret := "Zq7" + digest[len(digest)-24:len(digest)-12] + "Kx" + strings.ToUpper(digest[len(digest)-12:])
		p.positions[strings.ToLower(secret[:10])] = position
		return secret
	})
	path := filepath.Join(p.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		p.Fatal(err)
	}
}

// run wants an exit code, and no secret in stdout, stderr or the lock.
func (p *planted) run(code int, line string) {
	p.Helper()
	words := strings.Fields(line)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		p.Errorf("%s: exit code %d, want %d\n%s", line, got, code, out)
	}
	lock, _ := os.ReadFile(filepath.Join(p.dir, "opencode.lock.json"))
	for where, text := range map[string][]byte{"its output": bytes.ToLower(out), "the lock": bytes.ToLower(lock)} {
		for start, position := range p.positions {
			if bytes.Contains(text, []byte(start)) {
				p.Errorf("%s: %s shows %s", line, where, position)
			}
		}
	}
}

func (p *planted) inEveryFormat(code int, command string) {
	p.Helper()
	lacks := map[string][]string{"lock": {"sarif", "markdown"}, "policy": {"sarif", "markdown"}, "diff": {"sarif"}}
	for _, format := range []string{"text", "json", "sarif", "markdown"} {
		if !slices.Contains(lacks[strings.Fields(command)[0]], format) {
			p.run(code, "integrity "+command+" --format "+format)
		}
	}
}

func TestNoSecretLeaves(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "secrets.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	p := &planted{T: t, dir: t.TempDir(), env: append(scratchEnv(t.TempDir()), "PATH="+os.Getenv("PATH")), positions: map[string]string{}}
	plantAll := func(generation string) {
		for _, file := range archive.Files {
			p.plant(file.Name, string(file.Data), generation)
		}
		p.plant("variable", "<<variable>>", generation)
		value, _ := os.ReadFile(filepath.Join(p.dir, "variable"))
		p.env = append(p.env, "PLANTED="+string(value))
	}
	plantAll("old")
	p.run(0, "git init -q")
	p.inEveryFormat(0, "audit")
	p.run(0, "integrity lock --accept-findings")
	p.run(0, "git add -A")
	p.run(0, "git commit -qm old")

	plantAll("new")
	p.inEveryFormat(0, "audit")
	p.inEveryFormat(1, "check")
	p.inEveryFormat(0, "diff")
	p.run(0, "integrity lock --accept-findings --json")
	p.inEveryFormat(0, "lock")
	p.inEveryFormat(0, "diff --base HEAD")
	p.inEveryFormat(0, "policy")

	for _, file := range archive.Files {
		p.plant(file.Name, "{}", "")
	}
	p.inEveryFormat(0, "diff")

	for _, broken := range []string{`{"key": "<<unclosed>>`, `{"key": <<unquoted>>}`,
		`{"key": "<<no-comma>>" "<<next>>": 1}`, `"<<no-object>>"`} {
		p.plant("opencode.json", broken, "")
		p.inEveryFormat(2, "audit")
		for _, command := range []string{"lock", "check", "diff", "diff --base HEAD", "policy"} {
			p.run(2, "integrity "+command)
		}
	}
}
