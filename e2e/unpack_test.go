package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"integrity/e2e/harness"
)

type tarEntry struct {
	tar.Header
	text string
}

func tarFile(name string, mode int64, text string) tarEntry {
	return tarEntry{tar.Header{Name: name, Mode: mode, Size: int64(len(text))}, text}
}

func publishEntries(box *harness.Sandbox, manifest harness.Object, entries ...tarEntry) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	text, failure := json.Marshal(manifest)
	for _, entry := range append(entries, tarFile("package/package.json", 0o644, string(text))) {
		failure = errors.Join(failure, archive.WriteHeader(&entry.Header))
		_, err := archive.Write([]byte(entry.text))
		failure = errors.Join(failure, err)
	}
	if err := errors.Join(failure, archive.Close(), zipper.Close()); err != nil {
		box.T.Fatal(err)
	}
	box.Registry.PublishTarball(manifest, packed.Bytes())
}

// storedFiles lists each file and link of the store's trees, with its mode and its content. npm's own record of addresses is left out.
func storedFiles(box *harness.Sandbox) string {
	return box.MustRun("sh", "-c", `cd ~/.cache/integrity/store/entries &&
		find . -name .package-lock.json -o -name receipt -o -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort`)
}

func TestWhatIsUnpackedFromTheCacheIsWhatNpmMakes(t *testing.T) {
	box := harness.New(t)
	publishDependency(box, "1.0.0")
	publishEntries(box, harness.Object{"name": "dep", "version": "2.0.0", "bin": harness.Object{"nested": "./bin/cli.js"}},
		tarFile("package/bin/cli.js", 0o400, "#!/usr/bin/env node\r\nfirst\r\nsecond\n"))
	box.Registry.Publish(harness.Object{"name": "elsewhere", "version": "1.0.0", "cpu": []string{"s390"}}, nil)
	box.Registry.Publish(harness.Object{"name": "here", "version": "1.0.0", "os": []string{"!aix"}}, nil)
	publishEntries(box, harness.Object{
		"name": "@odd/files", "version": "1.0.0", "bin": harness.Object{"odd": "cli.js", "gone": "gone.js"},
		"dependencies": harness.Object{"dep": "2.0.0"}, "optionalDependencies": harness.Object{"elsewhere": "1", "here": "1"},
	},
		tarFile("package/cli.js", 0o644, "#!/bin/sh\n"), tarFile("package/run.sh", 0o700, ""), tarFile("other-top/read-only", 0o444, "a"),
		tarFile("package/./twice.js", 0o755, "earlier"), tarFile("package/twice.js", 0o644, "later"),
		tarFile("package/a/.gitignore", 0o644, "git"),
		tarFile("package/b/.npmignore", 0o644, "npm"), tarFile("package/b/.gitignore", 0o644, "git"),
		tarFile("package/c/.gitignore", 0o644, "git"), tarFile("package/c/.npmignore", 0o644, "npm"),
		tarFile("package/"+strings.Repeat("long/", 30)+strings.Repeat("é", 60), 0o644, "b"),
		tarFile("package/test/node_modules/fixture/index.js", 0o644, "c"),
		tarEntry{Header: tar.Header{Name: "package/empty/", Typeflag: tar.TypeDir, Mode: 0o700}},
		tarEntry{Header: tar.Header{Name: "package/soft", Typeflag: tar.TypeSymlink, Linkname: "cli.js"}},
		tarEntry{Header: tar.Header{Name: "package/hard", Typeflag: tar.TypeLink, Linkname: "package/cli.js"}})
	box.Registry.Publish(harness.Object{"name": "both", "version": "1.0.0",
		"dependencies": harness.Object{"dep": "1.0.0", "@odd/files": "1.0.0", "alias": "npm:dep@2.0.0"}}, nil)
	declareServers(box, []string{"npx", "both"})
	box.MustIntegrity("lock")
	madeByNpm := func() bool { return box.MustRun("find", box.Path("~/.cache"), "-name", ".package-lock.json") != "" }
	want, locked := storedFiles(box), box.Read("opencode.lock.json")
	if !madeByNpm() {
		t.Fatal("with an empty cache, npm makes the tree")
	}
	installs := func(when string, byNpm bool) {
		t.Helper()
		removeAll(box, "~/.cache")
		if box.MustIntegrity("install"); storedFiles(box) != want || madeByNpm() != byNpm {
			t.Errorf("%s: made by npm: %t\n%s", when, madeByNpm(), udiff.Unified("npm", "install", want, storedFiles(box)))
		}
	}
	box.Registry.SetOff(true)
	installs("from the cache", false)
	box.Registry.SetOff(false)

	box.MustRun("sh", "-c", `grep -rl pacote:tarball:here@ ~/.npm/_cacache/index-v5 | xargs rm`)
	installs("with one tarball missing", false)

	removeAll(box, "~/.cache")
	removeAll(box, "opencode.lock.json")
	if box.MustIntegrity("lock"); madeByNpm() || box.Read("opencode.lock.json") != locked {
		t.Errorf("from the cache, lock wrote:\n%s", box.Read("opencode.lock.json"))
	}
	box.MustRun("sh", "-c", `find ~/.npm/_cacache/content-v2 -type f -exec sh -c 'echo more >> "$0"' {} \;`)
	installs("with a corrupt cache", true)
}

func TestInstallDownloadsASharedPackageOnce(t *testing.T) {
	box := pinnedServer(t)
	publishServer(box, "1.1.0")
	declareServers(box, npxServer, []string{"npx", "srv@1.1.0"}, []string{"npx", "srv@1.1.0"})
	box.MustIntegrity("lock")
	goCold(box)
	before := len(box.Registry.Hits())
	report := box.MustIntegrity("install", "--json")
	if hits := strings.Join(box.Registry.Hits()[before:], " "); strings.Count(hits, "/dep/-/") != 1 || strings.Count(report, `"stored"`) != 2 {
		t.Errorf("it asked for %s, and reported %s", hits, report)
	}
	wantVersion(box, "1.1.0+1.0.0", "npx", "srv@1.1.0")
}
