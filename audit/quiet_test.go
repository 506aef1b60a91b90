package audit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestQuiet locks a project, changes something that OpenCode does not load or that is no change
// to it, and wants no drift. Locking again must then leave the file alone, unless the case says otherwise.
func TestQuiet(t *testing.T) {
	rotated := func(template string) [2]step {
		return [2]step{config(strings.ReplaceAll(template, "SECRET", token("a"))), edit(token("a"), token("b"))}
	}
	local := func(members string) string { return `{"mcp":{"s":{"type":"local",` + members + `}}}` }
	v1Ran := put(
		".opencode/.gitignore", "node_modules\npackage.json\npackage-lock.json\n.gitignore",
		".opencode/package.json", `{"dependencies":{"@opencode-ai/plugin":"1.19.5"}}`, ".opencode/package-lock.json", `{}`,
		".opencode/node_modules/@opencode-ai/plugin/package.json", `{"dependencies":{"zod":"*","other":"*"}}`,
		".opencode/node_modules/zod/index.js", "", ".opencode/node_modules/other/index.js", "")
	built := all(config(`{"plugin":["./d"]}`), put(".gitignore", "dist/\nnode_modules/", "d/package.json", `{"main":"dist/a.js"}`,
		"d/dist/a.js", `import "../../shared.js"; import "#x"; import "dep"`, "shared.js", "", "node_modules/dep/index.js", ""))
	rewrites := map[string]bool{"json becomes jsonc": true}
	for name, c := range map[string][2]step{
		// How a config is written.
		"comments, commas, BOM": {config(`{"shell":"a","x":[1]}`), config("\ufeff// note\r\n{/* a */\"x\":[1.0,],\"shell\":\"\\u0061\",}// end")},
		"order of keys": {
			config(`{"permission":{"edit":"ask","bash":"ask"},"a":{"b":1,"c":2}}`),
			config(`{"a":{"c":2,"b":1},"permission":{"bash":"ask","edit":"ask"}}`),
		},
		"cosmetic keys": {
			config(`{"theme":"a"}`), all(config(`{"$schema":"x",}`), put("tui.json", `{"theme":"a"}`, "opencode.json.tui-migration.bak", "{}")),
		},
		"empty config":          {all(), put("opencode.json", "", ".opencode/opencode.jsonc", "// nothing yet")},
		"empty lists":           {config(`{}`), config(`{"plugin":[],"mcp":{},"agent":{}}`)},
		"json becomes jsonc":    {config(`{"shell":"a","plugin":["a","b"]}`), move("opencode.json", "opencode.jsonc")},
		"variable's value":      {config(local(`"command":["x"],"environment":{"A":"{env:X}"}`)), setenv("X", `a"b\c`)},
		"bare variable":         {config(local(`"command":["x"],"timeout":{env:X}`)), setenv("X", "5")},
		"variable in a comment": {config("{} // {env:X} {file:gone}"), setenv("X", "text")},
		"variable in a pattern": {config(`{"permission":{"edit":{"{env:X}/*":"deny"}}}`), setenv("X", "/srv")},

		// Secrets.
		"secret variable":   rotated(local(`"command":["x"],"environment":{"API_KEY":"SECRET"}`)),
		"secret flag":       rotated(local(`"command":["x","--api-key=SECRET","--password","SECRET","-e","TOKEN=SECRET"]`)),
		"secret in a shell": rotated(local(`"command":["bash","-c","run postgres://u:SECRET@db/x"]`)),
		"secret header": rotated(`{"mcp":{"s":{"type":"remote","url":"https://example.com?apiKey=SECRET",` +
			`"headers":{"Authorization":"Bearer SECRET"}}}}`),
		"provider's key": rotated(`{"provider":{"p":{"options":{"apiKey":"SECRET"}}}}`),
		"provider named like a setting": rotated(`{"provider":{"agent":{"options":{"apiKey":"SECRET"}},` +
			`"tools":{"models":{"m":{"variants":{"v":{"apiKey":"SECRET"}}}}}}}`),
		"secret file": {
			all(config(`{"mcp":{"s":{"headers":{"Authorization":"Bearer {file:.key}"}}}}`), put(".key", "a")), put(".key", "b"),
		},
		"secret file, flag": {all(server(`"x","--token","{file:.key}"`), put(".key", "a")), put(".key", "b")},
		"secret in an npmrc": {
			put(".opencode/.npmrc", "//example.com/:_authToken="+token("a")), sub(".opencode/.npmrc", token("a"), token("b")),
		},

		// Files.
		"CRLF and BOM": {aSkill, put(skill, "\ufeff"+strings.ReplaceAll(skillText, "\n", "\r\n"))},
		"mode":         {aSkill, func(w *world) { w.must(os.Chmod(w.path(skill), 0o755)) }},
		"decomposed name": {
			all(aSkill, put(".opencode/skills/s/caf\u00e9", "")), move(".opencode/skills/s/caf\u00e9", ".opencode/skills/s/cafe\u0301"),
		},
		"empty folder": {aSkill, func(w *world) { w.must(os.Mkdir(w.path(".opencode/skills/s/new"), 0o777)) }},
		"real junk": {
			all(aSkill, put(".gitignore", ".DS_Store\nThumbs.db")),
			put(".opencode/skills/s/.DS_Store", "\x00\x00\x00\x01Bud1..", ".opencode/skills/s/Thumbs.db",
				"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
		},
		"real bytecode": {
			all(aSkill, put(".gitignore", "__pycache__", ".opencode/skills/s/a.py", "")),
			put(".opencode/skills/s/__pycache__/a.cpython-311.pyc", "\xa7\r\r\n\x00\x00\x00\x00........"),
		},
		"real repository":  {aSkill, git("init", "-q", ".opencode/skills/s")},
		"end of an escape": {all(aSkill, put("~/key", "a"), link(".opencode/skills/s/k", "~/key")), put("~/key", "b")},
		"escape to the whole disk": {
			all(aSkill, link(".opencode/skills/s/k", "../../../.."), link(".opencode/skills/s/root", "/")), put("../other/SKILL.md", ""),
		},
		"skill at the root": {all(config(`{"skills":["."]}`), put("SKILL.md", skillText)), all(v1Ran, edit("{", `{"$schema":"x",`))},

		// What OpenCode does not load.
		"other tools' files": {
			aSkill, put(".vscode/settings.json", "{}", ".github/workflows/a.yml", "", ".claude/notes.md", "", "src/a.js", "", "bunfig.toml", ""),
		},
		"ignored nested config": {
			put(".gitignore", "tmp/\nCLAUDE.md"), put("tmp/opencode.json", `{"shell":"x"}`, "a/CLAUDE.md", "", "node_modules/a/AGENTS.md", ""),
		},
		"global assets": {
			aSkill, put("~/.config/opencode/opencode.json", `{"shell":"x"}`, "~/.claude/skills/t/SKILL.md", "", "../AGENTS.md", ""),
		},
		"broken global config": {aSkill, put("~/.config/opencode/opencode.json", `{`)},
		"manifest's other keys": {
			all(config(`{"plugin":["./p.js"]}`), put("p.js", "", "package.json", `{"version":"1"}`)),
			put("package.json", `{"version":"2","scripts":{}}`),
		},
		"tsconfig's other keys": {
			put(plugin, `import "@/x"`, "x.ts", "", "tsconfig.json", `{"compilerOptions":{"paths":{"@/*":["./*"]}}}`),
			sub("tsconfig.json", `"paths":{`, `"strict":true,"paths":{"other":["./o"],`),
		},
		"type-only import": {
			put(".opencode/plugins/p.ts", `import type {A} from "../../a"; import {b} from "../../a"`, "a.ts", ""), touch("a.ts"),
		},
		"import in a comment": {
			put(plugin, "// import '../../a.js'\n// require.resolve('../../a.js')", "a.js", ""), touch("a.js"),
		},
		"unimported package": {
			put(plugin, `import "a"`, ".gitignore", "node_modules", "node_modules/a/index.js", ""), put("node_modules/b/index.js", ""),
		},
		"rest of the project": {all(config(`{"plugin":["./"]}`), put("index.js", "")), put("README.md", "")},
		"server's data": {
			all(server(`"node","s.js","data.json","docs","other.js"`), put("s.js", "", "data.json", "", "docs/a", "", "other.js", "")),
			all(touch("data.json"), touch("docs/a"), touch("other.js")),
		},
		"sourced set-up": {
			all(server(`"bash","-c","source ~/.bashrc; . .env; . .venv/bin/activate; run"`), put(".gitignore", ".env\n.venv",
				".env", "", ".venv/bin/activate", "", "~/.bashrc", "")), all(touch(".env"), touch(".venv/bin/activate"), touch("~/.bashrc")),
		},
		"preloads of tests": {
			all(server(`"bun","s.ts"`), put("s.ts", "", "x.ts", "", "bunfig.toml", "[test]\npreload = [\"./x.ts\"]\n")), touch("x.ts"),
		},
		"ignored by settings": {
			all(aSkill, put(".opencode/integrity.json", `{"ignore":["path:**/*.log","draft-*"]}`)),
			put(".opencode/skills/s/a.log", "", ".opencode/skills/draft-1/SKILL.md", ""),
		},

		// What OpenCode and npm write.
		"V1 has run":              {put(plugin, `import "@opencode-ai/plugin"; import "zod"`), v1Ran},
		"V1 shadows a package":    {put(plugin, `import "zod"`, ".gitignore", "node_modules", "node_modules/zod/index.js", "1"), v1Ran},
		"V1 has run under a glob": {config(`{"instructions":["**/*.md"]}`), all(v1Ran, put(".opencode/node_modules/zod/README.md", ""))},
		"V1 was upgraded": {
			all(put(plugin, `import "other"`), v1Ran), all(sub(".opencode/package.json", "1.19.5", "1.20.0"),
				touch(".opencode/node_modules/other/index.js")),
		},
		"cache's bookkeeping": {
			aPackagePlugin, all(sub(v2Cache+"package-lock.json", "random", "other"),
				put(v1Cache+"node_modules/.package-lock.json", "{}", v1Cache+"node_modules/.bin/foo", "")),
		},
		"older generation": {aPackagePlugin, cached("~/.cache/opencode/npm/foo@latest/999/", "0.1.0")},
		"one cache gone":   {aPackagePlugin, remove(v2Cache)},
		"other platform's build": {
			all(config(`{"plugin":["foo"]}`), cached(v1Cache, "1.0.0"), put(v1Cache+"node_modules/native/a.node", "")),
			remove(v1Cache + "node_modules/native"),
		},

		// Other machines.
		"clone: caches":        {aPackagePlugin, freshClone()},
		"clone: build output":  {built, freshClone()},
		"build is cleaned":     {built, remove("d/dist")},
		"clone: ignored skill": {all(put(".gitignore", ".claude"), put(".claude/skills/s/SKILL.md", "")), freshClone()},
		"clone: ignored config": {
			all(put(".gitignore", "opencode.jsonc", "opencode.jsonc", `{"shell":"x","skills":["team"],"plugin":["./p.js"]}`,
				"p.js", "", "team/s/SKILL.md", ""), config(`{"shell":"y"}`)), freshClone(),
		},
		"clone: server's build": {
			all(server(`"node","dist/s.js"`), put(".gitignore", "dist", "dist/s.js", `require("../lib.js")`, "lib.js", "")), freshClone(),
		},
		"clone: outside paths": {
			all(config(`{"plugin":["../x.js","file://{env:HOME}/x.js"],"instructions":["~/r.md"]}`),
				put("../x.js", "", "~/x.js", "", "~/r.md", "")), freshClone(),
		},
		"clone: linked skills": {
			all(put("../team/a/SKILL.md", "", "../team/b/SKILL.md", ""), link(".claude/skills/team", "../../../team")), freshClone(),
		},
		"clone: workspace": {
			all(put(plugin, `import "lib"`, ".gitignore", "node_modules", "packages/lib/index.js", ""),
				link("node_modules/lib", "../packages/lib")), freshClone(),
		},
		"clone: submodule": {
			all(aSkill, git("init", "-q", ".opencode/skills/s"), git("-C", ".opencode/skills/s", "add", "-A"),
				git("-C", ".opencode/skills/s", "commit", "-qm", "s")), freshClone(),
		},
		"clone: link to a build": {
			all(aSkill, put(".gitignore", "dist", "dist/x", ""), link(".opencode/skills/s/d", "../../../dist")), freshClone(),
		},
		"clone: another spec is ignored": {
			all(put(".gitignore", "opencode.jsonc", "opencode.jsonc", `{"plugin":["a@2","b"]}`), config(`{"plugin":["a@1","b@1"]}`)), freshClone(),
		},
		"clone: server declared twice": {
			all(put(".gitignore", "opencode.jsonc", "opencode.jsonc", `{"mcp":{"s":{"type":"local","command":["x"]}}}`),
				config(`{"mcp":{"s":{"enabled":false}}}`)), freshClone(),
		},
		"clone: generated tsconfig": {
			put(".gitignore", ".gen", ".gen/tsconfig.json", `{"compilerOptions":{"paths":{"$lib/*":["../lib/*"]}}}`,
				"tsconfig.json", `{"extends":"./.gen/tsconfig.json"}`, plugin, `import "$lib/a"`, "lib/a.ts", ""), freshClone(),
		},
		"clone: installed tsconfig": {
			put(".gitignore", "node_modules", "node_modules/base/tsconfig.json", `{"compilerOptions":{"verbatimModuleSyntax":true}}`,
				"tsconfig.json", `{"extends":"base"}`, ".opencode/plugins/p.ts", `import {type A} from "../a"`, ".opencode/a.ts", ""), freshClone(),
		},
		"clone: built entry": {
			put(".gitignore", "index.js", ".opencode/plugins/d/index.js", `import "../../x.js"`,
				".opencode/plugins/d/src/a.ts", "", ".opencode/x.js", ""), freshClone(),
		},
		"clone: linked SKILL.md": {
			all(put("../s.md", skillText, ".opencode/skills/s/run.sh", ""), link(skill, "../../../../s.md")), freshClone(),
		},
		"clone: skill ignores itself": {all(aSkill, put(".opencode/skills/s/.gitignore", "*")), freshClone()},
		"clone: link to ignored skills": {
			all(put(".gitignore", ".agents/skills/*", ".agents/skills/s/SKILL.md", ""), link(".claude/skills", "../.agents/skills")), freshClone(),
		},
		"clone: V1 ran in a subfolder": {all(server(`"node","s.js"`), put("a/s.js", "", "a/.opencode/.gitignore", ".gitignore")), freshClone()},
		"clone: optional import": {
			put(plugin, `await import("a"); require("../../node_modules/b/index.js")`, ".gitignore",
				"node_modules", "node_modules/a/index.js", "", "node_modules/b/index.js", ""), freshClone(),
		},
		"clone: variable is unset": {
			all(config(`{"instructions":["{env:R}/**/*.md"],"skills":["{env:R}/"]}`), put("~/r/s/SKILL.md", ""), setenv("R", "~/r")), freshClone(),
		},
		"clone: CRLF": {
			all(aSkill, put(plugin, "a\nb\n"), config("{\n\"shell\":\"x\"\n}\n")),
			all(freshClone("-c", "core.autocrlf=true"), remove(".opencode"), git("-c", "core.autocrlf=true", "checkout", ".")),
		},
		"clone: links as text": {
			all(put(".agents/skills/s/SKILL.md", "", "CLAUDE.md", "x"), link(".claude/skills", "../.agents/skills"),
				link("AGENTS.md", "CLAUDE.md"), link(".agents/skills/s/l", "SKILL.md")), freshClone("-c", "core.symlinks=false"),
		},
		"archive without git": {all(aSkill, put(".opencode/skills/s/node_modules/a/index.js", "")), remove(".git")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c[0], git("add", "-A"))
			w.lock()
			w.do(commit, c[1])
			w.wantClean()
			before := w.read("opencode.lock.json")
			if w.lock().Written != rewrites[name] {
				t.Errorf("the lock was\n%s\nand is\n%s", before, w.read("opencode.lock.json"))
			}
		})
	}
}

