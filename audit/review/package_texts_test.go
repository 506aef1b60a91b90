package review

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNothingIsLostAtTheEndOfAChunk(t *testing.T) {
	const address = "https://new.example/ https://user.name@old.example/"
	dir := t.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for _, edge := range []int{chunkSize - longestHost, chunkSize} {
		for at := edge - len(address); at <= edge; at++ {
			padding := strings.Repeat("\x00", at)
			text := padding + address + padding
			f := PackageFile{Path: "a.bin", old: write("old", strings.Replace(text, "new.", "new_", 1)), now: write("new", text)}
			if got, want := f.Texts(false).Withheld, fmt.Sprintf("binary, %d → %[1]d bytes; gained new.example", len(text)); got != want {
				t.Fatalf("at %d: %s", at, got)
			}
			if sameFile(f.old, f.now) || !sameFile(f.now, f.now) {
				t.Fatalf("at %d: the files are compared wrongly", at)
			}
		}
	}
}
