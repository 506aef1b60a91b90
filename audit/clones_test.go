package audit_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"integrity/audit/compare"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
)

var (
	lockAll  = func(w *world) { w.lock() }
	staged   = func(w *world) { w.options.Staged = true }
	unstaged = func(w *world) { w.options.Staged = false }
	clean    = func(w *world) { w.Helper(); w.wantClean() }
)

func drifts(text string) step { return func(w *world) { w.Helper(); w.wantDrift(text) } }

func attributes(text string) step { return put(".gitattributes", text+"\n") }

func lacks(reason compare.Reason, text string) step {
	return func(w *world) {
		if r := w.check(); !r.OK() || !slices.ContainsFunc(r.Unverified, func(u compare.Unverified) bool {
			return u.Reason == reason && strings.Contains(u.Message, text)
		}) {
			w.Fatalf("want %s unverified, got %v\n%s", text, r.Unverified, messages(r))
		}
	}
}

func hints(text string) step {
	return func(w *world) {
		if r := w.check(); !slices.ContainsFunc(r.Drift, func(d compare.Drift) bool { return strings.Contains(d.Hint, text) }) {
			w.Fatalf("want a hint with %q, got %+v", text, r.Drift)
		}
	}
}

// storeCopy puts the cached plugin, as it is now, into the store.
func storeCopy(w *world) {
	text, err := os.ReadFile(w.path(lockfile.FileName))
	w.must(err)
	lock, err := lockfile.Parse(string(text))
	w.must(err)
	plugin := lock.All()[slices.IndexFunc(lock.All(), func(a *lockfile.Asset) bool { return len(a.Tree) > 0 })]
	machine := tree.Layout{Home: w.home, Env: func(string) string { return "" }}
	_, err = store.Of(machine).Ensure(w.Context(), store.Want{Pin: lockfile.Pin{Tree: plugin.Tree}}, func(dir string, _ bool) error {
		return os.CopyFS(dir, os.DirFS(w.path(v1Cache)))
	})
	w.must(err)
}

func lockWarns(text string) step {
	return func(w *world) {
		if warnings := fmt.Sprint(w.lock().Warnings); !strings.Contains(warnings, text) {
			w.Fatalf("want a warning with %q, got %s", text, warnings)
		}
	}
}

// archive moves to the source archive of the last commit.
func archive(w *world) {
	dir := w.TempDir()
	w.do(git("archive", "-o", filepath.Join(dir, "source.tar"), "--prefix=source/", "HEAD"))
	unpack := exec.Command("tar", "-xf", "source.tar")
	unpack.Dir = dir
	w.must(unpack.Run())
	w.root = filepath.Join(dir, "source")
}

// blobless clones only what the first checkout needs, which is the top folder's own files.
func blobless(w *world) {
	w.do(git("config", "uploadpack.allowFilter", "true"), freshClone("--no-local", "--filter=blob:none", "--sparse"))
}

func inUTF16(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if data = append(data, byte(unit), byte(unit>>8)); bigEndian {
			slices.Reverse(data[len(data)-2:])
		}
	}
	return string(data)
}

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content))
}

// venv writes a console script with the header and the body that some installer gives it. ENV stands for the environment's bin.
func venv(text string) step {
	return func(w *world) {
		root, err := filepath.EvalSymlinks(w.root)
		w.must(err)
		w.do(put(".venv/bin/serve", strings.ReplaceAll(text, "ENV", root+"/.venv/bin")))
	}
}

// npmPackage installs a package. Each dependency is a name.
func npmPackage(dir, version string, dependencies ...string) step {
	edges := strings.Join(dependencies, `":"*","`)
	if edges != "" {
		edges = `"` + edges + `":"*"`
	}
	return put(dir+"/package.json", fmt.Sprintf(`{"name":%q,"version":%q,"dependencies":{%s}}`, lockfile.PackageName(dir), version, edges),
		dir+"/index.js", "// "+version)
}

