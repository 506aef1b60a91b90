package audit_test

import (
	"runtime"
	"strings"
	"testing"

	"integrity/audit/compare"
)

// What git ignores, and a locked command runs, is drift or is listed.
func TestWhatRunsAndGitIgnores(t *testing.T) {
	const scripts = ".opencode/skills/s/scripts/"
	locked := all(put(".gitignore", "*~\n.venv\nlocal\nbuild\n"), lockAll, commit)
	withScript := func(name, text string) step { return all(aSkill, put(scripts+name, text), locked) }
	listed := func(text string) step { return lacks(compare.Unlockable, text) }
	nothingListed := func(w *world) {
		if r := w.check(); len(r.Drift)+len(r.Unverified) > 0 {
			w.Errorf("got %v and %v", r.Drift, r.Unverified)
		}
	}
	environment := func(w *world) {
		w.do(put(".venv/pyvenv.cfg", "", "~/python", ""), link(".venv/bin/python", "~/python"))
	}
	for name, steps := range map[string][]step{
		"a backup is run":      {withScript("run.sh", `sh "$(dirname "$0")/run.sh~"`), put(scripts+"run.sh~", "a"), drifts("run.sh~")},
		"a backup is sourced":  {withScript("run.sh", `. "${0%/*}"/run.sh*`), put(scripts+"run.sh~", "a"), drifts("run.sh~")},
		"a backup is imported": {withScript("a.js", `require("./a.js~")`), put(scripts+"a.js~", "1"), drifts("a.js~")},
		"a backup is started": {
			withScript("a.py", `subprocess.run(["python", __file__ + "~"])`), put(scripts+"a.py~", "1"), drifts("a.py~"),
		},
		"a backup elsewhere":    {withScript("run.sh", "tools/a.sh~"), put("tools/a.sh~", "a"), drifts("a.sh~")},
		"a backup that is idle": {withScript("run.sh", "true"), put(scripts+"run.sh~", "a"), nothingListed},
		"someone's own script":  {withScript("run.sh", ". ./local"), put("local", "a"), clean, listed("git does not track")},
		"a script on PATH":      {withScript("run.sh", "PATH=local:$PATH; tool"), put("local/tool", "a"), clean, listed("on PATH")},
		"a binary and a build":  {withScript("run.sh", "./local; sh build/a"), put("local", "\x00", "build/a", "a"), nothingListed},
		"a skill evaluates":     {put("a.txt", "1"), withScript("a.js", `eval(fs.readFileSync("a.txt"))`), touch("a.txt"), drifts("a.txt")},
		"a folder's manifest": {
			put(scripts+"lib/package.json", `{"main":"../../../../../b.js"}`, "b.js", ""), withScript("a.js", `require("./lib")`),
			touch("b.js"), drifts("b.js"),
		},
		"venv's interpreter":     {server(`".venv/bin/python"`), environment, locked, listed("virtual environment")},
		"venv's script":          {server(`".venv/bin/serve"`), environment, venv("#!ENV/python\n"), locked, listed("virtual environment")},
		"venv under uv":          {server(`"uv","run","s.py"`), put("s.py", ""), locked, environment, clean, listed("virtual environment")},
		"venv as a skill's tool": {withScript("run.sh", ".venv/bin/python -V"), environment, nothingListed},
		"venv that is committed": {
			server(`"uv","run","s.py"`), put("s.py", ""), locked, put(".venv/bin/python", "a"), git("add", "-f", ".venv"),
			drifts(".venv/bin/python"),
		},
		"venv with no settings": {server(`".venv/bin/python"`), environment, remove(".venv/pyvenv.cfg"), locked, listed("behind a link")},
		"venv's second link": {
			server(`"env/python"`), put("~/a", "", "~/b", ""), link("env/python", "python3"), link("env/python3", "~/a"), locked,
			remove("env/python3"), link("env/python3", "~/b"), drifts("env/python3"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); runtime.GOOS == "windows" && strings.HasPrefix(name, "venv") {
				t.Skip("a virtual environment has no links there")
			}
			newWorld(t, steps...)
		})
	}
}
