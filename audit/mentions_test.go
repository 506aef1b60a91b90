package audit_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"integrity/audit/tree"
	"integrity/lockfile"
)

func TestWhatTextPullsIn(t *testing.T) {
	const commandFile, claudeSkill = ".opencode/commands/c.md", ".claude/skills/s/SKILL.md"
	template := func(text string) step { return put(commandFile, text) }
	for name, c := range map[string]struct {
		setup step
		// want are the files of the command or the skill, beside its own. Every case has the same bystanders.
		want string
	}{
		"a script": {
			all(template("State: !`sh scripts/a.sh $ARGUMENTS | head`"), put("scripts/a.sh", "node scripts/b.js src/app.js", "scripts/b.js", "")),
			"scripts/a.sh scripts/b.js",
		},
		"inline": {
			all(config(`{"command":{"c":{"template":"@docs/a.md !`+"`./run.sh`"+`"}}}`), put("run.sh", "", "docs/a.md", "")), "docs/a.md run.sh",
		},
		"behind a file": {
			all(config(`{"commands":{"c":{"template":"{file:t.txt}"}}}`), put("t.txt", "!`python3 a.py` @b.txt", "a.py", "", "b.txt", "")),
			"a.py b.txt t.txt",
		},
		"from a nested folder": {
			put("app/.opencode/command/c.md", "!`sh a.sh` @top.md", "app/a.sh", "", "a.sh", "", "top.md", ""), "app/a.sh top.md",
		},
		"the project's tools and data": {
			all(template("!`git diff` !`npx vitest run` !`npm test` !`cat data.json src/app.js` !`pytest tests/`"),
				put("package.json", `{"scripts":{"test":"vitest"},"devDependencies":{"vitest":"1"}}`)), "",
		},
		"prose and an agent's files": {
			all(template("\ufeffRead @docs/é.md,\r\n@.claude/rules.json and @.opencode/flow/a.yaml. Not @src/app.js, @data.json, "+
				"@requirements.txt, @docs"),
				put("docs/é.md", "", ".claude/rules.json", "", ".opencode/flow/a.yaml", "", "requirements.txt", "")),
			".claude/rules.json .opencode/flow/a.yaml docs/é.md",
		},
		"prose that looks like a command": {template("Use `save!` when it's new, or `save`. Mail me@README.md"), ""},
		"a skill as a command":            {put(skill, "!`sh a.sh` @docs/a.md", "a.sh", "", "docs/a.md", ""), "a.sh docs/a.md"},
		"a skill's links": {
			put(claudeSkill, "[a](../_shared/a.md), [more](more.md), `.claude/bin/run.sh`, [source](../../../src/app.js), "+
				"[docs](../../../README.md)",
				".claude/skills/s/more.md", "../../data/c.json", ".claude/skills/_shared/a.md", "[b](../../b.md) [a](../_shared/a.md)",
				".claude/b.md", "", ".claude/data/c.json", "", ".claude/bin/run.sh", "sh tool.sh", "tool.sh", ""),
			".claude/b.md .claude/bin/run.sh .claude/data/c.json .claude/skills/_shared/a.md tool.sh",
		},
		"a skill's link to a folder": {
			put(claudeSkill, "[all](../../common/), [up](../), [top](../../), [source](../../../src/)",
				".claude/common/a.md", "", ".claude/common/deep/b.json", "", ".claude/skills/notes.md", "", ".claude/other.md", ""),
			".claude/common/a.md .claude/common/deep/b.json",
		},
		"links to what is held, local or OpenCode's own": {
			put(skill, "[t](../t/SKILL.md) [c](../../opencode.json) [p](../../plans/1.md) [l](../../../.claude/local.md) .claude/settings.json",
				".opencode/skills/t/SKILL.md", "", ".opencode/opencode.json", "{}", ".opencode/plans/1.md", "", ".gitignore", "local.md",
				".claude/local.md", "", ".claude/settings.json", "{}"), "",
		},
		"a skill's imports": {
			all(aSkill, put(".opencode/skills/s/a.js", `require("../../../lib/u.js"); require("left-pad"); require("fs").readFileSync("data.json")`,
				".opencode/skills/s/bin/run", "#!/bin/sh\n. \"$(dirname \"$0\")/../../../../lib/env.sh\"", "lib/u.js", "", "lib/env.sh", "")),
			"lib/env.sh lib/u.js",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, put("src/app.js", "", "data.json", "", "README.md", ""), c.setup, git("add", "-A"))
			w.lock()
			r := w.check()
			a := r.Assets.Find(lockfile.Key{Kind: lockfile.Command, ID: "c"})
			if a == nil {
				a = r.Assets.Find(lockfile.Key{Kind: lockfile.Skill, ID: "s"})
			}
			var got []string
			for _, file := range a.Files {
				if !slices.ContainsFunc(a.Sources, func(source string) bool { return lockfile.Within(file.Path, source) }) {
					got = append(got, file.Path)
				}
			}
			if strings.Join(got, " ") != c.want || len(r.Unverified) > 0 {
				t.Fatalf("got %q, want %q; unverified: %v", got, c.want, r.Unverified)
			}
			w.do(commit, freshClone())
			w.wantClean()
			for _, name := range got {
				w.do(put(name, w.read(name)+"\n"))
				w.wantDrift(name)
				w.lock()
			}
		})
	}
}

func TestATemplateMayNameItsScriptByAnAbsolutePath(t *testing.T) {
	w := newWorld(t, put("state.sh", ""))
	w.do(put(".opencode/commands/c.md", "!`sh '"+filepath.ToSlash(tree.Resolved(w.path("state.sh")))+"'`"))
	w.lock()
	w.do(touch("state.sh"))
	w.wantDrift("state.sh")
}

func TestATemplateThatCannotBeFollowedIsListedWithItsLine(t *testing.T) {
	w := newWorld(t, put(".opencode/commands/c.md", "One.\n\n!`sh \"$SCRIPT\"`\n"))
	r := w.check()
	unknowns := r.Assets[0].Reach.Unknowns
	if len(r.Unverified) != 1 || len(unknowns) != 1 || unknowns[0].File.Name != ".opencode/commands/c.md" || unknowns[0].Line != 3 {
		t.Errorf("unverified: %v, at %v", r.Unverified, unknowns)
	}
}
