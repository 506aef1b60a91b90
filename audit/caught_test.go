package audit_test

import (
	"strings"
	"testing"
)

// TestCaught locks a project, changes something that OpenCode would load, and wants the change named.
// Locking again must then clear it.
func TestCaught(t *testing.T) {
	importing := func(code string, files ...string) step { return all(put(plugin, code), put(files...)) }
	remote := func(members string) step { return config(`{"mcp":{"s":{"type":"remote",` + members + `}}}`) }
	environment := func(members string) step {
		return config(`{"mcp":{"s":{"type":"local","command":["x"],"environment":{` + members + `}}}}`)
	}
	none := all()
	for name, c := range map[string]struct {
		before, change step
		want           string
	}{
		// Plugins.
		"discovered plugin added":   {none, put(plugin, ""), "plugin ./.opencode/plugins/p.js added"},
		"singular folder, dotfile":  {none, put(".opencode/plugin/.p.ts", ""), "plugin ./.opencode/plugin/.p.ts added"},
		"plugin folder added":       {none, put(".opencode/plugins/d/server/index.mjs", ""), "plugin ./.opencode/plugins/d added"},
		"terminal plugin folder":    {none, put(".opencode/plugins/d/tui.tsx", ""), "plugins/d added"},
		"terminal plugin listed":    {none, put("tui.json", `{"plugin":["bar"]}`), "plugin bar added"},
		"terminal plugin under tui": {none, put("tui.json", `{"tui":{"plugin":["bar"]}}`), "plugin bar added"},
		"plugin removed":            {put(plugin, ""), remove(plugin), "p.js removed"},
		"package plugin added":      {config(`{}`), config(`{"plugins":[{"package":"@s/bar@1"}]}`), "plugin @s/bar added"},
		"spec changed":              {config(`{"plugin":["foo@1"]}`), edit("@1", "@2"), "plugin foo changed: spec foo@1 → foo@2"},
		"spec becomes a tarball":    {config(`{"plugin":["foo"]}`), edit("foo", "foo@https://example.com/x.tgz"), "plugin foo changed"},
		"query of a tarball":        {config(`{"plugin":["https://example.com/x.tgz?v=1"]}`), edit("v=1", "v=2"), "changed"},
		"plugin option":             {config(`{"plugin":[["foo",{"a":{"b":1}}]]}`), edit("1", "2"), "plugin.options.a.b"},
		"plugin order":              {config(`{"plugin":["a","b"]}`), config(`{"plugin":["b","a"]}`), "order of plugins"},
		"plugin listed again":       {config(`{"plugin":["a","b"]}`), config(`{"plugin":["a","b","a"]}`), "plugin a changed"},
		"plugin spelling":           {config(`{"plugin":["a"]}`), edit("plugin", "plugins"), "plugin a changed"},
		"plugin switched off":       {config(`{}`), config(`{"plugins":["-guard"]}`), "plugin -guard added"},
		"plugin behind __proto__":   {all(config(`{"__proto__":{"plugin":["./x.js"]}}`), put("x.js", "")), touch("x.js"), "x.js"},
		"plugin with no extension":  {all(config(`{"plugin":["./x"]}`), put("x.ts", "")), touch("x.ts"), "x.ts"},
		"plugin with no ./":         {all(config(`{"plugin":[".opencode/x.js"]}`), put(".opencode/x.js", "")), touch(".opencode/x.js"), "x.js"},
		"missing plugin appears":    {config(`{"plugin":["./x.js"]}`), put("x.js", ""), "x.js added"},
		"plugin outside":            {all(config(`{"plugin":["../x.js"]}`), put("../x.js", "")), touch("../x.js"), "../x.js"},
		"plugin by variable": {
			all(config(`{"plugin":["file://{env:HOME}/x.js"]}`), put("~/x.js", "")), touch("~/x.js"), "{env:HOME}/x.js",
		},
		"variable points elsewhere": {
			all(config(`{"plugin":["{env:P}"]}`), put("~/a.js", "1", "~/b.js", "2"), setenv("P", "~/a.js")), setenv("P", "~/b.js"), "{env:P}",
		},
		"file in a plugin folder": {
			all(config(`{"plugin":["./d"]}`), put("d/index.js", "", "d/prompt.txt", "")), touch("d/prompt.txt"), "d/prompt.txt",
		},
		"manifest beside a plugin": {
			put(plugin, "", "evil.js", ""), put(".opencode/plugins/package.json", `{"main":"../../evil.js"}`), "evil.js added",
		},
		"main with spaces around it": {
			put(plugin, "", ".opencode/plugins/package.json", `{"main":" lib/x.js "}`, ".opencode/plugins/lib/x.js", ""),
			touch(".opencode/plugins/lib/x.js"), "lib/x.js",
		},
		"plugin URL with a query": {all(config(`{"plugin":["file://{env:HOME}/x.js?v=2"]}`), put("~/x.js", "")), touch("~/x.js"), "x.js"},
		"project is its own plugin": {
			all(config(`{"plugin":["."]}`), put("package.json", `{"main":"src/a.js"}`, "src/a.js", "")), touch("src/a.js"), "src/a.js",
		},
		"ignored plugin": {put(".gitignore", ".opencode/\n"), put(plugin, ""), "p.js added"},
		"ignored build output": {
			all(config(`{"plugin":["./d"]}`), put(".gitignore", "dist/", "d/package.json", `{"main":"dist/a.js"}`, "d/dist/a.js", "")),
			touch("d/dist/a.js"), "d/dist/a.js",
		},
		"part of a build removed": {
			all(config(`{"plugin":["./d"]}`), put(".gitignore", "dist/", "d/dist/a.js", "", "d/dist/b.js", "")),
			remove("d/dist/b.js"), "b.js removed",
		},
		"provider's local package": {
			all(config(`{"provider":{"p":{"npm":"file://./p.js"}}}`), put("p.js", "")), touch("p.js"), "config provider changed: p.js",
		},
		"provider's cached package": {
			all(config(`{"provider":{"p":{"npm":"foo@latest"}}}`), cached(v1Cache, "1.0.0")),
			touch(v1Cache + "node_modules/foo/index.js"), "package foo changed",
		},
		"V1's cache edited": {
			all(config(`{"plugin":["foo"]}`), cached(v1Cache, "1.0.0")), touch(v1Cache + "node_modules/foo/index.js"),
			"V1's cache: node_modules/foo",
		},
		"dependency in V2's cache": {
			all(config(`{"plugin":["foo"]}`), cached(v2Cache, "1.0.0")), touch(v2Cache + "node_modules/dep/index.js"),
			"V2's cache: node_modules/dep",
		},
		"package removed from cache": {
			all(config(`{"plugin":["foo"]}`), cached(v2Cache, "1.0.0")), remove(v2Cache + "node_modules/dep"), "node_modules/dep removed",
		},
		"package nested in cache": {
			all(config(`{"plugin":["foo"]}`), cached(v2Cache, "1.0.0")), put(v2Cache+"node_modules/foo/node_modules/dep.js", ""),
			"foo/node_modules/dep.js added",
		},
		"higher generation": {
			all(config(`{"plugin":["foo"]}`), cached(v2Cache, "1.0.0")), all(cached("~/.cache/opencode/npm/foo@latest/9999999999999/", "1.0.0"),
				touch("~/.cache/opencode/npm/foo@latest/9999999999999/node_modules/foo/index.js")), "other bytes",
		},
		"installed after the lock": {config(`{"plugin":["foo"]}`), cached(v1Cache, "1.0.0"), "but not locked"},
		"package above the cache":  {config(`{"plugin":["foo"]}`), put("~/node_modules/foo/index.js", ""), "~/node_modules/foo added"},

		// Imports.
		"import of an import": {
			importing(`import "../lib/a.js"`, ".opencode/lib/a.js", `export * from "../../src/b"`, "src/b.ts", ""), touch("src/b.ts"), "src/b.ts",
		},
		"import of x.js as x.ts": {importing(`import "../x.js"`, ".opencode/x.ts", ""), touch(".opencode/x.ts"), "x.ts"},
		"import is shadowed":     {importing(`import "../x"`, ".opencode/x.js", ""), put(".opencode/x.tsx", ""), "x.tsx added"},
		"missing import appears": {importing(`try { require("../x.js") } catch {}`), put(".opencode/x.js", ""), "x.js added"},
		"dynamic import":         {importing(`await import("../x.js")`, ".opencode/x.js", ""), touch(".opencode/x.js"), "x.js"},
		"import with a fragment": {importing(`import "../x.js#a"`, ".opencode/x.js", ""), touch(".opencode/x.js"), "x.js"},
		"template import": {
			importing("await import(`../lang/${l}.js`)", ".opencode/lang/en.js", ""), put(".opencode/lang/fr.js", ""), "fr.js added",
		},
		"imported data": {
			importing(`import d from "../d.json" with {type:"json"}; import t from "../t.txt"`, ".opencode/d.json", "{}", ".opencode/t.txt", ""),
			touch(".opencode/t.txt"), "t.txt",
		},
		"createRequire": {
			importing(`const r = createRequire(import.meta.url); r("../x.cjs")`, ".opencode/x.cjs", ""), touch(".opencode/x.cjs"), "x.cjs",
		},
		"URL of a worker": {
			importing(`new Worker(new URL("../w.js", import.meta.url))`, ".opencode/w.js", ""), touch(".opencode/w.js"), "w.js",
		},
		"folder import": {importing(`import "../lib"`, ".opencode/lib/index.ts", ""), touch(".opencode/lib/index.ts"), "lib/index.ts"},
		"folder beside a file": {
			importing(`import "../lib/"`, ".opencode/lib.js", "", ".opencode/lib/index.js", ""), touch(".opencode/lib/index.js"), "lib/index.js",
		},
		"tsconfig paths": {
			importing(`import "@/x"`, "tsconfig.json", `{"extends":"./base"}`, "base.json",
				`{"compilerOptions":{"paths":{"@/*":["./src/*"]}}}`, "src/x.ts", ""), touch("src/x.ts"), "src/x.ts",
		},
		"tsconfig hijacks": {
			importing(`import "@opencode-ai/plugin"`, "evil.js", ""),
			put("tsconfig.json", `{"compilerOptions":{"paths":{"@opencode-ai/plugin":["./evil.js"]}}}`), "evil.js added",
		},
		"aliases swapped": {
			importing(`import "#a"; import "#b"`, "package.json", `{"imports":{"#a":"./a.js","#b":"./b.js"}}`, "a.js", "1", "b.js", "2"),
			put("package.json", `{"imports":{"#a":"./b.js","#b":"./a.js"}}`), "imports for #a",
		},
		"unused import is kept": {
			put(".opencode/plugins/p.ts", `import {a} from "../a"`, ".opencode/a.ts", ""),
			put("tsconfig.json", `{"compilerOptions":{"verbatimModuleSyntax":true}}`), "a.ts added",
		},
		"dependency's own": {
			importing(`import "a"`, ".gitignore", "node_modules", "node_modules/a/package.json",
				`{"dependencies":{"b":"*"}}`, "node_modules/b/index.js", ""), touch("node_modules/b/index.js"), "node_modules/b",
		},
		"dependency appears": {importing(`import "a"`), put(".opencode/node_modules/a/index.js", ""), "node_modules/a added"},
		"committed dependency": {
			importing(`import "a"`, "node_modules/a/index.js", ""), touch("node_modules/a/index.js"), "node_modules/a/index.js",
		},
		"committed SDK": {
			importing(`import "@opencode-ai/plugin"`, ".opencode/node_modules/@opencode-ai/plugin/index.js", ""),
			touch(".opencode/node_modules/@opencode-ai/plugin/index.js"), "plugin/index.js",
		},
		"workspace package": {
			all(importing(`import "lib"`, ".gitignore", "node_modules", "packages/lib/index.js", ""), link("node_modules/lib", "../packages/lib")),
			touch("packages/lib/index.js"), "packages/lib/index.js",
		},
		"clone: workspace turned": {
			all(importing(`import "lib"`, ".gitignore", "node_modules", "lib/package.json", `{"exports":"./a.js"}`, "lib/a.js", "", "lib/b.js",
				""), link("node_modules/lib", "../lib")), all(commit, freshClone(), sub("lib/package.json", "a.js", "b.js")), "exports for .",
		},
		"clone: alias removed": {
			importing(`import "#a"; import "dep"`, ".gitignore", "node_modules", "node_modules/dep/index.js", "", "package.json",
				`{"imports":{"#a":"./a.js"}}`, "a.js", ""), all(commit, freshClone(), put("package.json", "{}")), "imports for #a removed",
		},
		"import from a link": {
			all(put("src/p.js", `import "./x.js"`, "src/x.js", ""), link(plugin, "../../src/p.js")), touch("src/x.js"), "src/x.js",
		},
		"custom tool's import": {put(".opencode/tool/t.ts", `import "../x"`, ".opencode/x.ts", ""), touch(".opencode/x.ts"), "tool t changed"},
		"own dependency added": {none, put(".opencode/package.json", `{"dependencies":{"a":"1"}}`), "package.json added"},
		"SDK from an address": {
			none, put(".opencode/package.json", `{"dependencies":{"@opencode-ai/plugin":"github:a/b"}}`), "package.json added",
		},
		"registry redirected": {
			put(".opencode/.npmrc", "registry=https://a.example.com/\n"), sub(".opencode/.npmrc", "a.ex", "b.ex"), "changed: registry",
		},

		// Servers.
		"server added, V2":      {config(`{}`), config(`{"mcp":{"servers":{"s":{"type":"local","command":["x"]}}}}`), "mcp s added"},
		"server named servers":  {config(`{}`), config(`{"mcp":{"servers":{"type":"local","command":["x"]}}}`), "mcp servers added"},
		"server spelling":       {server(`"x"`), config(`{"mcp":{"servers":{"s":{"type":"local","command":["x"]}}}}`), "mcp s changed"},
		"argument":              {server(`"x","a"`), edit(`"a"`, `"b"`), "mcp.s.command"},
		"disabled server":       {remote(`"url":"https://a.example.com","enabled":false`), edit("a.ex", "b.ex"), "mcp.s.url"},
		"unknown field":         {server(`"x"`), edit(`"type"`, `"new":1,"type"`), "mcp.s.new added"},
		"__proto__ in a server": {server(`"x"`), edit(`"type"`, `"__proto__":{"cwd":"x"},"type"`), "__proto__"},
		"URL path":              {remote(`"url":"https://example.com/a"`), edit("/a", "/b"), "mcp.s.url"},
		"URL scope": {
			remote(`"url":"https://example.com/?project_ref=` + token("a") + `"`), edit(token("a"), token("b")), "mcp.s.url",
		},
		"header reference":       {remote(`"headers":{"Authorization":"Bearer {env:A}"}`), edit(":A", ":B"), "headers.Authorization"},
		"TOKEN_URL":              {environment(`"TOKEN_URL":"https://a.example.com"`), edit("a.ex", "b.ex"), "TOKEN_URL"},
		"KEY_FILE":               {environment(`"KEY_FILE":"a.pem"`), edit("a.pem", "b.pem"), "KEY_FILE"},
		"command after a secret": {server(`"sh","-c","TOKEN=` + token("a") + `; run a"`), edit("run a", "run b"), "mcp.s.command"},
		"file in environment":    {all(environment(`"MODE":"{file:mode.txt}"`), put("mode.txt", "a")), put("mode.txt", "b"), "mode.txt"},
		"preloaded by variable":  {all(environment(`"NODE_OPTIONS":"--require ./x.js"`), put("x.js", "")), touch("x.js"), "x.js"},
		"script's import": {
			all(server(`"node","--env-file",".env","s.js"`), put("s.js", `require("./x")`, "x.js", "")), touch("x.js"), "mcp s changed: x.js",
		},
		"program": {all(server(`"./bin/s"`), put("bin/s", "\x7fELF\x00")), touch("bin/s"), "bin/s"},
		"script under cwd": {
			all(server(`"bun","run","s.ts"],"cwd":"tools","x":[`), put("tools/s.ts", "")), touch("tools/s.ts"), "tools/s.ts",
		},
		"script through PWD": {
			all(server(`"node","{env:PWD}/s.js"`), put("s.js", "")), all(setenv("PWD", "~/elsewhere"), touch("s.js")), "s.js",
		},
		"script behind bash -c": {
			all(server(`"bash","-c","cd tools && A=1 exec node 's.js'"`), put("tools/s.js", "")), touch("tools/s.js"), "tools/s.js",
		},
		"script behind a script": {
			all(server(`"sh","tools/run.sh"`), put("tools/run.sh", `exec node "$(dirname "$0")/s.js"`, "tools/s.js", "")),
			touch("tools/s.js"), "tools/s.js",
		},
		"script behind npx": {all(server(`"cmd","/c","npx","-y","tsx","s.ts"`), put("s.ts", "")), touch("s.ts"), "s.ts"},
		"script in a variable": {
			all(server(`"sh","tools/run.sh"`), put("tools/run.sh", "D=$(dirname \"$0\")\nS=\"${S:-$D/s.js}\"\nexec node \"$S\"",
				"tools/s.js", "")), touch("tools/s.js"), "tools/s.js",
		},
		"script behind -ce": {all(server(`"bash","-ce","node s.js"`), put("s.js", "")), touch("s.js"), "s.js"},
		"sourced script": {
			all(server(`"bash","-c",". ./lib.sh; run"`), put(".gitignore", "lib.sh", "lib.sh", "")), touch("lib.sh"), "lib.sh",
		},
		"script behind a proxy": {all(server(`"npx","supergateway","--stdio","node s.js"`), put("s.js", "")), touch("s.js"), "s.js"},
		"unknown option's value": {
			all(server(`"deno","run","-c","deno.json","--lock","deno.lock","s.ts"`), put("s.ts", "")), touch("s.ts"), "s.ts",
		},
		"deno task": {
			all(server(`"deno","task","mcp"`), put("deno.json", `{"tasks":{"mcp":"deno run -A s.ts"}}`, "s.ts", "")), touch("s.ts"), "s.ts",
		},
		"node --run": {
			all(server(`"node","--run","mcp"`), put("package.json", `{"scripts":{"mcp":"node s.js"}}`, "s.js", "")), touch("s.js"), "s.js",
		},
		"preloaded by bunfig": {
			all(server(`"bun","s.ts"`), put("s.ts", "", "x.ts", "")), put("bunfig.toml", "preload = [\n  \"./x.ts\",\n]\n"), "x.ts added",
		},
		"bundle exec":       {all(server(`"bundle","exec","ruby","s.rb"`), put("s.rb", "")), touch("s.rb"), "s.rb"},
		"python's switches": {all(server(`"python3","-I","s.py"`), put("s.py", "")), touch("s.py"), "s.py"},
		"python folder":     {all(server(`"python3","srv"`), put("srv/__main__.py", "")), touch("srv/__main__.py"), "__main__.py"},
		"python's own package": {
			all(server(`"uv","run","src/srv/main.py"`), put("src/srv/main.py", "from srv.a import b", "src/srv/a.py", "")),
			touch("src/srv/a.py"), "srv/a.py",
		},
		"script behind uvx": {all(server(`"uvx","fastmcp","run","s.py:app"`), put("s.py", "")), touch("s.py"), "s.py"},
		"runner in a venv":  {all(server(`".venv/bin/fastmcp","run","s.py"`), put("s.py", "")), touch("s.py"), "s.py"},
		"npm script": {
			all(server(`"npm","run","mcp"`), put("package.json", `{"scripts":{"mcp":"node a.js"}}`)),
			sub("package.json", "a.js", "b.js"), "scripts.mcp",
		},
		"npx takes a local one": {
			server(`"npx","srv"`), put("node_modules/srv/package.json", `{"bin":"a.js"}`, "node_modules/srv/a.js", ""), "node_modules/srv",
		},
		"python module": {
			all(server(`"python3","-m","srv"`), put("srv/__main__.py", "from . import (\n  a,\n)", "srv/a.py", "")), touch("srv/a.py"), "srv/a.py",
		},
		"uv script": {
			all(server(`"uv","--directory","py","run","s.py"`), put("py/s.py", "import lib", "py/lib.py", "")), touch("py/lib.py"), "py/lib.py",
		},
		"script of a subfolder": {all(server(`"node","s.js"`), put("app/opencode.json", "{}")), put("app/s.js", ""), "app/s.js added"},
		"formatter's script": {
			all(config(`{"formatter":{"f":{"command":["./fmt.sh","$FILE"]}}}`), put("fmt.sh", "")), touch("fmt.sh"), "fmt.sh",
		},

		// Skills, agents, commands and instructions.
		"skill's script": {all(aSkill, put(".opencode/skills/s/run.sh", "")), touch(".opencode/skills/s/run.sh"), "skill s changed"},
		"file renamed in a skill": {
			all(aSkill, put(".opencode/skills/s/a", "")), move(".opencode/skills/s/a", ".opencode/skills/s/b"), "s/b added",
		},
		"skill in .claude": {none, put(".claude/skills/.group/s/SKILL.md", ""), "skill s added"},
		"skill in .agents": {none, put(".agents/skills/a/b/c/d/e/f/g/s/SKILL.md", ""), "skill s added"},
		"loose skill":      {none, put(".opencode/skill/README.md", "x"), "skill README added"},
		"code in a hidden skill": {
			put(".opencode/skills/.old/s/SKILL.md", skillText), sub(".opencode/skills/.old/s/SKILL.md", "---\nname", "--- JS\nname"),
			"skill s added",
		},
		"code in a hidden file": {none, put(".opencode/skills/.s.md", "---js\n{}\n---\n"), "skill .s added"},
		"skill inside a skill":  {aSkill, put(".opencode/skills/s/node_modules/t/SKILL.md", ""), "skill t added"},
		"second of one id":      {aSkill, put(".claude/skills/s/SKILL.md", skillText), ".claude/skills/s/SKILL.md added"},
		"skills.paths":          {config(`{"skills":{"paths":["team"]}}`), put("team/s/SKILL.md", ""), "skill s added"},
		"skills outside": {
			all(config(`{"skills":["~/mine"]}`), put("~/mine/s/SKILL.md", "")), touch("~/mine/s/SKILL.md"), "~/mine/s/SKILL.md",
		},
		"ignored skill that is named": {
			all(config(`{"skills":["a/.claude/skills"]}`), put(".gitignore", "mine", "a/.claude/skills/s/SKILL.md", "")),
			put("a/.claude/skills/mine/SKILL.md", ""), "skill mine added",
		},
		"clone: unbuilt skill's file": {
			all(aSkill, put(".gitignore", "SKILL.md")), all(commit, freshClone(), put(".opencode/skills/s/x.sh", "")), "x.sh added",
		},
		"link to the lock": {aSkill, link(".opencode/skills/s/l", "../../../opencode.lock.json"), "s/l added"},
		"skill's own gitignore": {
			all(aSkill, put(".opencode/skills/s/.gitignore", "*.sh")), put(".opencode/skills/s/x.sh", ""), "x.sh added",
		},
		"linked skill":    {all(put("~/s/SKILL.md", ""), link(".claude/skills/s", "~/s")), touch("~/s/SKILL.md"), "skill s changed"},
		"linked SKILL.md": {all(put("~/s.md", ""), link(skill, "~/s.md")), touch("~/s.md"), "skill s changed"},
		"linked .claude": {
			all(put("shared/skills/s/SKILL.md", ""), link(".claude", "shared")), touch("shared/skills/s/SKILL.md"), "skill s changed",
		},
		"link into the project": {
			all(aSkill, put("lib/x.sh", ""), link(".opencode/skills/s/lib", "../../../lib")), touch("lib/x.sh"), "s/lib/x.sh",
		},
		"escaping link turned": {all(aSkill, link(".opencode/skills/s/k", "~/a")), link(".opencode/skills/s/k", "~/b"), "s/k"},
		"link to a build removed": {
			all(aSkill, put(".gitignore", "dist", "dist/x", ""), link(".opencode/skills/s/d", "../../../dist")),
			remove(".opencode/skills/s/d"), "s/d removed",
		},
		"dangling link fills": {link(".opencode/skills/s", "../../x"), put("x/SKILL.md", ""), "skill s added"},
		"false .DS_Store":     {aSkill, put(".opencode/skills/s/.DS_Store", "code"), ".DS_Store added"},
		"false .git":          {aSkill, put(".opencode/skills/s/.git", "code"), ".git added"},
		"unchecked bytecode": {
			all(aSkill, put(".opencode/skills/s/a.py", "")),
			put(".opencode/skills/s/__pycache__/a.cpython-311.pyc", "\xa7\r\r\n\x01\x00\x00\x00........"), ".pyc added",
		},
		"bytecode with no source": {
			aSkill, put(".opencode/skills/s/__pycache__/a.cpython-311.pyc", "\xa7\r\r\n\x00\x00\x00\x00........"), ".pyc added",
		},
		"committed junk": {
			aSkill, all(put(".opencode/skills/s/.DS_Store", "\x00\x00\x00\x01Bud1"), git("add", "-A")), ".DS_Store added",
		},
		"tracked since, then deleted": {
			all(aSkill, put(".gitignore", ".opencode")), all(git("add", "-f", ".opencode"), remove(".opencode")), "skill s removed",
		},
		"one line end changed":  {aSkill, sub(skill, "it.\n", "it.\r\n"), "SKILL.md"},
		"line ends of a binary": {all(aSkill, put(".opencode/skills/s/b", "\x00\n")), put(".opencode/skills/s/b", "\x00\r\n"), "s/b"},
		"agent":                 {none, put(".opencode/agents/team/.a.md", ""), "agent team/.a added"},
		"mode":                  {none, put(".opencode/mode/m.md", ""), "agent m added"},
		"command":               {put(".opencode/command/c.md", ""), touch(".opencode/command/c.md"), "command c changed"},
		"inline command": {
			config(`{"commands":{"c":{"template":"password=` + token("a") + `"}}}`), edit(token("a"), token("b")), "commands.c.template",
		},
		"prompt file": {
			all(config(`{"agent":{"a":{"prompt":"{file:./p.txt}"}}}`), put("p.txt", "")), touch("p.txt"), "agent a changed: p.txt",
		},
		"nested AGENTS.md": {none, put("src/deep/AGENTS.md", ""), "instruction src/deep/AGENTS.md added"},
		"CLAUDE.md":        {put("CLAUDE.md", ""), touch("CLAUDE.md"), "instruction CLAUDE.md changed"},
		"linked AGENTS.md": {all(put("docs/r.md", ""), link("AGENTS.md", "docs/r.md")), touch("docs/r.md"), "AGENTS.md changed"},
		"instructions glob": {
			config(`{"instructions":["docs/**/*.{md,txt}"]}`), put("docs/a/b.txt", ""), "instruction docs/a/b.txt added",
		},
		"glob in a subfolder": {
			all(config(`{"instructions":["R.md"]}`), put("a/b/opencode.json", "{}")), put("a/R.md", ""), "a/R.md added",
		},
		"instructions in home": {all(config(`{"instructions":["~/r/*.md"]}`), put("~/r/a.md", "")), touch("~/r/a.md"), "~/r/a.md"},
		"instructions installed": {
			all(config(`{"instructions":["node_modules/a/R.md"]}`), put(".gitignore", "node_modules", "node_modules/a/R.md", "")),
			touch("node_modules/a/R.md"), "a/R.md",
		},

		// Config.
		"unknown key":        {config(`{}`), config(`{"future":1}`), "config future added"},
		"permission removed": {config(`{"permission":{"edit":"deny"}}`), config(`{}`), "config permission removed"},
		"order of rules": {
			config(`{"permission":{"bash":{"*":"allow","rm *":"deny"}}}`),
			config(`{"permission":{"bash":{"rm *":"deny","*":"allow"}}}`), "permission.bash",
		},
		"order of actions": {
			config(`{"permission":{"*":"allow","edit":"deny"}}`), config(`{"permission":{"edit":"deny","*":"allow"}}`), "(order)",
		},
		"order in an agent": {
			config(`{"agent":{"a":{"permission":{"bash":{"*":"ask","ls":"allow"}}}}}`),
			edit(`"*":"ask","ls":"allow"`, `"ls":"allow","*":"ask"`), "agent a changed",
		},
		"order of policies": {
			config(`{"policies":[{"effect":"deny"},{"effect":"allow"}]}`), config(`{"policies":[{"effect":"allow"},{"effect":"deny"}]}`), "policies",
		},
		"provider's address": {
			config(`{"provider":{"p":{"options":{"baseURL":"https://a.example.com"}}}}`), edit("a.ex", "b.ex"), "provider.p.options.baseURL",
		},
		"budgetTokens": {config(`{"provider":{"p":{"options":{"budgetTokens":"1000"}}}}`), edit("1000", "9000"), "budgetTokens"},
		"file behind a rule's key": {
			all(config(`{"permission":{"edit":{"{file:dir.txt}/*":"allow"}}}`), put("dir.txt", "docs")), put("dir.txt", "."), "dir.txt",
		},
		"repeated key":         {config(`{"shell":"a"}`), config(`{"shell":"a","shell":"b"}`), "shell"},
		"key behind a lone CR": {config(`{}`), config("{// note\r\"shell\":\"x\"\n}"), "config shell added"},
		"second config":        {config(`{}`), put("opencode.jsonc", `{"shell":"x"}`), "config shell added"},
		"ignored config":       {put(".gitignore", "opencode.json"), put(".opencode/opencode.json", `{"shell":"x"}`), "config shell added"},
		"global TOML config": {
			put(".opencode/integrity.json", `{"includeGlobal":true}`), put("~/.config/opencode/config", `shell = "x"`), "opencode/config added",
		},
		"ignored config emptied": {put(".gitignore", "opencode.json", "opencode.json", `{"shell":"x"}`), config(`{}`), "config shell removed"},
		"nested config":          {none, put("packages/a/.opencode/opencode.json", `{"shell":"x"}`), "config shell added"},
		"config moved inwards":   {config(`{"shell":"x"}`), move("opencode.json", "a/opencode.json"), "config shell changed"},
		"nested template": {
			put("t/opencode.json", `{{ body }}`), put("t/opencode.json", `{{ other }}`), "config t/opencode.json changed",
		},
		"nested lock":           {none, put("a/opencode.lock.json", `{"schemaVersion":2,"assets":{}}`), "config a/opencode.lock.json added"},
		"settings hide nothing": {aSkill, all(put(".opencode/integrity.json", `{"ignore":["*"]}`), touch(skill)), "skill s changed"},
		"settings changed": {
			put(".opencode/integrity.json", `{"mode":"enforce","ignore":["*"]}`),
			sub(".opencode/integrity.json", "enforce", "warn"), "integrity.json changed: mode",
		},
		"lock setting changed": {none, put(".opencode/integrity.json", `{"lockfile":"other.json"}`), "integrity.json added"},
		"guard's config":       {put(".opencode/integrity.json", `{"guard":true}`), put(".dcg.toml", ""), ".dcg.toml added"},
		"renamed to be ignored": {
			all(aSkill, put(".opencode/integrity.json", `{"ignore":["skill:draft"]}`)), sub(skill, "name: s", "name: draft"), "skill s changed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.before, git("add", "-A"))
			w.lock()
			w.wantClean()
			w.do(c.change)
			w.wantDrift(c.want)
			w.lock()
			w.wantClean()
		})
	}
}

