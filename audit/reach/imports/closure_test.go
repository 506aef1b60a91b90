package imports

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"integrity/audit/tree"
)

type files = map[string]string

// closureOf follows a.ts in a project of these files, and describes the result in sorted phrases.
func closureOf(t *testing.T, project files, options Options) string {
	t.Helper()
	root := tree.Resolved(t.TempDir())
	for name, text := range project {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	disk := tree.New(tree.Layout{Root: root, Home: t.TempDir(), Env: func(string) string { return "" }}, tree.NewDisk(nil))
	closure := NewResolver(disk).Closure([]tree.Place{disk.Project().Child("a.ts")}, options)
	var got []string
	for _, place := range slices.Concat(closure.Files, closure.Packages) {
		got = append(got, place.Name)
	}
	for _, steer := range closure.Steering {
		got = append(got, "steered by "+steer.Source.Name)
	}
	for _, name := range closure.Missing {
		got = append(got, "missing "+name)
	}
	for _, unknown := range closure.Unknowns {
		got = append(got, fmt.Sprintf("unknown: %s at %s:%d", unknown.What, unknown.File.Name, unknown.Line))
	}
	for _, problem := range closure.Problems {
		got = append(got, fmt.Sprintf("problem at %s:%d", problem.File.Name, problem.Line))
	}
	slices.Sort(got)
	return strings.Join(slices.Compact(got), ", ")
}

func TestClosure(t *testing.T) {
	for want, project := range map[string]files{
		"a.ts, b.ts, c/index.js": {"a.ts": `import "./b.js"; import "node:fs"`, "b.ts": `require("./c"); import "./a"`, "c/index.js": "",
			"d.ts": ""},
		"a.ts":             {"a.ts": "import type {T} from './b'\n// require.resolve('./b')", "b.ts": ""},
		"a.ts, b.js, c.js": {"a.ts": `new Worker(new URL("b.js", import.meta.url)); require.resolve("./c")`, "b.js": "", "c.js": ""},
		"a.ts, node_modules/p, node_modules/q": {
			"a.ts": `import "p"`, "node_modules/p/package.json": `{"dependencies":{"q":"1"}}`, "node_modules/p/index.js": "",
			"node_modules/q/package.json": "{}", "node_modules/r/package.json": "{}",
		},
		"a.ts, lib/b.ts, steered by tsconfig.json": {
			"a.ts": `import "@/b"`, "lib/b.ts": "", "tsconfig.json": `{"compilerOptions":{"paths":{"@/*":["./lib/*"]}}}`,
		},
		"a.ts, b.js, steered by package.json":        {"a.ts": `import "#b"`, "b.js": "", "package.json": `{"imports":{"#b":"./b.js"}}`},
		"a.ts, missing @s/p":                         {"a.ts": `import "@s/p/sub"`},
		"a.ts, unknown: a computed import at a.ts:2": {"a.ts": "\nimport(name)"},
		"a.ts, unknown: an import by URL at a.ts:1":  {"a.ts": `import "https://example.invalid/b.js"`},
		"a.ts, problem at a.ts:3, unknown: the imports of a file that does not parse at a.ts:3": {"a.ts": "\n\nconst = ;"},
	} {
		if got := closureOf(t, project, Options{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPackageThatTheHostSuppliesIsNotMissing(t *testing.T) {
	options := Options{Supplied: func(name string, _ tree.Place) bool { return name == "p" }}
	if got := closureOf(t, files{"a.ts": `import "p"; import "q"`},
		options); got != "a.ts, missing q, unknown: p, which OpenCode supplies at .:0" {
		t.Error(got)
	}
}

func TestADenseFileKeepsItsImportsAndTheirLines(t *testing.T) {
	dense := "import './b.js'\n" + strings.Repeat("a(1);", mostTokens/4) + "\nexport * from './c.js'; require(name); f(require('./d.js'))"
	got := closureOf(t, files{"a.ts": dense, "b.js": "", "c.js": "", "d.js": ""}, Options{})
	if want := "a.ts, b.js, c.js, d.js, unknown: a computed import at a.ts:3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStaysInFolder(t *testing.T) {
	for text, want := range map[string]bool{
		`import fs from "node:fs"; import "./a.js"; f(...x, "wait...")`: true,
		`require("./../a")`: false, `import "@/a"`: false, `import(a)`: false, `require("child_process")`: false, `join(__dirname, "..")`: false,
		`eval(a)`: false, `new Function(a)`: false, `import "node:vm"`: false, "// eval\nlet f: Function": true,
		"#!/usr/bin/env node\n": true, "#!/bin/sh\n": false, "#!/usr/bin/env -S node -r /a.js\n": false,
	} {
		if _, got := importsBelow([]byte(text)); got != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func TestATemplateImportDoesNotDependOnTheWorkingFolder(t *testing.T) {
	elsewhere := t.TempDir()
	if err := os.Mkdir(filepath.Join(elsewhere, "locale"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(elsewhere)
	for text, want := range map[string]string{
		"import(`./locale/${name}.js`)": "a.ts, locale/en.js", "require(`./${name}.js`)": "a.ts, unknown: a computed import at a.ts:1",
	} {
		if got := closureOf(t, files{"a.ts": text, "locale/en.js": ""}, Options{}); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestAComputedNameGivenToARequireOfAnotherNameIsListed(t *testing.T) {
	for call, listed := range map[string]bool{`load(name)`: true, `load("./" + name)`: true, `load("fs"); a.load(b); loaded(c)`: false} {
		got := closureOf(t, files{"a.ts": "const load = createRequire(import.meta.url)\n" + call}, Options{})
		if strings.Contains(got, "a computed import at a.ts:2") != listed {
			t.Errorf("%s: got %s", call, got)
		}
	}
}

func TestAWalkThatIsTooMuchWorkIsListed(t *testing.T) {
	numbered := func(format string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	padding := `"padding":"` + strings.Repeat("a", 4<<20) + `"`
	for name, project := range map[string]files{
		"imports in a large manifest": {"a.ts": numbered("import 'p%d';", 400), "package.json": "{" + padding + "}"},
		"missing dependencies": {
			"a.ts": "import 'p'", "node_modules/p/package.json": `{"dependencies":{` + numbered(`"d%d":"1",`, 5000) + "}}",
		},
		"templates": {"a.ts": numbered("import(`./d%d/${a}`);", 300)},
	} {
		if got := closureOf(t, project, Options{}); !strings.Contains(got, "too large to parse at a.ts:1") {
			t.Errorf("%s: got %.200s", name, got)
		}
	}
}
