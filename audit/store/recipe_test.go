package store

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"integrity/audit/asset"
	"integrity/lockfile"
)

// demoTree is a plugin with one dependency, whose name, edge, version and commit are given.
func demoTree(name, edge, version, commit string) lockfile.Packages {
	return lockfile.Packages{
		"node_modules/demo":    {Entry: marshal(map[string]any{"version": "1.0.0", "dependencies": map[string]string{name: edge}})},
		"node_modules/" + name: {Entry: marshal(map[string]any{"version": version, "commit": commit, "link": true, "resolved": "/"})},
	}
}

func demoRecipe(name, edge, version, commit string) (*recipe, error) {
	return newRecipe(roots{{&asset.Package{Spec: "demo", Name: "demo"}, "demo"}}, demoTree(name, edge, version, commit), nil)
}

func TestRecipeAddresses(t *testing.T) {
	commit := strings.Repeat("a", 40)
	for edge, want := range map[string]any{
		"^1.0.0":                             nil,
		"latest":                             nil,
		"npm:@scope/other@1":                 nil,
		"https://example.invalid/x.tgz":      "https://example.invalid/x.tgz",
		"git+https://example.invalid/x#main": "git+https://example.invalid/x#" + commit,
		"owner/x#semver:^1":                  "owner/x#" + commit,
		"github:owner/x#main::path:sub":      "github:owner/x#" + commit + "::path:sub",
	} {
		r, err := demoRecipe("leaf", edge, "1.0.0", commit)
		if err != nil {
			t.Fatalf("%s: %v", edge, err)
		}
		if got := r.entries["node_modules/leaf"]["resolved"]; got != want {
			t.Errorf("%s is fetched from %v, want %v", edge, got, want)
		}
	}
	r, _ := demoRecipe("leaf", "github:owner/x", "1.0.0", commit)
	if want := "git+ssh://git@github.com/owner/x.git#" + commit; !slices.Contains(r.repositories(), want) {
		t.Errorf("%v lacks npm's own form, %s", r.repositories(), want)
	}
}

// FuzzRecipe holds that, whatever a lock says, npm is told of no place but node_modules, no link and no local file.
func FuzzRecipe(f *testing.F) {
	commit := strings.Repeat("a", 40)
	f.Add("leaf", "^1.0.0", "1.0.0", "")
	f.Add("../../out", "1", "1.0.0", "")
	f.Add("@s/..", "1", "1.0.0", "")
	f.Add("leaf", "file:../..", "1.0.0", "")
	f.Add("leaf", "a/../../x.tgz", "1.0.0", "")
	f.Add("leaf", "a/b/../../..", "1.0.0", "")
	f.Add("leaf", "1", "1.0.0-x.tgz", "")
	f.Add("leaf", "git+ext::sh -c x", "1.0.0", commit)
	f.Add("leaf", "git://example.invalid/x", "1.0.0", "--upload-pack=x")
	f.Fuzz(func(t *testing.T, name, edge, version, commit string) {
		r, err := demoRecipe(name, edge, version, commit)
		if err != nil {
			return
		}
		for path, members := range r.loose() {
			address, _ := members["resolved"].(string)
			version, _ := members["version"].(string)
			remote := strings.HasPrefix(address, "http") && strings.Contains(address, "://") || IsGit(address) && commitOf(address) != ""
			if !strings.HasPrefix(filepath.ToSlash(filepath.Clean(path)), "node_modules/") || members["link"] != nil || address != "" && !remote ||
				strings.HasPrefix(address, "-") || strings.ContainsAny(version, `:/\ `) || strings.HasSuffix(version, ".tgz") {
				t.Errorf("npm would be given %s: %v", path, members)
			}
		}
	})
}
