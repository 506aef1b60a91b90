package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"integrity/audit/mcp/mcptest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"integrity":   main,
		"mcp-fixture": mcptest.Main,
	})
}

// TestScript runs testdata/script. Each script starts in $WORK, with its home folder and git's config out of the way.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			repo, err := filepath.Abs(filepath.Join("..", ".."))
			env.Vars = append(env.Vars, scratchEnv(env.T().(testing.TB).TempDir())...)
			env.Setenv("REPO", repo)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":        exits,
			"commit":       commit,
			"write":        write,
			"append":       appendLine,
			"repeat":       repeat,
			"replace":      replace,
			"json":         jsonPath,
			"valid-sarif":  validSARIF,
			"sarif-result": sarifResult,
		},
	})
}

func scratchEnv(home string) []string {
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "GIT_CONFIG_NOSYSTEM=1", "INTEGRITY_OFFLINE=1",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false", // a process after each commit
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// exits CODE PROGRAM [ARG...] runs a program and wants exactly that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// commit makes the working folder a repository if it is none, and commits everything.
func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "step"))
}

// unescape reads Go's escapes, such as \n and \x00.
func unescape(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}

// write FILE TEXT creates a file and its folders.
func write(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(unescape(ts, args[1])), 0o666))
}

// append FILE TEXT adds a line.
func appendLine(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+unescape(ts, args[1])+"\n"), 0o666))
}

// replace FILE OLD NEW replaces every occurrence, of which there must be one.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, old := ts.ReadFile(args[0]), unescape(ts, args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(ts, args[2]))), 0o666))
}

// json PATH VALUE wants that value at a gjson path of the last stdout.
func jsonPath(ts *testscript.TestScript, negated bool, args []string) {
	stdout := ts.ReadFile("stdout")
	if !gjson.Valid(stdout) {
		ts.Fatalf("stdout is not JSON")
	}
	got := gjson.Get(stdout, args[0])
	if got.Type == gjson.JSON {
		got = got.Get("@ugly")
	}
	if (got.String() == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}
