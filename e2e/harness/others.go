package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// envOthers names the folder that has the other agents, or is empty.
const envOthers = "INTEGRITY_E2E_OTHERS"

// installOthers returns "" if it fails, which is the loss of only the tests that ask for one of them.
func installOthers() string {
	dir, err := install("the other agents",
		"@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", "@google/gemini-cli@0.72.0", "@github/copilot@1.0.102")
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
	}
	return dir
}

// OtherAgent is the path of "claude", "codex", "gemini" or "copilot". Without it the test is skipped, or fails with CI=true.
func OtherAgent(t testing.TB, name string) string {
	t.Helper()
	Require(t)
	if os.Getenv(envOthers) == "" {
		stop := t.Skip
		if os.Getenv("CI") == "true" {
			stop = t.Fatal
		}
		stop("the other agents could not be installed")
	}
	modules := filepath.Join(os.Getenv(envOthers), "node_modules")
	if name == "claude" { // its install script, which is not run, would copy this into place
		return filepath.Join(modules, "@anthropic-ai/claude-code-"+runtime.GOOS+"-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1), name)
	}
	return filepath.Join(modules, ".bin", name)
}