func TestCommittingWhatWasLockedIsNoDrift(t *testing.T) {
	w := newWorld(t, aSkill, put(".opencode/skills/s/node_modules/a/index.js", "", plugin, ""))
	w.lock()
	w.do(commit)
	w.wantClean()
	w.do(touch(".opencode/skills/s/node_modules/a/index.js"))
	w.wantDrift("node_modules/a")
}

func TestLockForgetsAPackageThatIsNoLongerImported(t *testing.T) {
	w := newWorld(t, put(plugin, `import "a"; import "../../x.js"`, "x.js", "", "node_modules/a/index.js", ""))
	w.lock()
	w.do(put(plugin, ""), remove("node_modules"))
	w.lock()
	w.do(touch("x.js"))
	if r := w.check(); !r.OK() || len(r.Unverified) > 0 {
		t.Errorf("drift %q, unverified %v", messages(r), r.Unverified)
	}
}

func TestLockingOnePluginLeavesTheOrderOfTheOthers(t *testing.T) {
	w := newWorld(t, config(`{"plugin":["./a.js","./b.js","./c.js"]}`), put("a.js", "", "b.js", "", "c.js", "", "n.js", ""))
	w.lock()
	w.do(config(`{"plugin":["./n.js","./a.js","./c.js","./b.js"]}`), touch("a.js"))
	w.lock("./n.js")
	w.wantDrift("./b.js changed: its place")
	w.do(edit(`"./c.js","./b.js"`, `"./b.js","./c.js"`), put("a.js", ""))
	w.wantClean()
}

