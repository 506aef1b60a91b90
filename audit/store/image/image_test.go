package image

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"integrity/audit/store/ecosystem"
	"integrity/audit/store/launcher"
	"integrity/e2e/harness"
	"integrity/lockfile"
)

func requestFor(image string) ecosystem.Request {
	command, _ := launcher.Parse([]string{"docker", "run", "-i", "-e", "A", image, "--transport", "stdio"})
	return ecosystem.Request{Command: command}
}

func TestResolve(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE"} {
		t.Setenv(variable, home)
	}
	registry := harness.NewImageRegistry(t)
	public, private := registry.Push("o/i", "latest", "1"), registry.Push("private/i", "v1", "2")
	expect := func(image, want string) {
		t.Helper()
		pin, err := Ecosystem{}.Resolve(t.Context(), requestFor(registry.Host+"/"+image), "")
		if got := fmt.Sprint(pin.Image, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", image, got, want)
		}
	}
	configure := func(text string) {
		if err := os.WriteFile(filepath.Join(home, "config.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect("o/i", public)
	expect("o/i:other", "no such image")
	expect("private/i:v1", "docker login")
	login := base64.StdEncoding.EncodeToString([]byte(harness.ImageUser + ":" + harness.ImagePassword))
	configure(`{"auths":{"` + registry.Host + `":{"auth":"` + login + `"}}}`)
	expect("private/i:v1", private)
	configure(`{"credsStore":"not-installed"}`)
	expect("o/i:latest", public)
	registry.Close()
	expect("o/i", "cannot be reached")
	expect("o/i:latest@"+private, private)
}

func TestStart(t *testing.T) {
	digest, other := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	for _, c := range []struct{ image, locked, want string }{
		{"r.test:5000/i:latest", digest, "[docker run -i -e A r.test:5000/i@" + digest + " --transport stdio]"},
		{"i", digest, " i@" + digest + " "},
		{"i@" + other, digest, "another digest"},
		{"i", digest + " --privileged", "no digest"},
		{"i", "latest", "no digest"},
		{"i", "", "no digest"},
	} {
		process, err := Ecosystem{}.Start(requestFor(c.image), lockfile.Pin{Image: c.locked}, "")
		if got := fmt.Sprint(process.Args, err); !strings.Contains(got, c.want) {
			t.Errorf("%s at %s: got %s, want %s", c.image, c.locked, got, c.want)
		}
	}
}
