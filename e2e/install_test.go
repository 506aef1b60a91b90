package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/e2e/harness"
)

// markingPackage is a plugin for V1 and V2 that, when imported, leaves a file named after its name and version in ~/ran.
// Each of its scripts would leave ~/script-ran.
func markingPackage(box *harness.Sandbox, name, version string, dependencies harness.Object) (harness.Object, harness.Files) {
	id, script := strings.NewReplacer("@", "", "/", "-").Replace(name), "touch "+box.Path("~/script-ran")
	manifest := harness.Object{
		"name": name, "version": version, "type": "module", "main": "index.js",
		"scripts": harness.Object{"preinstall": script, "install": script, "postinstall": script, "prepare": script},
	}
	imports := ""
	for dependency := range dependencies {
		manifest["dependencies"], imports = dependencies, imports+fmt.Sprintf("import %q;\n", dependency)
	}
	return manifest, harness.Files{"index.js": imports + fmt.Sprintf(`import fs from "node:fs";
fs.mkdirSync(%[1]q, { recursive: true });
fs.writeFileSync(%[1]q + "/%[2]s@%[3]s", "");
export default { id: %[2]q, setup() {}, async server() { return {}; } };
`, box.Path("~/ran"), id, version)}
}

func publishPackage(box *harness.Sandbox, name, version string, dependencies harness.Object) (tarballURL string) {
	return box.Registry.Publish(markingPackage(box, name, version, dependencies))
}

// writePackage puts a package into a folder. OpenCode cannot install one from git or a folder if it has scripts.
func writePackage(box *harness.Sandbox, dir, name, version string, withScripts bool) {
	manifest, files := markingPackage(box, name, version, nil)
	if !withScripts {
		delete(manifest, "scripts")
	}
	box.Write(harness.Files{dir + "/package.json": manifest, dir + "/index.js": files["index.js"]})
}

// commitPackage adds a version to a repository in the home folder, and returns its spec.
func commitPackage(box *harness.Sandbox, name, version string, withScripts bool) string {
	dir := box.Path("~/repos/" + name + ".git")
	writePackage(box, dir, name, version, withScripts)
	box.MustRun("sh", "-c", `cd "$0" && git init -q && git add -A && git commit -qm step`, dir)
	return "git+file://" + dir
}

func removeAll(box *harness.Sandbox, name string) {
	if err := os.RemoveAll(box.Path(name)); err != nil {
		box.T.Fatal(err)
	}
}

// pluginsThatRun starts OpenCode and returns the marks that packages left.
func pluginsThatRun(box *harness.Sandbox, version harness.Version) (marks []string) {
	removeAll(box, "~/ran")
	server := box.Serve(version)
	server.Loaded()
	server.Session().Turn() // V1 starts a second loader at the first prompt
	server.Stop()
	entries, _ := os.ReadDir(box.Path("~/ran"))
	for _, entry := range entries {
		marks = append(marks, entry.Name())
	}
	return marks
}

// everySpecForm publishes a version of one package for each way to name one, and returns the specs and the marks to expect.
func everySpecForm(box *harness.Sandbox, version string) (specs, marks []string) {
	for _, name := range []string{"bare", "tagged", "ranged", "exact", "target", "@scope/scoped", "leaf", "tag-leaf"} {
		publishPackage(box, name, version, nil)
	}
	atURL := func(name string) string {
		publishPackage(box, name, version, nil)
		box.MustRun("npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", box.Home, name+"@"+version)
		return box.Registry.Host("/files/"+name+".tgz", box.Read("~/"+name+"-"+version+".tgz"))
	}
	publishPackage(box, "parent", version, harness.Object{
		"leaf": "^1.0.0", "tag-leaf": "latest", "url-leaf": publishPackage(box, "url-leaf", version, nil),
		"git-leaf": commitPackage(box, "git-leaf", version, false),
	})
	if atURL("packed"); !box.Exists("vendor/packed.tgz") {
		box.Write(harness.Files{"vendor/packed.tgz": box.Read("~/packed-" + version + ".tgz")})
		writePackage(box, "vendor/folder", "folder", version, false)
	}
	specs = []string{
		"bare", "tagged@latest", "ranged@^1.0.0", "exact@1.0.0", "alias@npm:target@^1.0.0", "@scope/scoped", "parent",
		atURL("bare-url"), "named-url@" + atURL("named-url"), "file:vendor/packed.tgz", "file:./vendor/folder",
		commitPackage(box, "git", version, false), "named-git@" + commitPackage(box, "named-git", version, false) + "#main",
	}
	for name := range strings.FieldsSeq("bare tagged ranged exact target scope-scoped parent leaf tag-leaf url-leaf git-leaf bare-url " +
		"named-url packed folder git named-git") {
		marks = append(marks, name+"@"+version)
	}
	slices.Sort(marks)
	return specs, marks
}

