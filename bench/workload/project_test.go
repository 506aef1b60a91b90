package workload_test

import (
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"integrity/bench/workload"
)

func read(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func write(t *testing.T, project workload.Project) string {
	t.Helper()
	dir := t.TempDir()
	if err := project.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestProjectHasTheStatedSize(t *testing.T) {
	project := workload.Medium.Tenth()
	project.OtherFiles, project.BlobBytes = 600, 3_000_001
	count, size := map[string]int{}, map[string]int{}
	for name, text := range read(t, write(t, project)) {
		group, _, _ := strings.Cut(name, "/")
		if strings.HasSuffix(name, "/SKILL.md") || strings.HasSuffix(name, ".bin") {
			group = name[strings.LastIndex(name, "."):]
		}
		count[group]++
		size[group] += len(text)
	}
	if count["plugins"] != 300 || count[".md"] != 10 || count["packages"] != 600 || size[".bin"] != 3_000_001 {
		t.Errorf("files %v, bytes %v", count, size)
	}
	if size["plugins"] < 2_940_000 || size["plugins"] > 3_060_000 {
		t.Errorf("the plugins hold %d bytes, want 3 MB within 2%%", size["plugins"])
	}
}

func TestProjectIsTheSameEveryTime(t *testing.T) {
	if !maps.Equal(read(t, write(t, workload.Small)), read(t, write(t, workload.Small))) {
		t.Error("two runs wrote different files")
	}
}

func TestChangeEverythingLeavesNoFileAlone(t *testing.T) {
	dir := write(t, workload.Small)
	before := read(t, dir)
	if err := workload.ChangeEverything(dir); err != nil {
		t.Fatal(err)
	}
	for name, text := range read(t, dir) {
		if text == before[name] {
			t.Errorf("%s is unchanged", name)
		}
	}
}
