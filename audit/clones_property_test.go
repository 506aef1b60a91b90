package audit_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"integrity/lockfile"
)

// converted adds to a skill a file that git converts, and returns its line of .gitattributes.
func (g *generated) converted() string {
	const text = "$Id$\nfirst é\nsecond\n"
	kind := rapid.SampledFrom([]struct{ extension, attributes, content string }{
		{"mixed", "text=auto", "a\r\nb\nc\r\n"},
		{"crlf", "text eol=crlf", "a\r\nb\n"},
		{"kept", "-text", "a\r\nb\n"},
		{"ident", "ident", text},
		{"stale", "ident text", "$Id: " + strings.Repeat("1", 40) + " $\r\nmore\n"},
		{"latin", "working-tree-encoding=ISO-8859-1", "caf\xe9\n"},
		{"wide", "working-tree-encoding=UTF-16 text", inUTF16("\ufeff"+text, true)},
		{"little", "working-tree-encoding=UTF-16LE eol=crlf ident", inUTF16(text, false)},
		{"big", "filter=lfs -text", "\x89PNG\x00"},
	}).Draw(g.T, "conversion")
	g.files[skill], g.files[path.Join(path.Dir(skill), g.name()+"."+kind.extension)] = skillText, kind.content
	return "*." + kind.extension + " " + kind.attributes + "\n"
}

// junk is what tools leave in a project, and `git add -A` commits.
var junk = map[string]string{
	".opencode/.DS_Store":                                  "\x00\x00\x00\x01Bud1",
	".opencode/skills/s/Thumbs.db":                         "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
	".opencode/skills/s/__pycache__/m.cpython-311.pyc":     "\xa7\r\r\n\x00\x00\x00\x00timesize",
	".opencode/skills/s/node_modules/.package-lock.json":   "{}",
	".opencode/skills/s/node_modules/.bin/tool":            "",
	".opencode/skills/s/node_modules/dependency/index.txt": "a\r\nb\n",
	".opencode/package-lock.json":                          `{"packages":{"node_modules/d":{"resolved":"https://other.example/d.tgz"}}}`,
}

// TestLockAddCommitPassesInEveryClone also wants each of those clones to notice a change.
func TestLockAddCommitPassesInEveryClone(t *testing.T) {
	t.Parallel()
	ways := map[string]step{
		"the author's": all(), "staged": staged, "plain": freshClone(), "archive": archive,
		"autocrlf":        freshClone("-c", "core.autocrlf=true", "-c", "core.symlinks=false"),
		"autocrlf staged": all(freshClone("-c", "core.autocrlf=true"), staged),
		"sparse":          all(freshClone("--sparse"), git("sparse-checkout", "set", ".opencode", "srv")),
		"by pattern":      all(freshClone(), git("sparse-checkout", "set", "--no-cone", "/*", "!lib", "!SKILL.md", "!apps", "!prompts")),
		"blobless":        blobless,
		"blobless staged": all(blobless, git("sparse-checkout", "set", "apps"), staged),
	}
	rapid.Check(t, func(rt *rapid.T) {
		g := &generated{T: rt, files: map[string]string{"AGENTS.md": "Be brief.\n"}, configs: map[string]map[string]any{}}
		for range rapid.IntRange(1, 4).Draw(rt, "assets") {
			g.asset()
		}
		lines := rapid.SampledFrom([]string{"", "* text=auto\n", "* text=auto eol=crlf\n"}).Draw(rt, "attributes")
		for range rapid.IntRange(0, 3).Draw(rt, "converted files") {
			lines += g.converted()
		}
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(junk))), 0, 2).Draw(rt, "junk") {
			g.files[name], g.files[skill], g.files[".opencode/skills/s/m.py"] = junk[name], skillText, ""
		}
		way := rapid.SampledFrom(slices.Sorted(maps.Keys(ways))).Draw(rt, "clone")
		w := g.world(t)
		w.do(attributes(lines), lockAll, commit, ways[way])
		if r := w.check(); !r.OK() {
			rt.Fatalf("false alarm:\n%s\n%s", messages(r), w.read(lockfile.FileName))
		}
		if w.do(put("AGENTS.md", "Be long.\n")); w.options.Staged {
			w.do(git("add", "AGENTS.md"))
		}
		if w.check().OK() {
			rt.Fatal("missed a change")
		}
	})
}
