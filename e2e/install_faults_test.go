package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"integrity/e2e/harness"
)

// lockedDemo makes a project that has locked the plugin demo 1.0.0 and its dependency leaf.
func lockedDemo(t *testing.T) *harness.Sandbox {
	box := harness.New(t)
	publishPackage(box, "leaf", "1.0.0", nil)
	publishPackage(box, "demo", "1.0.0", harness.Object{"leaf": "^1.0.0"})
	box.Write(harness.Files{"opencode.json": harness.Object{"plugin": []string{"demo"}}, ".npmrc": "registry=http://127.0.0.1:1/\n"})
	// The registry is in the user's config, where the project's would overrule it.
	box.Write(harness.Files{"~/.npmrc": "registry=" + box.Registry.URL + "/\nignore-scripts=false\nomit=optional\n"})
	delete(box.Env, "npm_config_registry")
	box.MustIntegrity("install")
	box.MustIntegrity("lock", "--accept-findings")
	return box
}

// everythingButNpmsOwn lists each file of the sandbox with its checksum, and each folder and link.
func everythingButNpmsOwn(box *harness.Sandbox) string {
	return box.MustRun("sh", "-c",
		`cd "$0" && find . \( -name .npm -o -name tmp -o -name .git \) -prune -o -type f -exec cksum {} + -o -print | sort`, box.Root)
}

func wantOutcome(t *testing.T, got harness.Outcome, code int, text string) {
	t.Helper()
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Errorf("want exit %d and %q, got exit %d:\n%s%s", code, text, got.Code, got.Stdout, got.Stderr)
	}
}

func TestInstallUpdate(t *testing.T) {
	box := lockedDemo(t)
	publishPackage(box, "demo", "1.1.0", nil)
	hits := len(box.Registry.Hits())
	if box.MustIntegrity("install"); len(box.Registry.Hits()) != hits {
		t.Error("a cache that matches needs no network")
	}
	wantOutcome(t, box.Integrity("install", "--update"), 0, "replacing 1.0.0")
	wantOutcome(t, box.Integrity("diff"), 0, "version 1.0.0 → 1.1.0")
	wantOutcome(t, box.Integrity("install"), 0, "replacing 1.1.0")
	box.MustIntegrity("check", "--strict")
	box.MustIntegrity("install", "--update", "demo")
	box.MustIntegrity("lock", "demo", "--accept-findings")
	box.MustIntegrity("check", "--strict")
}

func TestInstallFailsCleanly(t *testing.T) {
	box := lockedDemo(t)
	// Every cache holds something else, so there is something to fetch and something to lose.
	box.MustRun("sh", "-c", `for file in $(find ~/.cache -path '*/leaf/index.js'); do echo more >> "$file"; done`)
	locked := box.Read("opencode.lock.json")
	fails := func(name string, code int, text string, install func() harness.Outcome) {
		t.Run(name, func(t *testing.T) {
			removeAll(box, "~/.npm")
			before := everythingButNpmsOwn(box)
			wantOutcome(t, install(), code, text)
			if after := everythingButNpmsOwn(box); after != before {
				t.Errorf("files changed from\n%s\nto\n%s", before, after)
			}
		})
	}
	install := func() harness.Outcome { return box.Integrity("install") }

	git, _ := exec.LookPath("git")
	box.Write(harness.Files{box.Env["TMPDIR"] + "/bin/git": harness.Link(git)})
	fails("no npm", 2, "there is no npm", func() harness.Outcome {
		return box.Run("env", "PATH="+box.Env["TMPDIR"]+"/bin", harness.Program(t, "integrity"), "install")
	})
	fails("no network", 2, "cannot reach the server", func() harness.Outcome {
		box.Registry.SetOff(true)
		defer box.Registry.SetOff(false)
		return install()
	})
	fails("Ctrl-C", 2, "interrupted", func() harness.Outcome { return interrupted(t, box, "install") })
	// The tests have a mount namespace of their own.
	onSmallDisk := func(limit string) func() harness.Outcome {
		return func() harness.Outcome {
			return box.Run("sh", "-c", `export XDG_CACHE_HOME=$(mktemp -d) && mount -t tmpfs -o $0 none $XDG_CACHE_HOME || exit 9
				integrity install; code=$?
				[ -z "$(find $XDG_CACHE_HOME -name opencode -o -name staging)" ] || code=8; umount $XDG_CACHE_HOME; exit $code`, limit)
		}
	}
	fails("no room for a folder", 2, "the disk is full", onSmallDisk("nr_inodes=7"))
	fails("no room for a file", 2, "the disk is full", onSmallDisk("size=12k"))
	fails("no room for the second cache", 2, "the disk is full", onSmallDisk("nr_inodes=22"))

	hostile := func(name string, code int, text string, edit func(tree, leaf, edges harness.Object)) {
		var lock harness.Object
		if err := json.Unmarshal([]byte(locked), &lock); err != nil {
			t.Fatal(err)
		}
		at := func(object harness.Object, keys ...string) harness.Object {
			for _, key := range keys {
				object = object[key].(harness.Object)
			}
			return object
		}
		tree := at(lock, "assets", "plugins", "demo", "tree")
		edit(tree, at(tree, "node_modules/leaf", "npm"), at(tree, "node_modules/demo", "npm", "dependencies"))
		box.Write(harness.Files{"opencode.lock.json": lock})
		fails("lock with "+name, code, text, install)
	}
	const refused = "the lock cannot be installed"
	hostile("a path out of the cache", 2, refused, func(tree, _, edges harness.Object) {
		edges["../../../../out"], tree["node_modules/demo/node_modules/../../../../out"] = "1.0.0", tree["node_modules/leaf"]
	})
	hostile("a path that nothing needs", 1, "differs from the lock", func(tree, _, _ harness.Object) {
		tree["../../../out"] = tree["node_modules/leaf"]
	})
	hostile("a flag for a version", 2, refused, func(_, leaf, _ harness.Object) { leaf["version"] = "--ignore-scripts=false" })
	hostile("a folder for an edge", 2, refused, func(_, _, edges harness.Object) { edges["leaf"] = "file:" + box.Project })
	hostile("a flag for a host", 2, refused, func(_, leaf, edges harness.Object) {
		edges["leaf"], leaf["commit"] = "git+ssh://-oProxyCommand=true/x.git", strings.Repeat("a", 40)
	})
	hostile("another package under the plugin's name", 2, refused, func(tree, leaf, _ harness.Object) {
		leaf["name"], tree["node_modules/demo"] = "leaf", tree["node_modules/leaf"]
	})
	hostile("a link, a script and a bin outside", 1, "differs from the lock", func(tree, leaf, _ harness.Object) {
		leaf["link"], leaf["resolved"], leaf["hasInstallScript"] = true, box.Project, true
		leaf["bin"], leaf["scripts"] = harness.Object{"../../../../out": "../../../../../.npmrc"}, harness.Object{"install": "touch ~/script-ran"}
		tree["node_modules/leaf"].(harness.Object)["digest"] = "blake3:" + strings.Repeat("1", 64)
	})

	box.Write(harness.Files{"opencode.lock.json": locked})
	manifest, _ := markingPackage(box, "leaf", "1.0.0", nil)
	box.Registry.Publish(manifest, harness.Files{"index.js": "// other bytes"})
	fails("another tarball", 1, "does not have the locked checksum", install)
}

