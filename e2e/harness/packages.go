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

func installPackages() (string, error) {
	return install("OpenCode",
		"opencode-ai@"+V1Release, "@opencode/cli@"+V2Release, "@modelcontextprotocol/server-everything@"+everythingRelease)
}

// install fills a folder in the user's cache once. The folder appears
// by a rename, so a run that races another sees all of it or none.
func install(what string, specs ...string) (string, error) {
	var releases []string
	for _, spec := range specs {
		releases = append(releases, spec[strings.LastIndexByte(spec, '@')+1:])
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(cache, "integrity-e2e")
	dir := filepath.Join(parent, strings.Join(releases, "_"))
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
	fmt.Fprintln(os.Stderr, "harness: installing", what, "into", dir)
	args := append([]string{"install", "--prefix", staging, "--ignore-scripts", "--no-audit", "--no-fund"}, specs...)
	out, err := exec.Command("npm", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("install %s with npm: %w\n%s", what, err, out)
	}
	if err := os.Rename(staging, dir); err != nil {
		if _, lost := os.Stat(dir); lost != nil {
			return "", err
		}
	}
	return dir, nil
}
