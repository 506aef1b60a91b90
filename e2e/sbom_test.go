package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/e2e/harness"
)

// advisories is a database as osv-scanner caches one, in which one made-up record calls a release malware.
func advisories(t *testing.T, id, ecosystem, name, version string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, err := archive.Create(id + ".json")
	if err := errors.Join(err, json.NewEncoder(file).Encode(harness.Object{
		"id": id, "modified": "2026-01-01T00:00:00Z",
		"affected": []harness.Object{{"package": harness.Object{"ecosystem": ecosystem, "name": name}, "versions": []string{version}}},
	}), archive.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestOSVScannerFindsKnownMalwareAmongThePins(t *testing.T) {
	t.Parallel()
	harness.RequirePrograms(t, "osv-scanner")
	box, images := harness.New(t), harness.NewImageRegistry(t)
	publishPythonServer(withIndex(t, box), "1.0")
	digest := images.Push("owner/image", "latest", "first")
	code := harness.Files{"index.js": "export default {}\n"}
	box.Registry.Publish(harness.Object{"name": "@scope/bad", "version": "1.0.0"}, code)
	box.Registry.Publish(harness.Object{"name": "plugin", "version": "1.0.0", "dependencies": harness.Object{"alias": "npm:@scope/bad@1"}},
		code)
	box.Registry.Publish(harness.Object{"name": "server", "version": "2.0.0", "bin": "index.js"}, code)
	server := func(command ...string) harness.Object { return harness.Object{"type": "local", "command": command} }
	box.Write(harness.Files{
		"opencode.json": harness.Object{"plugin": []string{"plugin@1.0.0"}, "mcp": harness.Object{
			"a": server("npx", "server@2.0.0"), "b": server("uvx", "srv"), "c": server("docker", "run", images.Host+"/owner/image"),
		}},
		"~/db/osv-scanner/npm/all.zip":  advisories(t, "MAL-0000-1", "npm", "@scope/bad", "1.0.0"),
		"~/db/osv-scanner/PyPI/all.zip": advisories(t, "MAL-0000-2", "PyPI", "dep", "1.0"),
	})
	box.MustIntegrity("lock")
	if err := os.RemoveAll(box.Path("~/.cache")); err != nil {
		t.Fatal(err)
	}

	box.MustIntegrity("audit", "--format", "cyclonedx", "--output", "opencode.cdx.json")
	var listed []string
	for _, purl := range gjson.Get(box.Read("opencode.cdx.json"), "components.#.purl").Array() {
		bare, _, _ := strings.Cut(purl.Str, "?")
		listed = append(listed, bare)
	}
	if want := []string{
		"pkg:npm/%40scope/bad@1.0.0", "pkg:npm/plugin@1.0.0", "pkg:npm/server@2.0.0", "pkg:oci/image@" + digest, "pkg:pypi/dep@1.0",
		"pkg:pypi/srv@1.0",
	}; !slices.Equal(listed, want) {
		t.Errorf("got %q, want %q", listed, want)
	}
	box.Env["OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY"] = box.Path("~/db")
	expectOutcome(t, box.Run("osv-scanner", "scan", "source", "--offline", "--lockfile", "opencode.cdx.json"), 1, "MAL-0000-1", "MAL-0000-2")
}