func TestInstallRunsNothingFromGit(t *testing.T) {
	box := harness.New(t)
	// To prepare this clone npm would run itself in it, and this .npmrc would have it write here.
	box.Write(harness.Files{"~/repos/demo.git/.npmrc": "ignore-scripts=false\nlogs-dir=" + box.Path("~/script-ran") + "\n"})
	box.Write(harness.Files{"opencode.json": harness.Object{"plugin": []string{commitPackage(box, "demo", "1.0.0", true)}}})
	box.MustIntegrity("install")
	box.MustIntegrity("lock", "--accept-findings")
	removeAll(box, "~/.cache")
	removeAll(box, "~/.npm")
	box.MustIntegrity("install")
	if box.MustIntegrity("check", "--strict"); box.Exists("~/script-ran") {
		t.Error("npm prepared the clone")
	}
}

func TestInstallKeepsSecretsAndPlatforms(t *testing.T) {
	box := harness.New(t)
	box.Registry.Publish(harness.Object{"name": "elsewhere", "version": "1.0.0", "os": []string{"aix"}}, nil)
	box.Registry.Publish(harness.Object{"name": "here", "version": "1.0.0", "os": []string{"linux"}, "bin": harness.Object{"here": "cli.js"}},
		harness.Files{"cli.js": "#!/usr/bin/env node\r\n"})
	address := box.Registry.Publish(harness.Object{
		"name": "demo", "version": "1.0.0", "optionalDependencies": harness.Object{"elsewhere": "1.0.0", "here": "1.0.0"},
		"dependencies": harness.Object{"inside": "1.0.0"}, "bundleDependencies": []string{"inside"},
	}, harness.Files{"node_modules/inside/package.json": harness.Object{"name": "inside", "version": "1.0.0"}})
	password := "pass" + "word-7731"
	box.Write(harness.Files{"opencode.json": harness.Object{"plugin": []string{"demo@" +
		strings.Replace(address, "//", "//user:"+password+"@", 1) + "?key=" + password}}})

	box.Registry.SetOff(true)
	failed := box.Integrity("install")
	box.Registry.SetOff(false)
	said := failed.Stderr + box.MustIntegrity("install") + box.MustIntegrity("lock", "--accept-findings")
	if locked := box.Read("opencode.lock.json"); failed.Code != 2 || strings.Contains(said+locked, password) ||
		!strings.Contains(locked, "node_modules/elsewhere") {
		t.Errorf("want the other platform's package and no password in:\n%s%s", said, locked)
	}
	removeAll(box, "~/.cache")
	box.MustIntegrity("install")
	box.MustIntegrity("check", "--strict")

	// A lock from another platform has this one's package by its checksum alone.
	here, _ := filepath.Glob(box.Path("~/.cache/opencode/npm/demo*/*/*/*/*/*/node_modules/here"))
	if len(here) != 1 {
		t.Fatalf("V2's copy is not where it belongs: %v", here)
	}
	removeAll(box, here[0])
	removeAll(box, "~/.cache/opencode/packages")
	removeAll(box, "opencode.lock.json")
	box.MustIntegrity("lock", "--accept-findings")
	removeAll(box, "~/.cache")
	wantOutcome(t, box.Integrity("install"), 0, "1 package for this platform")
	box.MustIntegrity("lock", "--accept-findings")
	box.MustIntegrity("check", "--strict")
}
