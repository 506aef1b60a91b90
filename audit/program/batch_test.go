package program

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("PRINT_ARGUMENTS") != "" {
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
		return
	}
	m.Run()
}

func TestBatchLine(t *testing.T) {
	for arg, want := range map[string]string{
		"-y":               `-y`,
		"@scope/name@1.0":  `@scope/name@1.0`,
		"":                 `""`,
		"name@^1":          `"name@^1"`,
		"a & echo b":       `"a & echo b"`,
		`" & echo b & "`:   `""" & echo b & """`,
		"%PATH%":           `"%%cd:~,%PATH%%cd:~,%"`,
		`C:\My Documents\`: `"C:\My Documents\\"`,
		`a\"b`:             `"a\\""b"`,
	} {
		want = `cmd.exe /e:on /v:off /d /s /c ""C:\Program Files\npx.cmd" ` + want + `"`
		if got, err := batchLine(`C:\Program Files\npx.cmd`, []string{arg}); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", arg, got, err, want)
		}
	}
	if _, err := batchLine("a.cmd", []string{"a\necho b"}); !errors.Is(err, errLineBreak) {
		t.Errorf("a line break gives %v", err)
	}
}

// The launcher hands its arguments on as npm's do. Quotes are left to TestBatchLine:
// a Go program such as this one reads a doubled quote by an older rule than Node and Python do.
func TestArgumentsPassThroughALauncher(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	launcher, text := filepath.Join(t.TempDir(), "my launcher"), "#!/bin/sh\nexec '"+self+"' \"$@\"\n"
	if runtime.GOOS == "windows" {
		launcher, text = launcher+".cmd", "@\""+self+"\" %*\r\n"
	}
	if err := os.WriteFile(launcher, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, arg := range []string{"plain", "", "two words", "name@^1", "a&echo b", "a|b>c", `C:\My Documents\`, "%PATH%", "!PATH!"} {
		want := []string{arg, "last"}
		cmd := exec.Command(launcher, want...)
		cmd.Dir, cmd.Env = filepath.Dir(launcher), append(os.Environ(), "PRINT_ARGUMENTS=1")
		Prepare(cmd)
		out, err := cmd.Output()
		var got []string
		if err := errors.Join(err, json.Unmarshal(out, &got)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q arrives as %s: %v", want, out, err)
		}
	}
}
