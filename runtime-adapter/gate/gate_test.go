package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// noDCG keeps a dcg that is installed on this machine out of a test.
const noDCG = "DCG_PLUGIN_BINARY=./no-dcg-here"

// newGate makes a gate for a new project, with variables given as NAME=value.
func newGate(t testing.TB, options Options, variables ...string) *Gate {
	t.Helper()
	options.Project = newProject(t)
	options.Getenv = environment(append([]string{noDCG, "HOME=" + filepath.Join(options.Project, "..", "home"), "TMPDIR=/tmp"},
		variables...))
	g, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func environment(variables []string) func(string) string {
	values := map[string]string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func newProject(t testing.TB) string {
	t.Helper()
	project := filepath.Join(t.TempDir(), "project")
	for _, name := range []string{"README.md", "docs/a.md", "src/deep/b.go", "../home/.ssh/key", "../outside/file"} {
		path := filepath.Join(project, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"docs/out": "../../outside", "docs/code": "../src", "docs/dangling": "../src/new", "src/loop": "loop",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(project, link)); err != nil {
			t.Skip("links cannot be made here:", err)
		}
	}
	return project
}

func check(t testing.TB, g *Gate, action string, resources ...string) Verdict {
	return g.Check(t.Context(), Request{Action: action, Resources: resources})
}

// expect checks resources, one a line, against a decision or a rule. ⏎ is a line break and ´ a backtick.
func expect(t *testing.T, g *Gate, action, want, lines string) {
	t.Helper()
	for line := range strings.SplitSeq(strings.TrimSpace(lines), "\n") {
		resource := strings.NewReplacer("⏎", "\n", "´", "`").Replace(strings.TrimLeft(line, "\t"))
		if got := check(t, g, action, resource); string(got.Decision) != want && got.Rule != want {
			t.Errorf("%s %q: got %s (%s: %s), want %s", action, resource, got.Decision, got.Rule, got.Reason, want)
		}
	}
}

func TestOffByDefault(t *testing.T) {
	if v := check(t, newGate(t, Options{}), "shell", "rm -rf src"); !v.Untouched {
		t.Errorf("got %+v", v)
	}
}

func TestOrderIsDenyGuardAllow(t *testing.T) {
	g := newGate(t, Options{Allowlist: true, Guard: true, Allow: []string{"shell:git *"}, Deny: []string{"shell:git push *"}})
	expect(t, g, "shell", "shell:git push *", "git push --force")
	expect(t, g, "bash", "core.git:reset-hard", "git reset --hard")
	expect(t, g, "shell", "shell:git *", "git fetch")
	if v := check(t, g, "shell", "git fetch", "make", "git status"); v.Decision != Ask {
		t.Errorf("the strictest resource should win, got %+v", v)
	}
}

func TestLimits(t *testing.T) {
	g := newGate(t, Options{Allowlist: true, Guard: true})
	nest := func(open, end string, n int) string { return strings.Repeat(open, n) + "ls" + strings.Repeat(end, n) }
	for name, command := range map[string]string{
		"long":          "echo " + strings.Repeat("a", 1<<20),
		"substitutions": nest("echo $(", ")", 100),
		"subshells":     nest("( ", " )", 200_000),
		"unclosed":      strings.Repeat("(", 1<<20),
		"few unclosed":  strings.Repeat("$(", 200),
		"blocks":        nest("{ ", "; }", 100_000),
		"defaults":      "echo " + nest("${a:-", "}", 100_000),
		"sums":          "echo $((" + strings.Repeat("1+", 400_000) + "1))",
		"wrappers":      nest("sudo ", "", 100_000),
		"evals":         nest("eval ", "", 100_000),
		"braces":        "echo " + strings.Repeat("{a,b}", 40),
		"doubling":      "a=xx;" + strings.Repeat("a=$a$a;", 60),
	} {
		t.Run(name, func(t *testing.T) {
			if v := check(t, g, "shell", command); v.Decision != Deny || v.Rule != "gate:limit" {
				t.Errorf("got %s (%s)", v.Decision, v.Rule)
			}
		})
	}
	for name, command := range map[string]string{
		"chain":    strings.Repeat("pwd && ", 50_000) + "pwd",
		"echoes":   strings.Repeat("echo some text && ", 20_000) + "pwd",
		"pipeline": strings.Repeat("cat | ", 20_000) + "cat",
		"text":     "cat <<EOF\n" + strings.Repeat("((((( text\n", 80_000) + "EOF",
		"nested":   nest("echo $(", ")", 10),
	} {
		t.Run(name, func(t *testing.T) {
			if v := check(t, g, "shell", command); v.Decision != Allow {
				t.Errorf("got %s (%s)", v.Decision, v.Rule)
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{
		"git status && ls *.go | cat -n", "sudo -u x env -S 'rm -rf' a{b,c}", "bash <<EOF\n$(echo `ls`)\nEOF",
		"x=(a b); ${x[@]} <(ls) 2>&1",
		`python3 -c 'import os; os.system("ls")'`, `find . -exec sh -c 'cp "$1" ..' _ {} +`, "printf '%s' a | xargs -I{} ssh h {}",
		"sed -e s/a/b/ -- '",
	} {
		f.Add(seed)
	}
	g := newGate(f, Options{Allowlist: true, Guard: true, Allow: []string{"shell"}, Deny: []string{"shell:rm -rf *", "edit:*.env"}})
	f.Fuzz(func(t *testing.T, command string) {
		if v := check(t, g, "shell", command); v.Rule == "" || v.Reason == "" {
			t.Errorf("no grounds in %+v", v)
		}
		if v := check(t, g, "shell", "rm -rf x\n"+command); v.Decision != Deny {
			t.Errorf("what follows hid a denied command: %+v", v)
		}
		Tampering(command, g.options.Project, []string{filepath.Join(g.options.Project, "README.md")})
	})
}

func BenchmarkCheck(b *testing.B) {
	for half, options := range map[string]Options{
		"guard": {Guard: true}, "both": {Guard: true, Allowlist: true, Deny: []string{"shell:npm publish *"}},
	} {
		g := newGate(b, options)
		for name, command := range map[string]string{
			"plain":    "git status",
			"denied":   "sudo git -C repo reset --hard HEAD~1",
			"compound": `cd src && git diff --stat | cat -n && echo "done: $(pwd)" 2>&1`,
			"inline":   `python3 -c 'import subprocess; subprocess.run(["git", "log"])'`,
		} {
			b.Run(half+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					check(b, g, "shell", command)
				}
			})
		}
	}
}
