package capability

import (
	"slices"
	"strings"
	"testing"
)

func names(file, source string) string {
	var found []string
	for _, use := range Of(file, []byte(source)).Uses {
		found = append(found, use.Capability)
	}
	return strings.Join(found, " ")
}

func TestJavaScript(t *testing.T) {
	for want, sources := range map[string][]string{
		Process: {
			`import { spawn } from "node:child_process"`, `require('child_process')`, "await import(`child_process`)",
			`__require("child\x5fprocess")`,
			"export default async ({ $ }) => { await $`ls ${dir}` }", "input.$`ls`", "({ $: sh }) => sh`ls`", "const sh = ctx.$; sh`ls`",
			"$.cwd(d)`ls`",
			`({ client, $ }) => notify(client, $)`, `(ctx) => notify(ctx.$)`,
			`Bun.spawn([])`, `Bun["spawn"]([])`, `const { spawnSync: s } = Bun`, `import { $ as run } from "bun"`,
			`const b = Bun; b.spawn()`,
			`(Bun as any).spawn()`, `globalThis.Bun?.spawn()`, `const { spawn } = await import("bun")`,
			`import * as b from "bun"; b.spawn()`,
			`if (a) /'/.test(b); Bun.spawn()`, "// note\u2028Bun.spawn()", "`a ${`b ${Bun.spawn()}`}`", `x = a / b; Bun.spawn(); y = c / d`,
			`import { type A, spawn } from "child_process"`, `createRequire(u)("node:child_process")`, `const r = /[/"]/; Bun.spawn()`,
		},
		Network: {`await fetch(url)`, `const f = fetch;`, `globalThis["fetch"](u)`, `new WebSocket(u)`, `import "node:dns/promises"`,
			`Bun.serve({})`, `\u{66}etch(u)`, `{ fetch(u) }`},
		Filesystem: {`import { readFile } from "node:fs/promises"`, `Bun.file(p)`, `export * from "fs"`},
		Environment: {`process.env.HOME`, `const { env } = process`, `import { env } from "node:process"`, `import.meta.env.X`, `Bun.env`,
			`f({ ...process.env })`},
		DynamicCode: {`eval(x)`, `(0, eval)(x)`, `new Function(x)`, `import(name)`, `require("a" + b)`, `globalThis["ev" + "al"](x)`},
		"": {
			`// fetch(url); require("fs")`, `/* eval(x) */`, `"process.env"`, "`Bun.spawn() ${a} fetch(b)`", `/fetch(x)/.test(s)`,
			`log("child_process")`,
			`cache.fetch(k)`, `({ fetch: 1, eval: 2 })`, `class A { fetch(request) { return 1 } }`, `function fetch() {}`,
			`job.process.env`, `meta.env`,
			`import type { Stats } from "node:fs"`, `import { type Stats } from "fs"`, `let f: Function, g: typeof fetch`, `$("a").hide()`,
			`process.cwd()`,
			`({ client, $ }) => ({})`, `function f(a, $) { return g($) }`,
		},
	} {
		for _, source := range sources {
			if got := names("a.ts", source); got != want {
				t.Errorf("%s: got %q, want %q", source, got, want)
			}
		}
	}
}

func TestAliasesAreFollowed(t *testing.T) {
	for want, sources := range map[string][]string{
		Process: {
			"ctx['$']`ls`", "const sh = ctx['$']; sh`ls`", `const r = createRequire(import.meta.url); r("child_process")`,
			`const r = require; r("child_process")`,
			`createRequire(import.meta.url)("child_process")`, `const b: any = Bun; b.spawn()`, `let b; b = Bun; b.spawn()`,
			`const a = 1, b = Bun; b.spawn()`,
			`const { Bun: b } = globalThis; b.spawn()`, `const { version, ...b } = Bun; b.spawn()`,
			`function f() { b.spawn() }; const b = Bun`,
			`const b = (globalThis as any).Bun; b.spawn()`, `const { spawn } = (Bun as any)`,
		},
		Environment: {
			`const p = globalThis.process; p.env.A`, `const { process: { env } } = globalThis`, `const { env: { HOME } } = process`,
			`globalThis["process"].env`,
			`import p, { cwd } from "node:process"; p.env`, `import { default as p } from "process"; p.env`,
			`const g = globalThis; g.process.env`,
			`export default process`, `export * from "node:process"`, `const { env = {} } = process`,
		},
		Network:     {`const W = WebSocket; new W(u)`},
		DynamicCode: {`const F = Function; new F(x)`, `(async () => {}).constructor(x)`},
		"environment filesystem network process": {`export * from "bun"`, `export * as b from "bun"`, `export const b = Bun`,
			`module.exports = Bun`, `run(Bun)`},
		"": {
			`typeof Bun !== "undefined"`, `if (Bun) a()`, `const call = Function.prototype.call`, `type F = Function`,
			`const { cwd, a: { env } } = process`,
			`x === Function`, `new this.constructor(x)`, `const v = Bun.version; v.spawn()`, `a.p = process; p.env`, `row["$"].name`,
			`Bun.`, `globalThis.process?.`,
		},
	} {
		for _, source := range sources {
			if got := names("a.ts", source); got != want {
				t.Errorf("%s: got %q, want %q", source, got, want)
			}
		}
	}
}

func TestScripts(t *testing.T) {
	for _, c := range [][3]string{
		{
			"a.py", "import json, subprocess\nfrom os import environ\n# eval(x)\n'''open(f)'''\nfrom urllib.parse import quote",
			"environment process",
		},
		{"a.py", "import requests\nexec(open(p).read())", "dynamic-code filesystem network"},
		{"run", "#!/bin/sh\n# eval\ncurl \"$URL\" > out", "environment filesystem network process"},
		{"run", "#!/usr/bin/env node\nfetch(u)", "network"},
		{"a.py", "import os as o\no.system(f'{o.environ[k]} {{open(p)}} eval(x)')", "environment process"},
		{"a.tsx", "f(<p>it's at https://a.example</p>, fetch(u)); return'eval(x)'", "network"},
		{"a.md", "fetch(u)", ""},
	} {
		if got := names(c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %q, want %q", c[1], got, c[2])
		}
	}
}

func TestLinesAndPluginIDs(t *testing.T) {
	got := Of("a.js", []byte("import a from './a.js'\r\n/*\n*/ `\n`\nfetch(1)\n"+
		"const id = 'p'; f({ id: 'no' }); export default { id, async setup() { fetch(2) } }"))
	if !slices.Equal(got.Uses, []Use{{Network, 5}}) || !slices.Equal(got.PluginIDs, []PluginID{{"p", 6}}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzOf(f *testing.F) {
	f.Add("import {$} from 'bun'; `a${/[/]/}` \\u{66}; fetch(a) {\n'\\")
	f.Add("const {Bun:{a},...b}=globalThis; export * from 'bun'; x['$']; f'{a}' it's Bun.")
	f.Fuzz(func(t *testing.T, source string) {
		for _, file := range []string{"a.ts", "a.tsx", "a.py", "a.sh"} {
			for _, use := range Of(file, []byte(source)).Uses {
				if use.Line < 1 || use.Line > 1+strings.Count(source, "\n") {
					t.Errorf("%s: no line %d", file, use.Line)
				}
			}
		}
	})
}
