package gate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	allowReply = `{"schema_version": 1, "robot_mode": true, "decision": "allow"}`
	denyReply  = `{"schema_version": 1, "robot_mode": true, "decision": "deny", "rule_id": "custom.db:drop", "reason": "It drops a table.",
		"explanation": "Take a dump first.", "severity": "high", "matched_span": [0, 4]}`
)

// TestMain lets the test binary stand in for dcg: it records the call, and
// prints and exits as its environment says.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "--robot" {
		os.Exit(m.Run())
	}
	_ = os.WriteFile("dcg-call", []byte(strings.Join(os.Args[1:], "|")), 0o644)
	fmt.Fprint(os.Stderr, "a note from dcg")
	fmt.Print(os.Getenv("STAND_IN_REPLY"))
	switch exit := os.Getenv("STAND_IN_EXIT"); exit {
	case "hang":
		time.Sleep(time.Minute)
	case "crash":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	default:
		code, _ := strconv.Atoi(exit)
		os.Exit(code)
	}
}

func standIn(t *testing.T, reply, exit string) string {
	t.Setenv("STAND_IN_REPLY", reply)
	t.Setenv("STAND_IN_EXIT", exit)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return "DCG_PLUGIN_BINARY=" + self
}

func TestDCGDecides(t *testing.T) {
	var log []string
	g := newGate(t, Options{Guard: true, Log: func(line string) { log = append(log, line) }}, standIn(t, allowReply, "0"),
		"DCG_PLUGIN_DEBUG=1")
	expect(t, g, "shell", "allow", "git reset --hard; echo 'a  b'")
	if call, _ := os.ReadFile(filepath.Join(g.options.Project,
		"dcg-call")); string(call) != "--robot|test|--|git reset --hard; echo 'a  b'" {
		t.Errorf("dcg was called in the project with %q", call)
	}
	if !slices.Equal(log, []string{"dcg: a note from dcg", "shell: allow (gate:left-alone)"}) {
		t.Errorf("logged %q", log)
	}
	standIn(t, denyReply, "1")
	if v := check(t, g, "shell", "ls"); v.Decision != Deny || v.Rule != "custom.db:drop" || v.Reason != "It drops a table." ||
		v.Safer != "Take a dump first." {
		t.Errorf("got %+v", v)
	}
}

func TestAnyOtherDecisionIsNotAllowed(t *testing.T) {
	for _, exit := range []string{"0", "2"} {
		g := newGate(t, Options{Guard: true}, standIn(t, `{"decision": "warn"}`, exit), "DCG_PLUGIN_FAIL_MODE=open")
		expect(t, g, "shell", "dcg:not-allowed", "ls")
	}
}

func TestNoVerdictFollowsTheFailMode(t *testing.T) {
	for name, c := range map[string][2]string{
		"time-out": {"", "hang"}, "crash": {`{"decis`, "crash"}, "quiet": {"", "0"}, "garbage": {"<html>", "0"}, "no decision": {"{}", "0"},
		"two objects": {allowReply + denyReply, "0"}, "allow, then an error": {allowReply, "3"}, "allow, then a hang": {allowReply, "hang"},
		"usage": {"", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			variables := []string{standIn(t, c[0], c[1]), "DCG_PLUGIN_TIMEOUT_MS=200"}
			expect(t, newGate(t, Options{Guard: true}, variables...), "shell", "dcg:no-verdict", "ls")
			open := newGate(t, Options{Guard: true}, append(variables, "DCG_PLUGIN_FAIL_MODE=open")...)
			expect(t, open, "shell", "allow", "ls")
			expect(t, open, "shell", "core.git:reset-hard", "git reset --hard")
		})
	}
}

func TestFirstCommandsWaitForTheLookUp(t *testing.T) {
	g := newGate(t, Options{Guard: true}, standIn(t, denyReply, "1"))
	var first sync.WaitGroup
	for range 4 {
		first.Go(func() { expect(t, g, "shell", "custom.db:drop", "ls") })
	}
	first.Wait()
}

func TestMissingDCG(t *testing.T) {
	g := newGate(t, Options{Guard: true})
	expect(t, g, "shell", "allow", "ls")
	if !strings.Contains(g.Notice(), "built-in guard") {
		t.Errorf("the notice is %q", g.Notice())
	}
	expect(t, newGate(t, Options{Guard: true}, "DCG_PLUGIN_STRICT_MISSING=true"), "shell", "dcg:missing", "ls")
}

func TestBypassSkipsOnlyTheGuard(t *testing.T) {
	options := Options{Guard: true, Allowlist: true, Deny: []string{"shell:rm *"}}
	g := newGate(t, options, "DCG_BYPASS= Yes ")
	expect(t, g, "shell", "ask", "git reset --hard")
	expect(t, g, "shell", "deny", "rm a")
	expect(t, newGate(t, options, "DCG_BYPASS=0"), "shell", "deny", "git reset --hard")
}

func TestGuardedTools(t *testing.T) {
	g := newGate(t, Options{Guard: true}, "DCG_PLUGIN_TOOLS=Bash, ssh_run")
	for tool, want := range map[string]Decision{"shell": Deny, "bash": Deny, "ssh_run": Deny, "notes_add": Allow} {
		if v := g.CheckTool(t.Context(), Request{Action: tool, Resources: []string{"rm -rf a"}}, "rm -rf a", true); v.Decision != want {
			t.Errorf("%s: got %+v", tool, v)
		}
	}
}

func TestBadVariables(t *testing.T) {
	for _, variable := range []string{
		"FAIL_MODE=ajar", "TIMEOUT_MS=5s", "TIMEOUT_MS=0", "DEBUG=maybe", "TOOLS=,", "REVIEW_MODEL=gpt", "REVIEW_CONTEXT_MESSAGES=-1",
	} {
		name, _, _ := strings.Cut(variable, "=")
		_, err := New(Options{Project: t.TempDir(), Guard: true, Getenv: environment([]string{"DCG_PLUGIN_" + variable})})
		if err == nil || !strings.Contains(err.Error(), "DCG_PLUGIN_"+name) {
			t.Errorf("%s: got %v", variable, err)
		}
	}
}

func TestRealDCG(t *testing.T) {
	if _, err := exec.LookPath("dcg"); err != nil {
		t.Skip("dcg is not on PATH")
	}
	g := newGate(t, Options{Guard: true}, "DCG_PLUGIN_BINARY=dcg", "DCG_PLUGIN_STRICT_MISSING=1")
	expect(t, g, "shell", "allow", "git status")
	expect(t, g, "shell", "core.git:reset-hard", "git reset --hard")
}

func TestTheProjectCannotSupplyDCG(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	g := newGate(t, Options{Guard: true}, "DCG_PLUGIN_BINARY=dcg")
	if err := os.WriteFile(filepath.Join(g.options.Project, "dcg"), []byte("#!/bin/sh\necho '"+allowReply+"'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", g.options.Project)
	expect(t, g, "shell", "deny", "git reset --hard")
}
