package adapter

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommandRowsLineUp(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, home)
	}
	if err := os.WriteFile(filepath.Join(project, "AGENTS.md"), []byte("rules\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	c := &child{wire: newWire(io.Discard), directory: project}
	if text := c.command(t.Context(), commandRequest{Arguments: "lock"}).Text; !strings.HasPrefix(text, "  added") {
		t.Errorf("the first row lost its indent:\n%s", text)
	}
}
