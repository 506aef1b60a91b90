package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// Git runs git in dir, with no user or system configuration.
func Git(dir string, args ...string) error {
	git := exec.Command("git", append([]string{"-c", "user.name=workload", "-c", "user.email=workload@example.invalid", "-c", "gc.auto=0",
		"-c", "core.compression=1"}, args...)...)
	git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("git %v: %w: %s", args, err, out)
	}
	return nil
}

// Commit commits everything in dir, which it first makes a git repository if it is none.
func Commit(dir string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"add", "--all"},
		{"commit", "--quiet", "--allow-empty", "--message=Add the workload"},
		// A clone has its objects in packs.
		{"repack", "--quiet", "-d", "--window=0"},
	} {
		if err := Git(dir, args...); err != nil {
			return err
		}
	}
	return nil
}

// ChangeEverything changes every plugin file, skill file and server of a project that Write made, and keeps each valid.
func ChangeEverything(dir string) error {
	for _, top := range []string{"plugins", ".opencode"} {
		err := filepath.WalkDir(filepath.Join(dir, top), func(file string, entry fs.DirEntry, err error) error {
			switch extension := filepath.Ext(file); {
			case err != nil || entry.IsDir():
				return err
			case extension == ".json" || extension == ".map":
				return appendTo(file, []byte("\n"))
			default:
				return appendTo(file, []byte("// One more line.\n"))
			}
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	config := filepath.Join(dir, "opencode.json")
	text, err := os.ReadFile(config)
	if err != nil {
		return err
	}
	return os.WriteFile(config, bytes.ReplaceAll(text, []byte("{env:SERVER_"), []byte("{env:OTHER_")), 0o644)
}

func appendTo(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