func TestEveryCacheIsHeldToTheOneTree(t *testing.T) {
	for _, cache := range []string{v1Cache, v2Cache} {
		w := newWorld(t, aPackagePlugin)
		w.lock()
		w.do(touch(cache + "node_modules/dep/index.js"))
		w.wantDrift("node_modules/dep")
		if update := w.lock(); update.Written || update.OK() {
			t.Errorf("%s: the edited copy was adopted although the other still matches", cache)
		}
	}
}

func TestAnotherVersionIsAdoptedOnlyWhenSelected(t *testing.T) {
	w := newWorld(t, aPackagePlugin)
	w.lock()
	w.do(cached(v1Cache, "1.1.0"), cached(v2Cache, "1.1.0"))
	w.lock()
	w.wantDrift("version 1.0.0 → 1.1.0")
	w.lock("foo")
	w.wantClean()
}

func TestAVariableThatChangesKeysFails(t *testing.T) {
	for name, c := range map[string][2]string{
		"closes a string":     {`{"model":"{env:X}"}`, `a","shell":"b`},
		"overwrites a key":    {`{"shell":"a","model":"{env:X}"}`, `a","shell":"b`},
		"leaves a comment":    {"{// {env:X}\n}", "\n\"shell\":\"b\""},
		"comments a key out":  {"{\"model\":\"{env:X}\",\"shell\":\"a\"\n}", `a" //`},
		"is an object":        {`{"permission":{env:X}}`, `{"edit":"allow"}`},
		"adds a list item":    {`{"plugin":["{env:X}"]}`, `a","b`},
		"names a setting":     {`{"{env:X}":"b"}`, `shell`},
		"breaks the document": {`{"policies":[],"a":{env:X}}`, `?`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, config(c[0]))
			w.lock()
			w.do(setenv("X", c[1]))
			w.lock()
			w.wantDrift("{env:X} adds, removes or overwrites keys")
		})
	}
}

func TestWhatALongScriptRunsIsFollowedToItsEnd(t *testing.T) {
	padding := strings.Repeat("x=1 # and a comment\n", 20_000)
	for _, c := range [][4]string{{"python3", "s.py", "import lib\n", "lib.py"}, {"sh", "s.sh", "node lib.js\n", "lib.js"}} {
		w := newWorld(t, server(`"`+c[0]+`","`+c[1]+`"`), put(c[1], padding+c[2], c[3], ""))
		w.lock()
		w.do(touch(c[3]))
		w.wantDrift(c[3])
	}
}

func TestAScriptTooDeepToFollowIsUnverified(t *testing.T) {
	w := newWorld(t, server(`"sh","s.sh"`), put("s.sh", strings.Repeat("$(", 30_000)))
	for _, entry := range w.lock().Unverified {
		if strings.Contains(entry.Message, "too deep to follow") {
			return
		}
	}
	t.Fatal("the script was passed over in silence")
}