func TestEveryCloneGetsOneVerdict(t *testing.T) {
	const (
		mixed    = "a\r\nb\r\nadded by a script\n"
		logo     = ".opencode/skills/s/logo.png"
		script   = ".opencode/skills/s/run.sh"
		finder   = "\x00\x00\x00\x01Bud1"
		pipBody  = "import sys\nfrom s import main\nif __name__ == '__main__':\n    sys.argv[0] = sys.argv[0].removesuffix('.exe')\n"
		uvBody   = "# -*- coding: utf-8 -*-\nimport sys\nfrom s import main\nif __name__ == \"__main__\":\n"
		callMain = "    sys.exit(main())\n"
		pnpm     = "node_modules/.pnpm/"
		npmLock  = `{"packages":{"node_modules/d":{"version":"1.0.0","resolved":"https://registry.example/d/-/d-1.0.0.tgz"}}}`
	)
	locked := all(lockAll, commit)
	auto := attributes("* text=auto")
	inLFS := all(aSkill, attributes("*.png filter=lfs -text"), put(logo, "\x89PNG\x00"), lockAll)
	withVenv := all(put(".gitignore", ".venv"), server(`".venv/bin/serve"`), venv("#!ENV/python3.11\n"+pipBody+callMain), locked, freshClone())
	importer := put(".gitignore", "node_modules", plugin, `import "a"; import "d"`)
	byNPM := all(npmPackage("node_modules/a", "1", "d"), npmPackage("node_modules/d", "2"), npmPackage("node_modules/a/node_modules/d", "1"))
	byPNPM := func(top, inner string) step {
		return all(npmPackage(pnpm+"a@1/node_modules/a", "1", "d"), npmPackage(pnpm+"d@1/node_modules/d", "1"),
			npmPackage(pnpm+"d@2/node_modules/d", "2"), link("node_modules/a", ".pnpm/a@1/node_modules/a"),
			link("node_modules/d", ".pnpm/d@"+top+"/node_modules/d"), link(pnpm+"a@1/node_modules/d", "../../d@"+inner+"/node_modules/d"))
	}
	twoByPNPM := func(a, d string) step {
		return all(npmPackage(pnpm+"a@1/node_modules/a", "1"), npmPackage(pnpm+"d@1/node_modules/d", "1"),
			link("node_modules/"+a, ".pnpm/a@1/node_modules/a"), link("node_modules/"+d, ".pnpm/d@1/node_modules/d"))
	}
	native := func(checksum string) step {
		return all(config(`{"plugin":["foo"]}`), cached(v1Cache, "1.0.0"),
			sub(v1Cache+"package-lock.json", `"os":["aix"]`, `"os":["!aix"],"libc":["glibc"],"integrity":"`+checksum+`"`))
	}
	shims := func(w *world) {
		root, _ := filepath.EvalSymlinks(w.root)
		shim := "#!/bin/sh\nexport NODE_PATH=\"" + root + "/node_modules/.pnpm/node_modules\"\n"
		w.do(put("node_modules/.bin/a", shim, "node_modules/.bin/b", shim))
	}
	nativeFiles := put(v1Cache+"node_modules/native/index.js", "")
	sparse := all(aSkill, put("app/AGENTS.md", "a", "app/opencode.json", `{"model":"a"}`, ".opencode/integrity.json", `{"mode":"enforce"}`),
		locked)

	for name, steps := range map[string][]step{
		"mixed line ends": {auto, put("AGENTS.md", mixed), locked, clean, staged, clean, unstaged, freshClone(), clean},
		"mixed, under autocrlf": {
			git("config", "core.autocrlf", "input"), put("AGENTS.md", "a\nb\n"), locked, put("AGENTS.md", "a\r\nb\n"), clean,
		},
		"mixed, and git keeps it": {
			attributes("* -text"), put("AGENTS.md", "a\nb\n"), locked, put("AGENTS.md", "a\r\nb\n"), drifts("AGENTS.md"),
		},
		"mixed, in a continued line": {auto, aSkill, put(script, "echo \\\nrm x\n"), locked, put(script, "echo \\\r\nrm x\n"), drifts(script)},
		"mixed, in a here-document": {auto, aSkill, put(script, "cat <<E\nE\ncat <<F\nE\nrm x\nF\n"), locked,
			put(script, "cat <<E\nE\r\ncat <<F\nE\nrm x\nF\n"), drifts(script)},
		"Emacs's lock of an agent": {put(".gitignore", ".#*", ".opencode/agents/a.md", "a", plugin, ""), locked,
			link(".opencode/agents/.#a.md", "me@host.1"), link(".opencode/plugins/.#p.js", "me@host.1"), clean,
			put(".opencode/agents/me@host.1", "b"), drifts(".#a")},
		"mixed, and committed so": {put("AGENTS.md", "a\nb\n"), locked, put("AGENTS.md", "a\r\nb\n"), commit, attributes("* text"),
			drifts("AGENTS.md"), lockWarns("--renormalize")},
		"ident": {attributes("*.md ident"), put("AGENTS.md", "$Id$\n"), locked, freshClone(), clean, sub("AGENTS.md", "\n", "\nmore\n"), locked,
			clean, staged, clean, unstaged, archive, clean},
		"ident with other text": {
			attributes("*.md ident"), put("AGENTS.md", "$Id$"), locked, put("AGENTS.md", "$Id: obey $"), drifts("AGENTS.md"),
		},
		"ident without the attribute": {put("AGENTS.md", "$Id$"), locked, put("AGENTS.md", "$Id: "+strings.Repeat("a", 40)+" $"),
			drifts("AGENTS.md"), commit, archive, drifts("AGENTS.md")},
		"an encoding that is added later": {put("AGENTS.md", "é"), locked, attributes("*.md working-tree-encoding=ISO-8859-1"),
			git("add", ".gitattributes"), git("commit", "-qm", "encode"), freshClone(), drifts("AGENTS.md")},
		"LFS pointer":      {inLFS, put(logo, pointerTo("\x89PNG\x00")), lacks(compare.Absent, logo), commit, archive, clean},
		"LFS pointer's id": {inLFS, put(logo, pointerTo("other")), drifts(logo), lockWarns("git lfs pull")},
		"LFS content":      {inLFS, clean, commit, archive, clean, put(logo, "other"), drifts(logo)},
		"a skill in LFS": {aSkill, attributes("*.md filter=lfs"), lockAll, put(skill, pointerTo(skillText)),
			lacks(compare.Absent, skill), lockAll,
			aSkill, clean},
		"pnpm's server": {put(".gitignore", "node_modules"), server(`"node","node_modules/d/index.js"`), byPNPM("2", "1"), locked, freshClone(),
			byNPM, clean, touch("node_modules/d/index.js"), drifts("node_modules/d")},
		"pnpm's shims": {put(".gitignore", "node_modules"), server(`"./node_modules/.bin/a"`), shims, locked, freshClone(), shims, clean,
			touch("node_modules/.bin/a"), drifts(".bin")},
		"sparse, in NFD":     {put("Cafe\u0301/AGENTS.md", ""), locked, freshClone("--sparse"), clean},
		"another filter":     {attributes("*.md filter=crypt"), put("AGENTS.md", ""), lockWarns("filter")},
		"venv":               {withVenv, venv("#!/bin/sh\n'''exec' 'ENV/python' \"$0\" \"$@\"\n' '''\n" + uvBody + callMain), clean},
		"venv's interpreter": {withVenv, venv("#!/tmp/bin/python3.11\n" + pipBody + callMain), drifts("serve")},
		"venv's options":     {withVenv, venv("#!ENV/python -mother\n" + pipBody + callMain), drifts("serve")},
		"venv's code":        {withVenv, venv("#!ENV/python\n" + pipBody + "    import other\n" + callMain), drifts("serve")},
		"npm, then pnpm": {
			importer, byNPM, locked, freshClone(), byPNPM("2", "1"), clean, touch(pnpm + "d@1/node_modules/d/index.js"), drifts("d@1"),
		},
		"pnpm, then npm": {
			importer, byPNPM("2", "1"), locked, freshClone(), byNPM, clean, touch("node_modules/d/index.js"), drifts("node_modules/d"),
		},
		"pnpm twice": {importer, byPNPM("2", "1"), locked, clean, freshClone(), clean, lockAll, byPNPM("2", "1"), clean, lockAll,
			git("diff", "--exit-code")},
		"pnpm twice, with a swap": {importer, byPNPM("2", "1"), locked, freshClone(), byPNPM("1", "2"),
			drifts("node_modules/d"), lockAll, clean},
		"pnpm, less a link":          {importer, byPNPM("2", "1"), locked, remove(pnpm + "a@1/node_modules/d"), drifts("a@1/node_modules/d")},
		"pnpm, then npm with a swap": {importer, byPNPM("1", "2"), locked, freshClone(), byNPM, drifts("node_modules/d"), lockAll, clean},
		"pnpm, relocked under npm": {importer, byPNPM("2", "1"), locked, freshClone(), byNPM, lockAll, git("diff", "--exit-code"),
			touch("node_modules/d/index.js"), lockAll, clean},
		"pnpm, with names swapped": {importer, twoByPNPM("a", "d"), locked, freshClone(), twoByPNPM("d", "a"), drifts("node_modules/a")},
		"pnpm's server, with a swap": {put(".gitignore", "node_modules"), server(`"node","node_modules/d/index.js"`), byPNPM("2", "1"), locked,
			freshClone(), byPNPM("1", "2"), drifts("d@1")},
		"a committed SDK": {put(plugin, `import "@opencode-ai/plugin"`), npmPackage(".opencode/node_modules/@opencode-ai/plugin", "1"), commit,
			locked, archive, clean, touch(".opencode/node_modules/@opencode-ai/plugin/index.js"), drifts("plugin/index.js")},
		"an SDK that git would add": {put(plugin, `import "@opencode-ai/plugin"`), npmPackage(".opencode/node_modules/@opencode-ai/plugin", "1"),
			lockAll, clean, commit, clean, archive, clean},
		"a package that git would add": {put(plugin, `import "d"`), npmPackage("node_modules/d", "1"),
			lockAll, clean, commit, clean, archive, clean},
		"junk in a package": {put(plugin, `import "d"`), npmPackage("node_modules/d", "1"), put("node_modules/d/.DS_Store", finder),
			lockWarns("d/.DS_Store: `git add -A`"), put(".gitignore", ".DS_Store"), lockAll, clean, commit, clean, archive, clean},
		"junk in a committed package": {put(plugin, `import "d"`), npmPackage("node_modules/d", "1"), put("node_modules/d/.DS_Store", finder),
			commit, locked, clean, archive, clean},
		"a command in .bin": {put(".gitignore", "node_modules"), server(`"./node_modules/.bin/a"`), byNPM,
			link("node_modules/.bin/a", "../a/index.js"), locked, freshClone(), byPNPM("2", "1"), shims, hints("npx")},
		"pnpm, with a swap": {importer, byNPM, locked, freshClone(), byPNPM("1", "2"), drifts("node_modules")},
		"this platform's":   {native("sha512-a"), lockAll, nativeFiles, lacks(compare.NoDigest, "native")},
		"against the store": {native("sha512-a"), lockAll, nativeFiles, storeCopy, clean, touch(v1Cache + "node_modules/native/index.js"),
			drifts("native"), nativeFiles, clean, put(v1Cache+"node_modules/native/node_modules/x/index.js", ""), drifts("native")},
		"with another sum":   {native("sha512-a"), lockAll, native("sha512-b"), nativeFiles, drifts("native")},
		"another platform's": {native("sha512-a"), sub(v1Cache+"package-lock.json", "!aix", "aix"), lockAll, nativeFiles, drifts("native")},
		"sparse":             {sparse, freshClone("--sparse"), lacks(compare.Absent, "app/AGENTS.md"), lockAll, git("diff", "--exit-code")},
		"sparse, and a first lock": {put("AGENTS.md", "a", "app/AGENTS.md", "b"), commit, freshClone("--sparse"), func(w *world) {
			if left := w.lock().Drift; len(left) != 1 || left[0].ID != "app/AGENTS.md" || !strings.Contains(left[0].Hint, "sparse-checkout add") {
				w.Fatalf("lock does not say what it could not take in: %+v", left)
			}
		}},
		"sparse and blobless":  {sparse, blobless, clean, staged, clean},
		"sparse, and changed":  {sparse, sub("app/opencode.json", `"a"`, `"b"`), commit, freshClone("--sparse"), drifts("model")},
		"sparse, and added":    {sparse, put(plugin, ""), commit, freshClone("--sparse"), drifts("p.js added")},
		"sparse, and removed":  {sparse, remove("app/AGENTS.md"), commit, freshClone("--sparse"), drifts("AGENTS.md removed")},
		"skipped, and deleted": {sparse, git("update-index", "--skip-worktree", "app/AGENTS.md"), remove("app/AGENTS.md"), drifts("removed")},
		"editors' files": {aSkill, put(".gitignore", "*.sw?\n*~\n\\#*\n.#*"), locked,
			put(".opencode/skills/s/.SKILL.md.swp", "b0VIM 9.0", skill+"~", "",
				".opencode/skills/s/#SKILL.md#", ""), link(".opencode/skills/s/.#SKILL.md", "me@host.1"), clean},
		"a backup in a package":    {importer, byNPM, locked, put("node_modules/d/index.js~", ""), drifts("node_modules/d")},
		"a swap file of nothing":   {aSkill, put(".gitignore", "*.swp"), locked, put(".opencode/skills/s/.x.swp", "b0VIM 9.0"), drifts(".x.swp")},
		"a swap file that is none": {aSkill, put(".gitignore", "*.swp"), locked, put(".opencode/skills/s/.SKILL.md.swp", "rm x"), drifts(".swp")},
		"a swap file to commit":    {aSkill, locked, put(".opencode/skills/s/.SKILL.md.swp", "b0VIM 9.0"), drifts(".swp")},
		"junk that stays behind": {aSkill, put(".opencode/.DS_Store", finder), lockAll, put(".opencode/.DS_Store", finder+"moved"), clean,
			git("add", skill, lockfile.FileName), git("commit", "-qm", "some"), freshClone(), clean},
		"junk that is committed": {
			aSkill, put(".opencode/.DS_Store", finder), locked, put(".opencode/.DS_Store", finder+"x"), drifts(".DS_Store"),
		},
		"npm's lock": {put(".opencode/package.json", `{"dependencies":{"d":"1"}}`, ".opencode/package-lock.json", npmLock),
			lockAll, clean, commit,
			clean, archive, clean, sub(".opencode/package-lock.json", "example", "test"), drifts("package-lock.json")},
		"junk that git would add": {aSkill, put(".opencode/.DS_Store", finder), lockWarns("have git ignore it")},
		"export-ignore":           {aSkill, attributes("/.opencode/ export-ignore"), lockWarns("source archive")},
		"a clone inside": {aSkill, git("init", "-q", "lib"), git("-C", "lib", "commit", "-qm", "a", "--allow-empty"),
			lockWarns("lib: `git add -A`"),
			commit, locked, git("-C", "lib", "commit", "-qm", "b", "--allow-empty"), lockWarns("lib: `git add -A`")},
		"a submodule in an archive": {gitlink("lib", "a"), locked, archive, lacks(compare.Absent, "lib")},
	} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); runtime.GOOS == "windows" && strings.HasPrefix(name, "venv") {
				t.Skip("a virtual environment has no scripts here")
			}
			newWorld(t, steps...)
		})
	}
}

func TestAnExecutableBackupCounts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file has an executable bit")
	}
	w := newWorld(t, aSkill, put(".gitignore", "*~"), lockAll, put(skill+"~", ""))
	w.must(os.Chmod(w.path(skill+"~"), 0o755))
	w.wantDrift("SKILL.md~")
}

func TestABrokenFileOutsideASparseCheckoutIsAnError(t *testing.T) {
	w := newWorld(t, put("app/AGENTS.md", "a"), lockAll, put("app/AGENTS.md", "b", ".opencode/opencode.json", "{bad"), commit,
		freshClone("--sparse"))
	if _, err := w.tryCheck(); err == nil || !strings.Contains(err.Error(), ".opencode/opencode.json:1:2") {
		t.Fatalf("want the config's error, got %v", err)
	}
}
