package reach

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
)

// reachOf follows a command line, in which _ is a space inside a word and __ is _, among these files and some empty scripts.
func reachOf(t *testing.T, line string, files map[string]string) Reach {
	t.Helper()
	return reachIn(t, writeProject(t, files), line)
}

func writeProject(t testing.TB, files map[string]string) string {
	t.Helper()
	root := tree.Resolved(t.TempDir())
	for _, name := range slices.Concat(strings.Fields("s.js x.js s.py lib.py s.rb a.jar sub/s.js pk/cli.py"),
		slices.Collect(maps.Keys(files))) {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[name]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func reachIn(t testing.TB, root, line string) Reach {
	t.Helper()
	project := tree.New(tree.Layout{Root: root, Home: filepath.Join(root, "..", "home"), Env: func(string) string { return "" }},
		tree.NewDisk(nil))
	config := &asset.Config{Place: project.Project().Child("opencode.json"), Folder: project.Project()}
	command := asset.Command{Config: config, Folders: []tree.Place{project.Project()}}
	for word := range strings.FieldsSeq(line) {
		command.Words = append(command.Words, strings.NewReplacer("__", "_", "_", " ").Replace(word))
	}
	item := &asset.Item{Commands: []asset.Command{command}, Declarations: []asset.Declaration{{Config: config, Line: 7}}}
	found := Of(project, imports.NewResolver(project), item, imports.Options{})
	if err := project.Err(); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestFiles(t *testing.T) {
	for _, c := range []struct {
		line, want string
		files      files
	}{
		{"node s.js x.js", "s.js", nil},
		{"node --title t -r ./x.js s.js", "s.js x.js", nil},
		{"deno run -P s.js", "s.js", nil},
		{"bun --cwd sub s.js", "sub/s.js", nil},
		{"NPX.CMD -y tsx@4 s.js", "s.js", nil},
		{"sudo -u me cross-env A=1 timeout -s INT 5 ruby -I lib/x s.rb", "s.rb", nil},
		{"java -Xmx1g -cp lib/x -jar a.jar", "a.jar", nil},
		{`cmd /d /c node_sub\s.js`, "sub/s.js", nil},
		{"bash -euo pipefail -c d=sub;_cd_$d_&&_node_s.js", "sub/s.js", nil},
		{"powershell -executionpolicy bypass -WindowStyle Hidden -file s.ps1", "s.ps1", files{"s.ps1": ""}},
		{"bash -c pushd_sub;_node_s.js;_popd;_node_x.js", "sub/s.js x.js", nil},
		{"bash -c D=$(cd_-P_sub_&&_pwd);_(cd_sub);_node_s.js", "s.js", nil},
		{"bash --rcfile e.sh r.sh", "e.sh r.sh", files{"e.sh": "", "r.sh": ""}},
		{"fish -C x r.sh", "r.sh", files{"r.sh": ""}},
		{"bun -r=./x.js s.js", "s.js x.js", nil},
		{"deno run -R=/tmp -Ar s.js", "s.js", nil},
		{"npm -C=sub start", "sub/s.js", files{"sub/package.json": `{"scripts":{"start":"node s.js"}}`}},
		{"proxy --stdio node_s.js", "s.js", nil},
		{"uvx fastmcp run s.py:app", "s.py", nil},
		{"uv run --with a s.py", "s.py", nil},
		{"uvx python s.py", "s.py", nil},
		{"npx -c node_s.js", "s.js", nil},
		{"npx -p a node s.js", "s.js", nil},
		{"echo -n hello s.js", "", nil},
		{"sh sub/r.sh", "sub/r.sh sub/s.js", files{"sub/r.sh": "D=$(dirname \"$0\")\r\nexec node \"$D/s.js\"\r\n"}},
		{"sh r.sh", "r.sh s.js x.js", files{"r.sh": "[ -n \"$X\" ] && S=x.js\nnode ${S:-s.js}\nsh r.sh"}},
		{"pnpm -r start", "s.js x.js", files{"package.json": `{"scripts":{"prestart":"node x.js","start":"node s.js"}}`}},
		{"deno task -q go", "s.js", files{"deno.json": `{"tasks":{"go":"deno run s.js"}}`}},
		{"bun s.js", "s.js x.js", files{"bunfig.toml": "\ufeffpreload = [ # ]\r\n'./x.js',\r\n]\r\n[test]\r\npreload = './sub/s.js'"}},
		{"bun s.js", "s.js x.js", files{"bunfig.toml": `preload = "./x.js"`}},
		{"python3 -um pk.cli s.py", "lib.py pk/cli.py", files{"pk/cli.py": "try: import lib\nexcept E: pass\n# import s"}},
		{"uv run -p 3.12 p", "pk/cli.py", files{"pyproject.toml": "[project]\nscripts = { p = 'pk.cli:main' }\n[other]\np = 'lib:x'"}},
	} {
		var got []string
		for _, file := range reachOf(t, c.line, c.files).Files {
			got = append(got, file.Name)
		}
		if slices.Sort(got); strings.Join(slices.Compact(got), " ") != c.want {
			t.Errorf("%s: got %q, want %s", c.line, got, c.want)
		}
	}
}

func TestFetches(t *testing.T) {
	files := map[string]string{
		"node_modules/own/package.json": `{"version":"1.0.0","bin":"a.js"}`,
		"package.json":                  `{"devDependencies":{"jiti":"2"},"scripts":{"start":"npx -y a"}}`,
		"r.sh":                          "exec uvx a",
		"inline.py":                     "# /// script\n# dependencies = ['b']\n# ///",
		"py/pyproject.toml":             "[project]",
	}
	for line, want := range map[string]string{
		"npx -y @s/a -p 80":                  "npm:@s/a",
		"env A=1 npx -p a@1.2.3 b":           "npm:a@1.2.3",
		"sh -c bunx_a@^1.2.3_$KEY":           "npm:a@^1.2.3",
		"cmd /c npx.cmd a":                   "npm:a",
		"npm start":                          "npm:a",
		"sh r.sh":                            "python:a",
		"npx proxy --stdio uvx_a":            "npm:proxy, python:a",
		"docker run -e A=b:1.2 a/b x":        "image:a/b",
		"docker compose run a":               "",
		"npm install":                        "",
		"npx own":                            "",
		"npx own@1.0.0":                      "",
		"bunx own":                           "",
		"npx jiti s.js":                      "",
		"npx own@2.0.0":                      "npm:own@2.0.0",
		"npx own@^2":                         "npm:own@^2",
		"bunx own@1.0.0":                     "npm:own@1.0.0",
		"pnpm dlx own":                       "npm:own",
		"npx -p other own":                   "npm:other",
		"integrity run -- npx own":           "npm:own",
		"npx -y tsx s.js":                    "npm:tsx",
		"npx jiti@latest s.js":               "npm:jiti@latest",
		"uv run --with a s.py":               "python:a",
		"uvx --from ./py p":                  "",
		"uv run --with a inline.py":          "uv run uv also installs the dependencies that the script lists",
		"sh -c cd_py;uv_run_-w_a_p":          "uv run uv also installs the dependencies in pyproject.toml",
		"sh -c npx_a@1.$V":                   "npx " + launcher.Computed,
		"env UV__INDEX=https://i.test uvx a": "uvx it is started with the variable UV_INDEX",
	} {
		var got []string
		for _, fetch := range reachOf(t, line, files).Fetches {
			got = append(got, strings.TrimSpace(fetch.Key()+" "+fetch.Unpinnable))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestUnknownsHaveTheirLocation(t *testing.T) {
	files := map[string]string{
		"package.json":   "{\"scripts\":{\n\"start\":\"cargo run\"}}",
		"bunfig.toml":    "\n\npreload = ./x.js\n",
		"pyproject.toml": "a = " + strings.Repeat("[", 25_000),
		"r.sh":           "true\n\nsh -c '" + strings.Repeat("$(", 30_000) + "'",
		"c.js":           "\nimport(name)",
	}
	for line, want := range map[string]string{
		"sh -c true;_npx_a": "opencode.json:7 what npx fetches",
		"npm start":         "package.json:2 what cargo fetches or builds",
		"bun s.js":          "bunfig.toml:3 what bunfig.toml runs, as it is not valid TOML",
		"uv run p":          "pyproject.toml:1 what pyproject.toml runs, as it is not valid TOML" + "opencode.json:7 what uv fetches or builds",
		"sh r.sh":           "r.sh:3 a shell script that nests too deep to follow",
		"node c.js":         "c.js:2 a computed import",
		"node s.js":         "",
	} {
		got := ""
		for _, unknown := range reachOf(t, line, files).Unknowns {
			got += fmt.Sprintf("%s:%d %s", unknown.File.Name, unknown.Line, unknown.What)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAScopedPackageIsNotTheToolOfItsName(t *testing.T) {
	if got := reachOf(t, "npx @playwright/mcp --headless", nil).Unlockable(); !slices.Equal(got, []string{"what npx fetches"}) {
		t.Errorf("got %q", got)
	}
}
