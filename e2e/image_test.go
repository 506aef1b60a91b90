package e2e

import (
	"strings"
	"testing"

	"integrity/e2e/harness"
)

func TestImageRunsByItsLockedDigest(t *testing.T) {
	t.Parallel()
	box, registry := harness.New(t), harness.NewImageRegistry(t)
	box.Write(harness.Files{"~/bin/docker": "#!/bin/sh\necho \"$@\"\n"})
	box.Env["PATH"] = box.Path("~/bin") + ":" + box.Env["PATH"]
	name, first := registry.Host+"/owner/image", registry.Push("owner/image", "latest", "first")
	command := []string{"docker", "run", "-i", "--rm", "-e", "NAME", name + ":latest", "-t", "stdio"}
	runs := func(digest string) {
		t.Helper()
		if got := box.MustIntegrity(append([]string{"run", "--"}, command...)...); got != "run -i --rm -e NAME "+name+"@"+digest+" -t stdio\n" {
			t.Fatalf("docker was given %s", got)
		}
	}
	withServers(box, map[string][]string{"s": command, "missing": {"docker", "run", name + ":missing"}})
	expectOutcome(t, box.Integrity("lock"), 0, name+":latest "+first[:19], "no such image")

	withServers(box, map[string][]string{"s": command})
	second := registry.Push("owner/image", "latest", "second")
	box.MustIntegrity("lock")
	box.MustIntegrity("install")
	runs(first)
	expectOutcome(t, box.Integrity("run", "--", "docker", "run", name+":other"), 1, "not pinned")

	box.MustIntegrity("install", "--update")
	box.MustIntegrity("lock")
	registry.Close()
	box.MustIntegrity("check")
	runs(second)

	box.Write(harness.Files{"opencode.lock.json": strings.Replace(box.Read("opencode.lock.json"), second, "latest --privileged", 1)})
	if out := box.Integrity(append([]string{"run", "--"}, command...)...); out.Code == 0 || out.Stdout != "" {
		t.Errorf("with no digest in the lock: %+v", out)
	}
}
