package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"integrity/e2e/harness"
	"integrity/packaging/npm"
)

// publishRelease packs the npm packages as a release does, and puts them in the sandbox's registry.
func publishRelease(t *testing.T, box *harness.Sandbox) {
	release := npm.Release{Module: harness.ModuleRoot(), Version: "1.2.3", Binaries: []npm.Binary{
		{GOOS: runtime.GOOS, GOARCH: runtime.GOARCH, Path: harness.Program(t, "integrity")},
		// Any file will do for the platform that must be passed over.
		{GOOS: "windows", GOARCH: "arm64", Path: box.Path("~/.gitconfig")},
	}}
	packages, err := release.Pack(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, packed := range packages {
		tarball, err := os.ReadFile(packed.Tarball)
		if err != nil {
			t.Fatal(err)
		}
		box.Registry.PublishTarball(packed.Manifest, tarball)
	}
}

func TestNpmPackageIsThePlugin(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		publishRelease(t, box)
		// The plugin must find the binary in its own package. On the PATH, one that fails comes first.
		box.Write(harness.Files{"~/bin/integrity": "#!/bin/sh\nexit 2\n"})
		box.Env["PATH"] = box.Path("~/bin") + ":" + box.Env["PATH"]

		const name = "opencode-integrity-lock"
		options := harness.Object{"mode": "enforce"}
		config := harness.Object{"plugins": []any{harness.Object{"package": name, "options": options}}}
		if version == harness.V1 {
			config = harness.Object{"plugin": []any{[]any{name, options}}}
		}
		skill := func(name, body string) string {
			return "---\nname: " + name + "\ndescription: Tidies\n---\n" + body + "\n"
		}
		box.Write(harness.Files{
			"opencode.json":                     config,
			".opencode/skills/kept/SKILL.md":    skill("kept", "KEPT-BODY"),
			".opencode/skills/changed/SKILL.md": skill("changed", "LOCKED-BODY"),
		})
		// The first start installs the package, so that the lock covers its bytes.
		first := box.Serve(version)
		first.Session().Turn()
		first.Stop()
		box.MustRun("npx", "--yes", name, "lock", "--accept-findings")
		if lock := box.Read("opencode.lock.json"); !strings.Contains(lock, "node_modules/"+name+"-linux-") {
			t.Errorf("the lock leaves out the binary's package:\n%s", lock)
		}

		box.Write(harness.Files{".opencode/skills/changed/SKILL.md": skill("changed", "CHANGED-BODY")})
		calls := []harness.Call{version.Skill("kept"), version.Skill("changed"), version.WriteFile("opencode.json", "{}")}
		_ = filepath.WalkDir(box.Home, func(path string, _ fs.DirEntry, _ error) error {
			if strings.Contains(path, "opencode/") && strings.HasSuffix(path, name+"/plugin.js") {
				calls = append(calls, version.WriteFile(path, ""))
			}
			return nil
		})
		turn := box.Serve(version).Session().Turn(calls...)
		mustHold(t, turn.Results[2], "only the user")
		if !slices.ContainsFunc(turn.Results[3:], func(result string) bool { return strings.Contains(result, "only the user") }) {
			t.Errorf("the model could edit the installed adapter: %q", turn.Results[3:])
		}
		if !turn.Sent("KEPT-BODY") || turn.Sent("CHANGED-BODY") || !strings.Contains(turn.Shown, "changed") {
			t.Errorf("the model was told %q, and the user %q", turn.Results, turn.Shown)
		}
		if hits := strings.Join(box.Registry.Hits(), " "); strings.Contains(hits, "win32-arm64/-/") {
			t.Errorf("another platform's binary was fetched: %s", hits)
		}
	})
}
