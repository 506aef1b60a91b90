package opencode

import (
	"path/filepath"
	"strings"
	"testing"

	"integrity/audit/asset"
	"integrity/audit/store"
)

func packageOf(spec string) *asset.Package {
	name, _ := store.SplitSpec(spec)
	return &asset.Package{Spec: spec, Name: name}
}

func TestSpecs(t *testing.T) {
	commit := strings.Repeat("a", 40)
	for _, c := range []struct {
		spec, name, v2 string
		floats         bool
	}{
		{"foo", "foo", "foo@latest", true},
		{"foo@", "foo", "foo@*", true},
		{"foo@1.0", "foo", "foo@1.0", true},
		{"@s/foo@1.0.0-rc.1+build", "@s/foo", "@s/foo@1.0.0-rc.1+build", false},
		{"al@npm:foo@1.0.0", "al", "al@npm", false},
		{"x.tgz", "", "x.tgz", true},
		{"vendor/x.tgz", "", "vendor/x.tgz", true},
		{"owner/repo#" + commit, "", "git-repo-", false},
		{"foo@github:owner/My%20Repo.GIT#main", "foo", "git-My-Repo-", true},
		{"git+ssh://git@example.invalid/a/", "", "git-repository-", true},
	} {
		pkg := packageOf(c.spec)
		if dir := filepath.ToSlash(v2Dir(pkg, Dirs{})); pkg.Name != c.name || !strings.HasPrefix(dir, "npm/"+legalPath(c.v2)) ||
			store.Floats(pkg.Spec) != c.floats {
			t.Errorf("%s: name %q, folder %s, floats %v", c.spec, pkg.Name, dir, store.Floats(pkg.Spec))
		}
	}
}

func FuzzSlotsStayInCache(f *testing.F) {
	for _, spec := range []string{"foo", "foo@https://example.invalid/../../x", "file:../x", `a\..\..\b`, "/", "./.", ""} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		if pkg := packageOf(spec); StaysInCache(pkg) {
			for _, slot := range Slots(pkg, Dirs{Cache: "cache"}) {
				if dir := filepath.ToSlash(slot.Dir); !strings.HasPrefix(dir, "cache/npm/") && !strings.HasPrefix(dir, "cache/packages/") {
					t.Errorf("%q leads to %s", spec, dir)
				}
			}
		}
	})
}
