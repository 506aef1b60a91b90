// Package e2e tests integrity against real OpenCode V1 and V2.
package e2e

import (
	"os"
	"testing"

	"integrity/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, "integrity/audit/mcp/mcptest/mcp-fixture")) }

// eachVersion runs a test in a fresh sandbox for V1 and for V2.
func eachVersion(t *testing.T, test func(t *testing.T, box *harness.Sandbox, version harness.Version)) {
	for _, version := range harness.Versions {
		t.Run(string(version), func(t *testing.T) { test(t, harness.New(t), version) })
	}
}