func TestInstallEverySpecForm(t *testing.T) {
	box := harness.New(t)
	specs, marks := everySpecForm(box, "1.0.0")
	box.Write(harness.Files{".opencode/opencode.json": harness.Object{"plugin": specs}})
	// A file: spec starts from OpenCode's working folder, and the harness starts a server outside the project.
	box.Write(harness.Files{box.Env["TMPDIR"] + "/vendor": harness.Link(box.Path("vendor"))})
	const lock, cache = "opencode.lock.json", "~/.cache/opencode"
	wantMarks := func(version harness.Version, when string) {
		t.Helper()
		if got := pluginsThatRun(box, version); !slices.Equal(got, marks) {
			t.Errorf("%s, %s ran\n%v, want\n%v", when, version, got, marks)
		}
	}
	// A few at a time, so that no one command outlasts the harness's patience on a busy machine.
	fetchAll := func() {
		for some := range slices.Chunk(specs, 3) {
			box.MustIntegrity(append([]string{"install"}, some...)...)
		}
	}

	fetchAll()
	box.MustIntegrity("lock", "--accept-findings")
	locked := box.Read(lock)
	if box.Exists("~/ran") || box.Exists("~/script-ran") {
		t.Fatal("install ran a package or a script")
	}
	if got := gjson.Get(locked, "assets.plugins.bare").Raw; !strings.Contains(got, "sha512-") || strings.Contains(got, box.Registry.URL) {
		t.Errorf("the lock must hold the checksum and not the registry: %s", got)
	}

	// What each OpenCode installs by itself is found, and gives the very same lock.
	for _, version := range harness.Versions {
		removeAll(box, cache)
		wantMarks(version, "installing by itself")
		box.MustIntegrity("check", "--strict")
		removeAll(box, lock)
		if box.MustIntegrity("lock", "--accept-findings"); box.Read(lock) != locked {
			t.Errorf("the lock of %s's own cache differs:\n%s\nwant\n%s", version, box.Read(lock), locked)
		}
		// The other cache is filled from this one.
		box.Registry.SetOff(true)
		box.MustIntegrity("install")
		box.Registry.SetOff(false)
	}

	// A teammate installs after everything has moved on, but for the tarballs at fixed URLs.
	tarballs := []string{"bare-url", "named-url"}
	everySpecForm(box, "1.1.0")
	for _, name := range tarballs {
		box.Registry.Host("/files/"+name+".tgz", box.Read("~/"+name+"-1.0.0.tgz"))
	}
	removeAll(box, cache)
	removeAll(box, "~/.npm")
	fetchAll()
	for _, name := range tarballs {
		box.Registry.Host("/files/"+name+".tgz", box.Read("~/"+name+"-1.1.0.tgz"))
	}
	for _, off := range []bool{true, false} {
		box.Registry.SetOff(off)
		for _, version := range harness.Versions {
			wantMarks(version, fmt.Sprintf("after install, with the registry off=%v", off))
		}
	}
	box.MustIntegrity("check", "--strict")
	if leftovers, _ := filepath.Glob(box.Path(cache + "/.integrity*")); len(leftovers) > 0 || box.Exists("~/script-ran") ||
		box.Read(lock) != locked {
		t.Errorf("a script ran, the lock changed, or staging folders are left: %v", leftovers)
	}
}
