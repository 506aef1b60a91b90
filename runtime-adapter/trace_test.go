package adapter

import (
	"os"
	"path/filepath"
	"testing"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/settings"
)

func TestOnlyTheUserAsksForATrace(t *testing.T) {
	for file, traced := range map[string]bool{".config/opencode/integrity.json": true, "project/.opencode/integrity.json": false, "project/notes": false} {
		home := t.TempDir()
		path, root := filepath.Join(home, file), filepath.Join(home, "project")
		for _, folder := range []string{filepath.Dir(path), root} {
			if err := os.MkdirAll(folder, 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.WriteFile(path, []byte(`{"trace": "log"}`), 0o644); err != nil {
			t.Fatal(err)
		}
		options := project.Options{Directory: root, Home: home, Env: func(string) string { return "" }}
		v, err := look(options, audit.Options{}, settings.Layer{Trace: "from-plugin-options"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if traced && v.tracePath != filepath.Join(v.dirs.Config, "log") || !traced && v.tracePath != "" {
			t.Errorf("with %s the trace goes to %q", file, v.tracePath)
		}
	}
}
