package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"integrity/audit/tree"
	"integrity/lockfile"
)

// unlockedOnPurpose are the project's files that OpenCode or its servers open and that no lock holds, each with the reason.
var unlockedOnPurpose = map[string]string{
	".git/**": "git's own",
	"**/.opencode/{package.json,package-lock.json}": "V1 writes them; the user's own dependencies in them are locked",
	"tui.json":                "V1 moves the theme there, and it has nothing else",
	"src/pasted.js":           "the project's own source, which a template pastes",
	"{with-*/read.txt,*.fmt}": "what the model reads and writes with its tools",
}

// searchers read every file for a listing or a snapshot, and run none.
var searchers = []string{"git", "rg"}

// trace has strace record what OpenCode and all its descendants open and execute. Without strace it does nothing.
func (p *parity) trace() {
	if strace, err := exec.LookPath("strace"); err == nil {
		p.traceLog = filepath.Join(p.box.Root, "trace")
		p.box.Env["OPENCODE_DISABLE_FFF"] = "1" // OpenCode's own search index reads every file, as rg does in its place
		// With -D the traced program stays our own child, and gets our signals.
		p.tracer = []string{strace, "-D", "-f", "--seccomp-bpf", "-qq", "-z", "-y", "-A", "-o", p.traceLog,
			"-e", "signal=none", "-e", "trace=?open,openat,openat2,execve,clone,clone3,?fork,?vfork"}
	}
}

// traced returns the files that were opened for reading, by their real paths, or executed, each with the program that did it.
func traced(log string) map[string]string {
	call := regexp.MustCompile(`(?m)^(\d+) +(\w+)\((.*)\) += (\d+)(?:<(.*)>)?$`)
	calls := call.FindAllStringSubmatch(log, -1)
	parents, programs, files := map[string]string{}, map[string]string{}, map[string]string{}
	for _, c := range calls { // a child may get its word in before its parent
		if strings.HasPrefix(c[2], "clone") || strings.HasSuffix(c[2], "fork") {
			parents[c[4]] = c[1]
		}
	}
	for _, c := range calls {
		id, name, arguments, opened := c[1], c[2], c[3], c[5]
		if name == "execve" {
			quoted, _ := strconv.QuotedPrefix(arguments)
			opened, _ = strconv.Unquote(quoted)
			programs[id] = path.Base(opened)
		}
		for programs[id] == "" && parents[id] != "" {
			id = parents[id]
		}
		if opened != "" && !slices.Contains(searchers, programs[id]) && !strings.Contains(arguments, "O_WRONLY") {
			files[opened] = programs[id]
		}
	}
	return files
}

// accountedFor returns the real paths of the files and packages that the lock holds, whole or in part, or that a check lists as unverified.
func (p *parity) accountedFor(t *testing.T) (paths []string) {
	lock, err := lockfile.Parse(p.box.Read(lockfile.FileName))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, a := range lock.Assets {
		whole := lockfile.Diff(nil, a)
		for _, change := range slices.Concat(whole.Files, whole.Packages) {
			names = append(names, change.Path)
		}
		for _, field := range whole.Fields {
			names = append(names, field.Source)
		}
	}
	for _, unverified := range gjson.Get(p.box.MustIntegrity("check", "--json"), "unverified.#.message").Array() {
		names = append(names, strings.FieldsFunc(unverified.Str, func(r rune) bool { return r == ' ' || r == ':' || r == ',' })...)
	}
	for _, name := range names {
		real, err := filepath.EvalSymlinks(p.box.Path(strings.ReplaceAll(name, "{env:PLUGINS}", p.box.Env["PLUGINS"])))
		if info, _ := os.Stat(real); err == nil && (!info.IsDir() || strings.Contains(name, "node_modules/") ||
			path.Base(name) == "__pycache__") {
			paths = append(paths, real)
		}
	}
	return paths
}

// judgeTrace holds what was really opened against the lock. Unlike the tokens, it needs nobody to have thought of the file.
func (p *parity) judgeTrace(t *testing.T) {
	if p.traceLog == "" && os.Getenv("CI") == "true" {
		t.Fatal("strace is not on PATH")
	} else if p.traceLog == "" {
		t.Skip("strace is not on PATH")
	}
	files, accounted := traced(p.box.Read(p.traceLog)), p.accountedFor(t)
	// An empty trace would pass. These are opened by a server's child, by V1's terminal and by a template's shell.
	for _, name := range []string{"servers/imported.cjs", "local/tui.js", "scripts/state.sh"} {
		if files[p.box.Path(name)] == "" {
			t.Errorf("the trace lacks %s", name)
		}
	}
	judged, needed := 0, map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if !filepath.IsAbs(file) { // executed from a folder that the trace does not give
			if !slices.ContainsFunc(accounted, func(held string) bool { return strings.HasSuffix(held, "/"+strings.TrimLeft(file, "./")) }) {
				t.Errorf("%s is executed, and is neither locked nor unverified", file)
			}
			continue
		}
		name, inProject := tree.Relative(filepath.Clean(file), p.box.Project)
		if info, err := os.Stat(file); !inProject || err == nil && info.IsDir() {
			continue
		}
		judged++
		excused := slices.ContainsFunc(accounted, func(held string) bool { return tree.Within(p.box.Path(name), held) })
		for pattern := range unlockedOnPurpose {
			if !excused && doublestar.MatchUnvalidated(pattern, name) {
				excused, needed[pattern] = true, true
			}
		}
		if !excused {
			t.Errorf("%s opens %s, which is neither locked nor unverified", files[file], name)
		}
	}
	t.Logf("%d files of the project were opened or executed; the list excused %q", judged, slices.Sorted(maps.Keys(needed)))
}
