package main

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// validSARIF wants the last stdout to pass the official schema, and to have what GitHub requires besides.
func validSARIF(ts *testscript.TestScript, _ bool, _ []string) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(ts.Getenv("REPO"), "sarif", "testdata", "sarif-schema-2.1.0.json"))
	ts.Check(err)
	log, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile("stdout")))
	ts.Check(err)
	ts.Check(schema.Validate(log))
	run := gjson.Get(ts.ReadFile("stdout"), "runs.0")
	rules := run.Get("tool.driver.rules").Array()
	for _, rule := range rules {
		for _, path := range []string{"shortDescription.text", "fullDescription.text", "help.text", "properties.security-severity"} {
			if text := rule.Get(path).Str; text == "" || len(text) > 1024 {
				ts.Fatalf("%s has a %s of %d characters", rule.Get("id"), path, len(text))
			}
		}
	}
	for _, result := range run.Get("results").Array() {
		if rules[result.Get("ruleIndex").Int()].Get("id").Str != result.Get("ruleId").Str ||
			result.Get("locations.0.physicalLocation.artifactLocation.uri").Str == "" {
			ts.Fatalf("no rule or no location: %s", result.Raw)
		}
	}
}

// sarifResult RULE URI TEXT wants a result of that rule in the last stdout, on a line of that file that holds the text.
func sarifResult(ts *testscript.TestScript, _ bool, args []string) {
	path, err := url.PathUnescape(args[1])
	ts.Check(err)
	lines := strings.Split(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), path)), "\n")
	for _, result := range gjson.Get(ts.ReadFile("stdout"), "runs.0.results").Array() {
		at := result.Get("locations.0.physicalLocation")
		if result.Get("ruleId").Str == "integrity/"+args[0] && at.Get("artifactLocation.uri").Str == args[1] &&
			strings.Contains(lines[at.Get("region.startLine").Int()-1], args[2]) {
			return
		}
	}
	ts.Fatalf("no such result")
}

// TestHosts runs testdata/hosts: integrity inside the real pre-commit, and inside the steps of its GitHub Action.
func TestHosts(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it builds integrity, and needs a Unix shell")
	}
	module, err := filepath.Abs(filepath.Join("..", ".."))
	goEnv, envErr := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil || envErr != nil {
		t.Fatal(err, envErr)
	}
	caches := strings.Split(string(goEnv), "\n")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "hosts"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, scratchEnv(env.T().(testing.TB).TempDir())...)
			env.Vars = append(env.Vars, "REPO="+module, "GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "GOPROXY=off")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "commit": commit, "append": appendLine, "replace": replace, "unpack-action": unpackAction,
		},
		Condition: func(condition string) (bool, error) {
			program := strings.TrimPrefix(condition, "lacks:")
			_, err := exec.LookPath(program)
			if os.Getenv("CI") == "true" {
				return false, err
			}
			return err != nil, nil
		},
	})
}

// unpack-action writes the Action's scripts to step1.sh and so on, and its steps as the
// reusable workflow steps.yml, since actionlint reads only the metadata of an action.
func unpackAction(ts *testscript.TestScript, _ bool, _ []string) {
	var action struct {
		Inputs map[string]map[string]any
		Runs   struct{ Steps []map[string]any }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(ts.Getenv("REPO"), "action.yml"))), &action))
	for i, step := range action.Runs.Steps {
		if script, ok := step["run"].(string); ok {
			ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf("step%d.sh", i)), []byte(script), 0o666))
		}
	}
	for _, input := range action.Inputs {
		input["type"] = "string"
	}
	type object = map[string]any
	workflow, err := yaml.Marshal(object{
		"on":   object{"workflow_call": object{"inputs": action.Inputs}},
		"jobs": object{"steps": object{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs("steps.yml"), workflow, 0o666))
}
