package tree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRemoteVolumes(t *testing.T) {
	for volume, want := range map[string]bool{
		"": false, "C:": false, `\\?\C:`: false, `\??\D:`: false, `\\?\Volume{1}`: false,
		`\\host\share`: true, "//host/share": true, `\\?\UNC\host\share`: true, `\??\UNC`: true, `\\.\pipe`: true, `\\?\GLOBALROOT`: true,
	} {
		if got := isRemoteVolume(volume); got != want {
			t.Errorf("%s: remote is %v", volume, got)
		}
	}
}

// untouched is a source that no test may get as far as.
type untouched struct{ Source }

func TestSharesAreNotContacted(t *testing.T) {
	if !onWindows {
		t.Skip("only Windows reaches a share by its path")
	}
	for _, path := range []string{`\\localhost\none\a.js`, "//localhost/none/a.js", `\\?\UNC\localhost\none\a.js`} {
		tree := New(Layout{Root: `C:\project`}, untouched{})
		if place := tree.Locate(tree.Project(), path, path); !tree.Is(place, Missing) || !errors.Is(tree.Err(), errRemote) {
			t.Errorf("%s gives %v", path, tree.Err())
		}
	}
}

// An unset variable leaves such a path, as in "{env:TOOLS}/skills".
func TestRootedPathIsNotInTheProject(t *testing.T) {
	root := t.TempDir()
	tree := New(Layout{Root: root}, NewDisk(nil))
	want := Place{"/opt/skills", filepath.VolumeName(root) + filepath.FromSlash("/opt/skills")}
	if got := tree.Locate(tree.Project(), want.Name, want.Name); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNamesThatWindowsWouldAlter(t *testing.T) {
	root := t.TempDir()
	names := []string{"a.js", "a.js.", "a.js ", "aux.js", "nul"}
	for _, name := range names {
		path := verbatim(root + separator + name)
		if err := os.WriteFile(path, []byte(name), 0o666); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Remove(path) })
	}
	tree := New(Layout{Root: root}, NewDisk(nil))
	for _, name := range names {
		if got, _ := tree.Read(tree.Project().Child(name), 100); string(got) != name {
			t.Errorf("%q reads as %q: %v", name, got, tree.Err())
		}
	}
}

func TestRealPathFollowsJunctions(t *testing.T) {
	root, err := RealPath(t.TempDir())
	want := filepath.Join(root, "real", "project")
	if err := errors.Join(err, os.MkdirAll(want, 0o777)); err != nil {
		t.Fatal(err)
	}
	if link := filepath.Join(root, "link"); onWindows {
		err = exec.Command("cmd", "/c", "mklink", "/J", link, filepath.Dir(want)).Run()
	} else {
		err = os.Symlink("real", link)
	}
	if _, statErr := os.Lstat(filepath.Join(root, "link")); err != nil || statErr != nil {
		t.Skip("this system makes no such link")
	}
	if got, err := RealPath(filepath.Join(root, "link", "project")); got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
