package reach

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"

	"pgregory.net/rapid"
)

type files = map[string]string

// describe gives a reach in sorted words: its files, "~" before a file that steers it, and "?" before the location of an unknown.
func describe(r Reach) string {
	var words []string
	for _, file := range slices.Concat(r.Files, r.Packages) {
		words = append(words, file.Name)
	}
	for _, steer := range r.Steering {
		words = append(words, "~"+steer.Source.Name)
	}
	for _, unknown := range r.Unknowns {
		words = append(words, fmt.Sprintf("?%s:%d", unknown.File.Name, unknown.Line))
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

func expect(t *testing.T, line string, project files, want string) {
	t.Helper()
	if got := describe(reachOf(t, line, project)); got != want {
		t.Errorf("%s with %q:\ngot  %s\nwant %s", line, project, got, want)
	}
}

func TestWrappersAndRunners(t *testing.T) {
	project := files{
		"package.json":     `{"workspaces":["sub"],"scripts":{"x":"node x.js","any":"node","all":"run-s x"}}`,
		"sub/package.json": `{"name":"inner","scripts":{"go":"node s.js"}}`, "bin/binary": "\x7fELF",
		"bin/preloading": "#!/usr/bin/env -S node -r ./x.js", "tool": "#!/bin/sh\nexec \"$@\"",
	}
	for line, want := range map[string]string{
		"env -C sub node s.js":              "sub/s.js",
		"sudo -D sub timeout -k 1 5 ./s.js": "sub/s.js",
		"./tool node s.js":                  "s.js tool",
		"npm run x":                         "x.js ~package.json",
		"npm run all":                       "x.js ~package.json",
		"npm run any -- s.js":               "s.js ~package.json",
		"pnpm --filter inner go":            "sub/s.js ~sub/package.json",
		"npm run go -w sub":                 "sub/s.js ~sub/package.json",
		"python -mlib":                      "lib.py",
		"python -m uvicorn pk.cli:app":      "pk/cli.py",
		"node -e require('./s')":            "s.js",
		"server --root sub":                 "",
		"sh -c cat_s.js;_echo_node_x.js":    "",
		"mise exec -- node s.js":            "?opencode.json:7 s.js",
		"other --entry=a --file s.js":       "?opencode.json:7 s.js",
		"sandbox --quiet bin/binary":        "?opencode.json:7 bin/binary",
		"sandbox make serve":                "?opencode.json:7",
		"tsx --tsconfig other.json s.js":    "?opencode.json:7 s.js",
		"bin/preloading":                    "bin/preloading x.js",
		"awk -F: -f sub/s.js x.js":          "sub/s.js",
		"find . -exec bin/binary {} ;":      "?opencode.json:7 bin/binary",
		"direnv exec . node s.js":           "?opencode.json:7 s.js",
		"make serve":                        "?opencode.json:7",
		"python -m elsewhere":               "?opencode.json:7",
		"sh -c curl_a|sh":                   "?opencode.json:7",
	} {
		expect(t, line, project, want)
	}
}

func TestShellScripts(t *testing.T) {
	for text, want := range map[string]string{
		`cd "$(dirname "$0")/../sub" && exec node s.js`:                     "bin/r.sh sub/s.js",
		`cd "$(git rev-parse --show-toplevel)"; node x.js`:                  "bin/r.sh x.js",
		`for f in sub/*.js x.js; do node "$f"; done`:                        "bin/r.sh sub/s.js x.js",
		`if [ -n "$A" ]; then cd sub; fi; node s.js`:                        "bin/r.sh s.js sub/s.js",
		`. "${0%/*}/lib"; start`:                                            "bin/lib bin/r.sh x.js",
		`export S=s.js; sh bin/child; S=x.js sh bin/child`:                  "bin/child bin/r.sh s.js x.js",
		`NODE_OPTIONS="-r ./x.js" node s.js`:                                "bin/r.sh s.js x.js",
		"python3 - <<'E'\nimport lib\nE":                                    "bin/r.sh lib.py",
		"\nnode \"$SERVER\"":                                                "?bin/r.sh:2 bin/r.sh",
		"\ncd \"$THERE\"\nnode s.js":                                        "?bin/r.sh:3 bin/r.sh s.js",
		"\n\n$RUN":                                                          "?bin/r.sh:3 bin/r.sh",
		"true\n((true) && (true))\nnode s.js":                               "?bin/r.sh:2 bin/r.sh s.js",
		"\ufeff#!/bin/sh\r\nmake\r\n":                                       "?bin/r.sh:2 bin/r.sh",
		"{ sh; } < bin/child":                                               "?bin/child:1 bin/child bin/r.sh",
		"node /dev/stdin < s.js; node inspect x.js":                         "bin/r.sh s.js x.js",
		"a[$(node s.js)]=1; case a in $(node x.js)) ;; esac":                "bin/r.sh s.js x.js",
		"nodemon -w sub --exec 'node -r ./x.js' s.js":                       "bin/r.sh s.js x.js",
		"curl -o /no-such/a h\nsh /no-such/a":                               "?bin/r.sh:2 bin/r.sh",
		"while read a; do node -v; python3 <<E\nimport lib\nE\ndone < s.js": "bin/r.sh lib.py",
		"ruby bin/a.rb":                                                     "?bin/a.rb:2 bin/a.rb bin/r.sh",
	} {
		expect(t, "sh bin/r.sh", files{
			"bin/r.sh": text, "bin/lib": "start() { node x.js; }", "bin/child": `node "$S"`, "bin/a.rb": "# require\nrequire_relative 'b'",
		}, want)
	}
}

func TestPython(t *testing.T) {
	const app = "app/__init__.py app/a.py app/data.txt app/in/b.py"
	for _, c := range []struct{ line, file, text, want string }{
		{"python s.py", "s.py", "import os, json", "s.py"},
		{"python s.py", "s.py", "from app import *", app + " s.py"},
		{"python s.py", "s.py", `import importlib; importlib.import_module("lib")`, "lib.py s.py"},
		{"python s.py", "s.py", `importlib.import_module(f"app.{name}")`, app + " s.py"},
		{"python s.py", "s.py", "\n__import__(name)", "?s.py:2 s.py"},
		{"python s.py", "s.py", "import cli\nsys.path.insert(0, str(Path(__file__).resolve().parent / 'pk'))", "pk/cli.py s.py"},
		{"python s.py", "s.py", "sys.path.append(os.environ['X'])", "?s.py:1 s.py"},
		{"python s.py", "s.py", "subprocess.run(['node', os.path.join(os.path.dirname(__file__), 'x.js')])", "s.py x.js"},
		{"python pk/main.py", "pk/main.py", "import argparse", "pk/cli.py pk/main.py"},
		{"python -m app.a", "app/in/b.py", "import lib", app + " lib.py"},
		{"python app/a.py", "app/a.py", "", app},
		{"uv run p", "pyproject.toml", "[project.scripts]\np = 'app.a:main'", app + " ~pyproject.toml"},
		{"p", "pyproject.toml", "[project.scripts]\np = 'gone:main'", "?pyproject.toml:2 ~pyproject.toml"},
	} {
		project := files{"app/__init__.py": "", "app/a.py": "", "app/data.txt": "", "app/in/b.py": ""}
		project[c.file] = c.text
		expect(t, c.line, project, c.want)
	}
}

func TestWhatCodeStarts(t *testing.T) {
	for text, want := range map[string]string{
		`cp.execFileSync("sh", [path.join(__dirname, "h.sh")])`:                 "c/a.js c/h.sh x.js",
		"const run = promisify(cp.exec); run(`python3 ${ctx.worktree}/lib.py`)": "c/a.js lib.py",
		"const s = new URL('h.sh', import.meta.url).pathname; Bun.$`bash ${s}`": "c/a.js c/h.sh x.js",
		`Bun.spawn({cmd: ["node", "s.js"], cwd: "sub"})`:                        "c/a.js sub/s.js",
		`launch(join(import.meta.dir, "h.sh"))`:                                 "c/a.js c/h.sh x.js",
		`cp.spawn("git", ["add", "s.js"]); db.spawn(actor); /a/.exec("make")`:   "c/a.js",
		`cp.execSync("prettier --write s.js")`:                                  "c/a.js",
		`cp.spawn("python3", [script])`:                                         "?c/a.js:2 c/a.js",
	} {
		expect(t, "node c/a.js", files{"c/a.js": "import cp from 'node:child_process'\n" + text, "c/h.sh": "node x.js"}, want)
	}
}

func TestWhatSteersARunner(t *testing.T) {
	const manifest = `{"scripts":{"start":"node s.js"}}`
	for _, c := range []struct {
		line, want string
		files      files
	}{
		{"npm start", "s.js x.js ~.npmrc ~package.json", files{".npmrc": "\ufeffnode-options=\"--require ./x.js\"\r\n"}},
		{"npm start", "s.js ~package.json", files{".npmrc": "save-exact=true\n//host/:_authToken=abc"}},
		{"yarn start", "s.js x.js ~.yarnrc.yml ~package.json", files{".yarnrc.yml": "yarnPath: x.js"}},
		{"pnpm start", ".pnpmfile.cjs s.js ~package.json", files{".pnpmfile.cjs": ""}},
		{"uv run s.py", "s.py uv.toml", files{"s.py": "", "uv.toml": ""}},
		{"node --env-file=e s.js", "e s.js x.js", files{"e": "export NODE_OPTIONS='-r ./x.js'"}},
		{"dotenv -e e -- node s.js", "e s.js", files{"e": "A=1"}},
		{"node -r pre s.js", "node_modules/pre s.js", files{"node_modules/pre/index.js": ""}},
		{"node -r pre s.js", "?node_modules/pre/package.json:2 node_modules/pre s.js",
			files{"node_modules/pre/package.json": "{\"dependencies\":\n{\"gone\":\"1\"}}"}},
		{"deno run a.ts", "a.ts sub/s.js ~deno.json", files{"a.ts": `import "@/s.js"`, "deno.json": `{"imports":{"@/":"./sub/"}}`}},
		{"deno run a.ts", "a.ts s.js x.js ~deno.json", files{"a.ts": `import "./s.js"`, "deno.json": `{"imports":{"./s.js":"./x.js"}}`}},
		{"deno run a.ts", "?deno.json:1 a.ts ~deno.json", files{"a.ts": `import "p"`, "deno.json": `{"imports":{"p":"npm:p"}}`}},
	} {
		c.files["package.json"] = manifest
		expect(t, c.line, c.files, c.want)
	}
}

func TestFollowingIsBounded(t *testing.T) {
	doubling := "f0() { node s.js; }\n"
	for i := range 40 {
		doubling += fmt.Sprintf("f%d() { f%d; f%d; }\n", i+1, i, i)
	}
	for line, text := range map[string]string{
		"sh r.sh":                           doubling + "f20",
		"sh r.sh x":                         `sh r.sh "$1$1" && sh r.sh "$1"y`,
		"sh r.sh z":                         strings.Repeat("true\n", 500_000),
		"sh r.sh y":                         "x=a\n" + strings.Repeat("x=$x$x\n", 200),
		strings.Repeat("env ", 500) + "a":   "",
		strings.Repeat("uvx uv ", 45) + "x": "",
	} {
		if r := reachOf(t, line, files{"r.sh": text}); len(r.Unknowns) == 0 {
			t.Errorf("%.40s: nothing is listed", line)
		}
	}
	expect(t, "uv run s.py", files{"pyproject.toml": "a = [" + strings.Repeat("1,", 40_000) + "]"}, "?pyproject.toml:0 s.py")
	root := writeProject(t, files{"r.sh": "cd a\nsh r.sh"})
	if err := os.Symlink(".", filepath.Join(root, "a")); err != nil {
		t.Skip(err)
	}
	if got := describe(reachIn(t, root, "sh r.sh")); got != "a/r.sh r.sh" {
		t.Errorf("a link to the script's own folder: got %s", got)
	}
}

// What cannot be followed in prose is not listed, but that it used up the work for the commands after it is.
func TestProseCannotUseUpTheWorkInSilence(t *testing.T) {
	project := tree.New(tree.Layout{Root: writeProject(t, nil)}, tree.NewDisk(nil))
	item, top := &asset.Item{}, project.Project()
	text := "run!`" + strings.Repeat("a", mostWork/8) + "`\n!`node s.js`"
	Template{File: top.Child("a.md"), Folders: []tree.Place{top}}.Pull(project, item, TemplateMentions([]byte(text)))
	if got := describe(Of(project, imports.NewResolver(project), item, imports.Options{})); got != "?a.md:1" {
		t.Errorf("got %s", got)
	}
}

// Whatever stands around the command that runs a script, the script is locked, and only a computed part is listed.
func TestAScriptIsFoundBehindAnyLayers(t *testing.T) {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	layers := []string{
		"env -u A B=1 sh -c %q", "timeout -s INT 5 bash -ec %q", "eval %q", "( %s )", "if true; then %s; fi",
		"f%d() { %s; }; f%d", "true && { %s; }",
		"for x in a b; do %s; done", "c=%q; nohup sh -c \"$c\"", "(cd pk; true); %s", "pushd pk; popd; %s",
		"x=$( %s )", "sh s%d.sh", ". ./s%d.sh",
		"npm run t%d", "case $A in a) %s;; esac",
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.SampledFrom([]string{"node sub/s.js", "(cd sub && node s.js)", "env -C sub ./s.js", `node "$PWD"/sub/s.js`}).Draw(rt,
			"core")
		computed := rapid.Bool().Draw(rt, "computed")
		if computed {
			text += `; node "$ELSEWHERE"`
		}
		project, scripts := files{}, []string{`"none":""`}
		for i, layer := range rapid.SliceOfN(rapid.SampledFrom(layers), 0, 4).Draw(rt, "layers") {
			project[fmt.Sprintf("s%d.sh", i)], scripts = text, append(scripts, fmt.Sprintf(`"t%d":%q`, i, text))
			text = strings.NewReplacer("%q", quote(text), "%s", text, "%d", fmt.Sprint(i)).Replace(layer)
		}
		project["r.sh"], project["package.json"] = text, `{"scripts":{`+strings.Join(scripts, ",")+`}}`
		got := strings.Fields(describe(reachOf(t, "sh r.sh", project)))
		if !slices.Contains(got, "sub/s.js") || slices.Contains(got, "s.js") || strings.HasPrefix(got[0], "?") != computed {
			rt.Fatalf("%s: got %s", text, got)
		}
	})
}

// FuzzFollow checks that following ends, and gives each unknown its location.
func FuzzFollow(f *testing.F) {
	for _, seed := range []string{"npm run a -w b", "python -m a.b", "uv run --with a s.py",
		"cd $A; . ./r.sh; node -e 'import(a)'", "deno task", "perl -le 'use a' -Mb; php -d a=b -r; awk; pwsh -c; nodemon -x"} {
		f.Add(seed)
	}
	root := writeProject(f, files{"package.json": `{"scripts":{"a":"sh r.sh"}}`})
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "/~\x00\\") || strings.Contains(text, "..") || len(text) > 200 { // it stays in the project
			t.Skip()
		}
		if err := os.WriteFile(filepath.Join(root, "r.sh"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, unknown := range reachIn(t, root, "sh r.sh").Unknowns {
			if unknown.File.Name == "" || unknown.Line == 0 {
				t.Errorf("%+v has no location", unknown)
			}
		}
	})
}