func TestAScriptNamedByAFileIsNotAbsent(t *testing.T) {
	w := newWorld(t, config(`{"formatter":{"f":{"command":["node","{file:which.txt}"]}}}`), put("which.txt", "s.js", "s.js", ""))
	w.lock()
	if r := w.check(); len(r.Unverified) > 0 {
		t.Errorf("unverified: %v", r.Unverified)
	}
}

func TestTheUsersLockInDotfilesIsNoNestedProject(t *testing.T) {
	w := newWorld(t, put("opencode/opencode.json", `{"shell":"x"}`), link("~/.config/opencode", "../../work/project/opencode"),
		put("~/.claude/CLAUDE.md", ""))
	w.lock()
	w.options.Global = true
	w.lock()
	w.options.Global = false
	w.wantClean()
}

func TestAPackageInTheHomeFolderHasOneNameFromEveryCheckout(t *testing.T) {
	w := newWorld(t, put(plugin, `import "a"`, "../../node_modules/a/index.js", ""))
	w.home = filepath.Dir(filepath.Dir(w.root))
	w.lock()
	w.do(commit, git("clone", "-q", ".", "../../near"))
	w.root = filepath.Join(w.home, "near")
	if update := w.lock(); update.Written {
		t.Errorf("the lock became\n%s", w.read("opencode.lock.json"))
	}
}
