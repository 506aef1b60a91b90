package gate

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestProtectsAFileUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	lock := filepath.Join(dir, "opencode.lock.json")
	if err := errors.Join(os.WriteFile(lock, nil, 0o666), os.Link(lock, filepath.Join(dir, "twin")),
		os.WriteFile(filepath.Join(dir, "other"), nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	names := []string{"twin"}
	if runtime.GOOS == "windows" {
		names = append(names, "OPENCODE.LOCK.JSON", "opencode.lock.json.", "/"+strings.ToLower(lock[:1])+filepath.ToSlash(lock[2:]))
	}
	for _, name := range names {
		if !Protects(name, dir, []string{lock}) {
			t.Errorf("%s is not protected", name)
		}
	}
	if Protects("other", dir, []string{lock}) {
		t.Error("another file is protected")
	}
}
