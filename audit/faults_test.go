package audit_test

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

const reference = ".opencode/skills/s/more/notes.md"

// faulty is a disk on which one name cannot be listed or read to its end.
type faulty struct {
	tree.Source
	name string
	err  error
}

func (f faulty) List(dir string) ([]tree.Entry, error) {
	if strings.HasSuffix(dir, f.name) {
		return nil, f.err
	}
	return f.Source.List(dir)
}

func (f faulty) Open(path string) (io.ReadCloser, error) {
	file, err := f.Source.Open(path)
	if err != nil || !strings.HasSuffix(path, f.name) {
		return file, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(file, iotest.ErrReader(f.err)), file}, nil
}

// wantRefusal wants a lock to fail with a text, and to leave the file as it was.
func (w *world) wantRefusal(p *project.Project, text string) {
	w.Helper()
	was := w.read(lockfile.FileName)
	if _, err := audit.Lock(p, audit.LockOptions{Options: audit.Options{Hashing: w.hashing}, AcceptFindings: true}); err == nil ||
		!strings.Contains(err.Error(), text) {
		w.Errorf("want an error with %q, got %v", text, err)
	}
	if w.read(lockfile.FileName) != was {
		w.Error("the lock changed")
	}
}

func TestWhatCannotBeReadIsNeverClean(t *testing.T) {
	w := newWorld(t, aSkill, config(`{"share":"disabled"}`),
		put(reference, "Notes.\n", plugin, `import "../../lib.js"`, "lib.js", "export {}"))
	w.lock()
	for _, name := range []string{"opencode.json", "skills", "SKILL.md", "more", "notes.md", "plugins", "p.js", "lib.js"} {
		for _, fault := range []error{syscall.EIO, os.ErrNotExist, io.ErrUnexpectedEOF} {
			open := func() *project.Project {
				p, err := w.open()
				w.must(err)
				t.Cleanup(p.Close)
				p.Tree = tree.New(p.Tree.Layout, faulty{tree.NewDisk(p.Tree.Repo), name, fault})
				return p
			}
			want := name + ": " + fault.Error()
			if _, err := audit.Check(open(), audit.Options{}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("want an error with %q, got %v", want, err)
			}
			w.wantRefusal(open(), want)
		}
	}
}

func TestAFileThatChangesDuringALockIsNotApproved(t *testing.T) {
	nothing := all()
	for name, c := range map[string]struct {
		beforeHash, afterHash step
		want                  string
	}{
		"file vanishes":         {remove(reference), nothing, "cannot read " + reference},
		"folder vanishes":       {remove(".opencode/skills/s/more"), nothing, "cannot read " + reference},
		"becomes a folder":      {all(remove(reference), put(reference+"/x", "")), nothing, "cannot read " + reference},
		"vanishes once hashed":  {nothing, remove(reference), "cannot read " + reference},
		"is edited once hashed": {nothing, touch(reference), reference + " changed while it was read"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, aSkill)
			w.lock()
			w.do(put(reference, "Notes.\n"))
			w.hashing.Remember = func(real string, read func() (hash.Digest, error)) (hash.Digest, error) {
				if strings.HasSuffix(real, "notes.md") {
					w.do(c.beforeHash)
					defer w.do(c.afterHash)
				}
				return read()
			}
			p, err := w.open()
			w.must(err)
			defer p.Close()
			w.wantRefusal(p, c.want)
		})
	}
}

func TestAnInterruptedWriteLeavesTheLockWhole(t *testing.T) {
	w := newWorld(t, aSkill)
	w.lock()
	leftover := lockfile.Temporary(lockfile.FileName)
	for _, change := range []step{all(), touch(skill)} {
		w.do(put(leftover, `{"assets": {`))
		w.wantClean()
		w.do(change)
		w.lock()
		if tree.Exists(w.path(leftover)) {
			t.Error("a killed run's temporary file is still there")
		}
	}

	w.do(put(leftover+"/in-the-way", ""), touch(skill))
	p, err := w.open()
	w.must(err)
	defer p.Close()
	w.wantRefusal(p, "cannot write "+lockfile.FileName)
}

func TestFilesAsEditorsSaveThemGiveTheSameLock(t *testing.T) {
	files := []string{
		".opencode/.npmrc", "registry=https://example.com/\n; коммент\n",
		"tsconfig.json", "{\n\"compilerOptions\": {\"paths\": {\"@б/*\": [\"./библ 名/*\"]}},\n}\n",
		".opencode/package.json", "{\n\"imports\": {\"#é\": \"./é x.js\"}\n}\n",
	}
	w := newWorld(t, put(files...), put(plugin, `import "@б/ф"; import "#é"`, "библ 名/ф.ts", "", ".opencode/é x.js", ""))
	w.lock()
	clean := w.read(lockfile.FileName)
	if !strings.Contains(clean, "библ 名/ф.ts") || !strings.Contains(clean, "é x.js") {
		t.Fatalf("an import is not locked:\n%s", clean)
	}
	conflicted := strings.Replace(clean, "{\n", "{\n<<<<<<< HEAD\n=======\n>>>>>>> ветка\n", 1)
	files = append(files, lockfile.FileName, conflicted)
	for i := 0; i < len(files); i += 2 {
		w.do(put(files[i], "\ufeff"+strings.ReplaceAll(files[i+1], "\n", "\r\n")))
	}
	if update := w.lock(); !update.Merged || w.read(lockfile.FileName) != clean {
		t.Errorf("merged: %v, and the lock is:\n%s", update.Merged, w.read(lockfile.FileName))
	}
}
