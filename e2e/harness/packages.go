package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Version is a major version of OpenCode.
type Version string

// The versions under test.
const (
	V1 Version = "v1"
	V2 Version = "v2"
)

// Versions lists both, for table tests.
var Versions = []Version{V1, V2}

// The exact releases that the tests install.
const (
	V1Release         = "1.19.5"
	V2Release         = "2.2.5"
	everythingRelease = "2026.8.31"
)

// Binary is the path of this version's executable.
func (v Version) Binary() string {
	name := "opencode-"
	if v == V2 {
		name = "@opencode/cli-"
	}
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return filepath.Join(os.Getenv(envPackages), "node_modules", name+platform, "bin", "opencode")
}

// Everything is the command of @modelcontextprotocol/server-everything on a
// transport: "stdio", or "streamableHttp" or "sse", which listen on $PORT.
func Everything(transport string) []string {
	return []string{"node", filepath.Join(os.Getenv(envPackages), "node_modules/@modelcontextprotocol/server-everything/dist/index.js"),
		transport}
}

// installPackages fills a folder in the user's cache once. The folder appears
// by a rename, so a run that races another sees all of it or none.
func installPackages() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(cache, "integrity-e2e")
	dir := filepath.Join(parent, V1Release+"_"+V2Release+"_"+everythingRelease)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(parent, "staging-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	fmt.Fprintln(os.Stderr, "harness: installing OpenCode into", dir)
	out, err := exec.Command("npm", "install", "--prefix", staging, "--ignore-scripts", "--no-audit", "--no-fund",
		"opencode-ai@"+V1Release, "@opencode/cli@"+V2Release, "@modelcontextprotocol/server-everything@"+everythingRelease).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("install OpenCode with npm: %w\n%s", err, out)
	}
	if err := os.Rename(staging, dir); err != nil {
		if _, lost := os.Stat(dir); lost != nil {
			return "", err
		}
	}
	return dir, nil
}
