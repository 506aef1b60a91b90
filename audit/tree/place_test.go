package tree

import (
	"path/filepath"
	"testing"
)

func TestRelative(t *testing.T) {
	for _, c := range []struct {
		path, folder, want string
		within             bool
	}{
		{"/a/b/c", "/a", "b/c", true},
		{"/a/..b", "/a", "..b", true},
		{"/a/nul", "/a", "nul", true},
		{"/a", "/a", "", true},
		{"/a", "/a/", "", true},
		{"/a", "/", "a", true},
		{"/ab", "/a", "", false},
		{"/", "/a", "", false},
		{"/A", "/a", "", onWindows},
	} {
		if got, within := Relative(filepath.FromSlash(c.path), filepath.FromSlash(c.folder)); got != c.want || within != c.within {
			t.Errorf("Relative(%q, %q) = %q, %t", c.path, c.folder, got, within)
		}
	}
}
