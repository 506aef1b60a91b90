package launcher

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// describe gives "key | program arguments", or the reason for a command that cannot be pinned.
func describe(line string) string {
	c, ok := Parse(strings.Fields(line))
	switch {
	case !ok:
		return ""
	case c.Unpinnable != "":
		return c.Key() + ": " + c.Unpinnable
	}
	return strings.Join(strings.Fields(fmt.Sprint(c.Key(), " | ", c.Program, " ", strings.Join(c.Args, " "))), " ")
}

var commands = map[string]string{
	"npx -y @s/a":                                "npm:@s/a |",
	"npx a@latest -p 80 --registry r":            "npm:a@latest | -p 80 --registry r",
	`C:\node\NPX.CMD --yes -- a@1.2.3 {env:KEY}`: "npm:a@1.2.3 | {env:KEY}",
	"npx -p z -p=c --package=b@^1 prog x":        "npm:z b@^1 c | prog x",
	"npm exec --yes -- a --port 1":               "npm:a | --port 1",
	"npm x a b -y -- -c":                         "npm:a | b -c",
	"bunx --bun -y @s/a":                         "npm:@s/a |",
	"bun --bun x a":                              "npm:a |",
	"pnpm --package=a dlx -s b --channel=c":      "npm:a | b --channel=c",
	"yarn dlx -q a":                              "npm:a |",
	"/bin/integrity run -- npx -y a":             "npm:a |",
	"npx --registry https://u:hunter2@r.test a":  "npx: it has the option --registry",
	"npx --//r.test/:_authToken=hunter2 a":       "npx: it has the option --//r.test/:_authToken",
	"npx --otp hunter2 a":                        "npx: it has the option --otp",
	"npm exec a --port 1":                        "npm exec: it has the option --port",
	"npx --no-install a":                         "npx: it has the option --no-install",
	"npx --yes=false a":                          "npx: it has the option --yes=false",
	"npx -p a -c b":                              "npx: it has the option -c",
	"npx github:o/r":                             "npx: it names a package that is not in a registry",
	"npx a@file:x":                               "npx: it names a package that is not in a registry",
	"npx -- --force":                             "npx: it names a package that is not in a registry",
	"npx a@{env:V}":                              "npx: " + Computed,

	"uvx a@latest x":    "python:a | a x",
	"uvx a[x,y]@1.2 -v": "python:a[x,y]==1.2 | a -v",
	"/abs/uvx --python 3.13 --from a==1.2.3 --with d[e]<2 p":     "python@3.13:a==1.2.3 d[e]<2 | p",
	"uvx --from a==1 --with z,b[c,d]>1,<2 --refresh-package a a": "python:a==1 b[c,d]>1,<2 z | a",
	"uv -q tool run -p python3.12 a":                             "python@3.12:a | a",
	"uvx --with a python@3.12 s.py":                              "python@3.12:a | python s.py",
	"uv run --with a s.py x":                                     "python:a | python s.py x",
	"uv run -w a -m b.c x":                                       "python:a | python -m b.c x",
	"uv run --with mcp[cli] mcp run s.py":                        "python:mcp[cli] | mcp run s.py",
	"pipx run --spec a==1 b":                                     "python:a==1 | b",
	"uvx --index-url https://r.test a":                           "uvx: it has the option --index-url",
	"uvx --from git+https://h.test/a a":                          "uvx: it names a package that is not in an index",
	"uvx --with=-rx a":                                           "uvx: it names a package that is not in an index",
	"uvx -p ./python a":                                          "uvx: it asks for an interpreter by more than its version",
	"pipx run s.py":                                              "pipx run: it names a package that is not in an index",

	"docker run -i --rm -e A -e B=c:1 r.test/o/i:latest -t stdio": "image:r.test/o/i:latest | -t stdio",
	"docker -H h container run -it a/b":                           "image:a/b |",
	"podman run --rm -i r.test/i":                                 "image:r.test/i |",
	"docker run --new hunter2 a":                                  "docker run: it has the option --new",
	"docker run --pull=never a":                                   "docker run: it runs an image that is only on this machine",
	"docker run UPPER/Case":                                       "docker run: it names no image of a registry",

	"npx": "", "npm run exec": "", "pnpm exec a": "", "bun s.ts": "", "uv run s.py": "", "uv tool install a": "", "pipx install a": "",
	"docker compose run a": "", "node npx": "", "integrity run --": "",
}

func TestParse(t *testing.T) {
	for line, want := range commands {
		if got := describe(line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestFloats(t *testing.T) {
	for line, want := range map[string]bool{
		"npx a": true, "npx a@^1.2.3": true, "npx a@1.2.3": false, "uvx a@1.2": false, "uvx a==1.*": true, "uvx --with b a==1": true,
		"docker run a:latest": true, "docker run a:1.2.3": false, "docker run a@sha256:" + strings.Repeat("0", 64): false,
	} {
		if c, _ := Parse(strings.Fields(line)); c.Floats() != want {
			t.Errorf("%s: floats is %v", line, !want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for line := range commands {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		c, ok := Parse(strings.Split(line, " "))
		if !ok || c.Unpinnable != "" {
			return
		}
		if slices.ContainsFunc(c.Specs, func(spec string) bool { return spec == "" || spec[0] == '-' || strings.ContainsAny(spec, "\r\n") }) {
			t.Errorf("%q could pass for an option or a line", c.Specs)
		}
		if c.Ecosystem == Image && c.Words[c.ImageAt] != c.Specs[0] {
			t.Errorf("the image is not at %d", c.ImageAt)
		}
	})
}
