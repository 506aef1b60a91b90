package e2e

import (
	"cmp"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"integrity/audit/mcp/mcptest"
	"integrity/e2e/harness"
)

// TestParity lets real OpenCode judge what must be locked. The fixture is sown with tokens, and a
// token counts as loaded when OpenCode's API, its requests or the code that it ran give it back.
func TestParity(t *testing.T) {
	p := newParity(t)
	box := p.box

	// V2 fills its package cache from another project, so that this one is locked before any
	// OpenCode has written to it, and V1's cache appears only afterwards.
	p.trace()
	v2 := box.Serve(harness.V2, p.tracer...)
	warming := box.NewProject(t)
	warming.Write(harness.Files{"opencode.json": harness.Object{"plugins": []string{
		"floating", "@scope/pinned@1.0.0", "alias@npm:aliased@1.0.0", "ranged@^1.0.0", box.Registry.URL + "/tarball.tgz",
		"from-git@git+file://" + box.Path("~/repository"),
	}}})
	v2.Open(warming).Loaded()
	box.MustIntegrity("lock", "--accept-findings")
	box.MustIntegrity("lock", "--accept-findings", "--global")
	lock := box.Read("opencode.lock.json")

	p.interrogate(v2)
	p.openTerminal(harness.V2, ".opencode/plugins/folder/tui.js", "~/tui-v2/tui.js")
	box.Env["XDG_DATA_HOME"] += "-v1" // V1 cannot open V2's database
	p.interrogate(box.Serve(harness.V1, p.tracer...))
	p.openTerminal(harness.V1, "local/tui.js", "local/dot-tui.js", "~/tui-v1.js")
	p.witness(append(box.Model.Requests(), box.Read(box.Env["MARKS"]))...)

	t.Run("the fixture is loaded as it claims", func(t *testing.T) {
		for token, file := range p.tokens {
			if loaded := strings.Contains(p.seen.String(), token); loaded != isMark(token) {
				t.Errorf("%s in %s: loaded = %t", token, file, loaded)
			}
		}
	})
	t.Run("running OpenCode is not drift", func(t *testing.T) {
		for _, args := range [][]string{{"check"}, {"check", "--global"}, {"lock"}} {
			if out := box.Integrity(args...); out.Code != 0 {
				t.Errorf("%v: exit %d\n%s%s", args, out.Code, out.Stdout, out.Stderr)
			}
		}
		if box.Read("opencode.lock.json") != lock {
			t.Error("locking again changed the lock")
		}
	})
	t.Run("all that OpenCode lists is locked", func(t *testing.T) {
		assets := gjson.Get(box.MustIntegrity("audit", "--json"), "assets").Map()
		for _, item := range slices.Sorted(maps.Keys(p.listed)) {
			class, name, _ := strings.Cut(item, ":")
			if !assets[class].Map()[p.lockedID(class, name)].Exists() {
				t.Errorf("%s lists %s, which is not locked", p.listed[item], item)
			}
		}
	})
	t.Run("all that is opened or executed is accounted for", p.judgeTrace)
	t.Run("a change is drift exactly if it is loaded", func(t *testing.T) {
		for _, token := range slices.Sorted(maps.Keys(p.tokens)) {
			p.change(t, token)
		}
	})
}

// V1 installs the dependencies of .opencode/package.json, and adds one of its own to that file.
func TestParityOfDependenciesThatV1Installs(t *testing.T) {
	box := harness.New(t)
	box.Registry.Publish(harness.Object{"name": "wanted", "version": "1.0.0"}, harness.Files{"index.js": "exports.id = 'from-dependency'"})
	box.Write(harness.Files{
		".opencode/package.json": harness.Object{"dependencies": harness.Object{"wanted": "1.0.0"}},
		".opencode/tools/use.js": `import { id } from "wanted"; export default { description: id, args: {}, execute: async () => "" }`,
	})
	if !box.Serve(harness.V1).Session().Turn().Sent("from-dependency") {
		t.Fatal("V1 did not load the dependency")
	}
	box.MustIntegrity("lock")
	box.Write(harness.Files{".opencode/node_modules/wanted/index.js": "exports.id = 'changed'"})
	if out := box.Integrity("check"); out.Code != 1 {
		t.Errorf("a changed dependency: exit %d\n%s", out.Code, out.Stdout)
	}

	// A teammate's clone, before and after V1 has run there.
	box.Write(harness.Files{".opencode/package.json": harness.Object{"dependencies": harness.Object{"wanted": "1.0.0"}}})
	box.MustRun("rm", "-r", ".opencode/node_modules", ".opencode/package-lock.json", ".opencode/.gitignore")
	box.MustIntegrity("check")
	box.Serve(harness.V1).Session().Turn()
	box.MustIntegrity("check", "--strict")
}

// At the first prompt, the V2 loader inside V1 installs and runs a second copy of a plugin that has no version in its spec.
func TestParityOfV1sSecondCopy(t *testing.T) {
	box := harness.New(t)
	box.Env["MARKS"] = box.Path("~/marks")
	box.Registry.Publish(harness.Object{"name": "twice", "version": "1.0.0", "type": "module", "main": "index.js"},
		harness.Files{"index.js": expandMacros("twice", "%plugin\nrequire('node:fs').appendFileSync(process.env.MARKS, import.meta.url)")})
	box.Write(harness.Files{"opencode.json": harness.Object{"plugin": []string{"twice"}}})
	const second = "/.cache/opencode/packages/twice/node_modules/twice/index.js"
	box.Serve(harness.V1).Session().Turn()
	harness.Until(t, "the second copy has run", func() bool { return strings.Contains(box.Read("~/marks"), second) })
	box.MustIntegrity("lock", "--accept-findings")
	box.Write(harness.Files{"~" + second: "changed"})
	if out := box.Integrity("check"); out.Code != 1 {
		t.Errorf("exit %d\n%s", out.Code, out.Stdout)
	}
}

type parity struct {
	box    *harness.Sandbox
	tokens map[string]string          // the fixture file of each token
	listed map[string]harness.Version // "class:name" of what the APIs list

	// tracer is the command line that goes before OpenCode's and writes traceLog. Both are empty without strace.
	tracer   []string
	traceLog string

	mu   sync.Mutex
	seen strings.Builder
}

func isMark(token string) bool { return strings.HasPrefix(token, "MARK_") }

func (p *parity) witness(texts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seen.WriteString(strings.Join(texts, "\n"))
}

func newParity(t *testing.T) *parity {
	box := harness.New(t)
	box.Env["MARKS"], box.Env["OPENCODE_CONFIG"] = filepath.Join(box.Root, "marks"), box.Path("~/by-variable.json")
	box.Env["PLUGINS"] = box.Path("local")
	p := &parity{box: box, tokens: map[string]string{}, listed: map[string]harness.Version{}}
	handler := mcptest.Handler(box.Path("server.json"))
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.witness(r.URL.RawQuery, r.Header.Get("X-Say"))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(remote.Close)

	archive, err := txtar.ParseFile("testdata/parity.txtar")
	if err != nil {
		t.Fatal(err)
	}
	places := strings.NewReplacer("%project", box.Project, "%remote", remote.URL, "%registry", box.Registry.URL, "%home", box.Home)
	tokens := regexp.MustCompile(`(MARK|DECOY|LOOSE)_\w+_`)
	files, packages := harness.Files{}, map[string]harness.Files{}
	for _, file := range archive.Files {
		text := places.Replace(expandMacros(file.Name, string(file.Data)))
		for _, token := range tokens.FindAllString(text, -1) {
			p.tokens[token] = file.Name
		}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			files[file.Name] = harness.Link(strings.TrimSpace(target))
		} else if folder, ok := strings.CutPrefix(path.Dir(file.Name), "npm/"); ok {
			if packages[folder] == nil {
				packages[folder] = harness.Files{}
			}
			packages[folder][path.Base(file.Name)] = text
		} else {
			files[file.Name] = text
		}
	}
	box.Write(files)
	for _, files := range packages {
		if manifest, ok := files["package.json"].(string); ok {
			delete(files, "package.json")
			box.Registry.Publish(gjson.Parse(manifest).Value().(harness.Object), files)
		}
	}
	box.Write(harness.Files{"~/package/index.js": packages["tarball"]["index.js"], "~/repository/index.js": packages["from-git"]["index.js"]})
	box.Registry.Host("/tarball.tgz", box.MustRun("tar", "-czf", "-", "-C", box.Home, "package"))
	for _, repository := range []string{box.Project, box.Path("~/repository")} {
		box.MustRun("sh", "-c", `cd "$0" && git init -q && git add -A && git commit -qm fixture`, repository)
	}
	return p
}

// expandMacros spells out the fixture's shorthand for the file of that name.
func expandMacros(name, text string) string {
	const report = `require("node:fs").appendFileSync(process.env.MARKS, `
	suffix := regexp.MustCompile(`\W`).ReplaceAllString(name, "_") + "_end_"
	for _, macro := range [][2]string{
		{"%skill", "---\nname: " + path.Base(path.Dir(name)) + "\ndescription: A skill\n---\n%mark"},
		{"%tui", "%run\nexport default { id: '" + suffix + "-tui', async tui() {}, setup() {} }"},
		{"%plugin", "%run\nconst say = (options) => { " + report + "options?.say ?? '') }\n" +
			"export default { id: '" + suffix + "', async server(_, options) { say(options); return {} }, setup(ctx) { say(ctx.options) } }"},
		{"%run", report + `"%mark")`},
		{"%mark", "MARK_" + suffix},
		{"%loose", "LOOSE_" + suffix},
		{"%decoy", "DECOY_" + suffix},
	} {
		text = strings.ReplaceAll(text, macro[0], macro[1])
	}
	return text
}

// interrogate opens the project's root and its nested package, and makes OpenCode use what it loads lazily.
func (p *parity) interrogate(server *harness.Server) {
	box, version := p.box, server.Version
	empty := loadedWithSources(server.Open(box.NewProject(box.T)))
	nested := *box
	nested.Project = box.Path("packages/app")
	for _, folder := range []*harness.Server{server, server.Open(&nested)} {
		p.list(folder, empty)
		folder.Session().Turn()
	}

	argument := map[harness.Version]string{harness.V1: "filePath", harness.V2: "path"}[version]
	calls := []harness.Call{version.WriteFile(box.Path(string(version)+".fmt"), "text")}
	for _, folder := range []string{"with-agents", "with-claude", "with-context"} {
		calls = append(calls, harness.Call{Tool: "read", Args: harness.Object{argument: box.Path(folder + "/read.txt")}})
	}
	server.Session().Turn(calls...)
	// V2's API does not show templates. The provider is no real one: that it is imported is enough.
	for _, name := range server.Loaded().Commands {
		if version == harness.V2 && !slices.Contains([]string{"init", "review"}, name) || strings.HasPrefix(name, "use-") {
			server.Session().Command(name, "")
		}
	}
	server.Open(&nested).Session().Command("app-inline", "")
	server.Stop()
}

// openTerminal runs the TUI, which alone loads TUI plugins, until those in the given files have run.
func (p *parity) openTerminal(version harness.Version, plugins ...string) {
	box := p.box
	// util-linux's script lends it a terminal, for as long as the keyboard stays open.
	terminal := box.Command("script", "-qc", `stty cols 120 rows 40; set -f; exec $WRAPPER "$TUI"`, os.DevNull)
	terminal.Env = append(terminal.Env, "TERM=xterm-256color", "TUI="+version.Binary(), "WRAPPER="+strings.Join(p.tracer, " "))
	_, err := terminal.StdinPipe()
	if err = cmp.Or(err, terminal.Start()); err != nil {
		box.T.Fatal(err)
	}
	defer func() { _ = terminal.Wait() }() // it ends by our signal
	for _, file := range plugins {
		harness.Until(box.T, file+" has run", func() bool {
			return strings.Contains(box.Read(box.Env["MARKS"]), expandMacros(file, "%mark"))
		})
	}
	for pid := range box.Processes() {
		box.Signal(pid, os.Kill)
	}
}

// list records what the API lists for a folder, less what it lists for an empty project too.
func (p *parity) list(server *harness.Server, empty harness.Loaded) {
	loaded, prefix := loadedWithSources(server), map[harness.Version]string{harness.V1: "/", harness.V2: "/api/"}[server.Version]
	for _, route := range []string{"skill", "agent", "command"} {
		p.witness(server.Get(prefix + route).Raw)
	}
	for class, names := range map[string][2][]string{
		"plugins": {loaded.Plugins, empty.Plugins}, "mcp": {slices.Collect(maps.Keys(loaded.MCP))}, "tools": {loaded.Tools, empty.Tools},
		"skills": {loaded.Skills, empty.Skills}, "agents": {loaded.Agents, empty.Agents},
		// V1 lists each skill as a command too.
		"commands": {loaded.Commands, slices.Concat(empty.Commands, loaded.Skills)},
	} {
		for _, name := range names[0] {
			if !slices.Contains(names[1], name) {
				p.listed[class+":"+name] = server.Version
			}
		}
	}
}

// loadedWithSources names V2's plugins by path or spec, as V1 does, and not by the ids that they give themselves.
func loadedWithSources(server *harness.Server) harness.Loaded {
	loaded := server.Loaded()
	if server.Version == harness.V2 {
		loaded.Plugins = nil
		for _, source := range server.Get("/api/plugin").Get(`#(state.status=="active")#.source`).Array() {
			loaded.Plugins = append(loaded.Plugins, source.Get("path").String()+source.Get("target").String())
		}
	}
	return loaded
}

// lockedID is the id in the lock of what OpenCode lists under that name.
func (p *parity) lockedID(class, name string) string {
	// The lock goes by the file where V1 goes by what is in it.
	byFile := map[string]string{"frontmatter-name": "folder-name", "renamed": "file-name", "singular_named": "singular"}
	if id, ok := byFile[name]; ok {
		return id
	}
	if class != "plugins" {
		return name
	}
	file := strings.TrimSuffix(strings.TrimPrefix(name, "file://"), "/index.js") // V1 lists a folder's entry
	if rest, ok := strings.CutPrefix(file, p.box.Project); ok {
		// A path that the config gives as absolute, or by a variable, is locked as it is written.
		asWritten := map[string]string{"/local/absolute": file, "/local/url": file, "/local/by-variable": "{env:PLUGINS}/by-variable"}
		return cmp.Or(asWritten[rest], "."+rest)
	}
	id, _, _ := strings.Cut(name[1:], "@")
	return name[:1] + id
}

// change alters one token in each of its copies in turn, and expects drift unless it is a decoy.
func (p *parity) change(t *testing.T, token string) {
	name, args := p.tokens[token], []string{"check", "--ignore", "other:*"} // a decoy for OpenCode may be another agent's file
	copies := []string{p.box.Path(name)}
	switch {
	case strings.HasPrefix(name, "~/named-"):
	case strings.HasPrefix(name, "~/"), strings.HasPrefix(name, "../"):
		args = append(args, "--global")
	case strings.HasPrefix(name, "npm/"):
		copies = nil
		err := filepath.WalkDir(p.box.Path("~/.cache/opencode"), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == path.Base(name) && strings.Contains(p.box.Read(file), token) {
				copies = append(copies, file)
			}
			return err
		})
		// Both versions install this one.
		if err != nil || len(copies) == 0 || strings.HasPrefix(name, "npm/floating/") && len(copies) < 2 {
			t.Errorf("%s is installed at %q: %v", name, copies, err)
		}
	}
	for _, file := range copies {
		text := p.box.Read(file)
		overwrite(t, file, strings.ReplaceAll(text, token, token+"changed"))
		if out := p.box.Integrity(args...); out.Code != map[bool]int{true: 0, false: 1}[strings.HasPrefix(token, "DECOY_")] {
			t.Errorf("changing %s in %s: exit %d\n%s%s", token, file, out.Code, out.Stdout, out.Stderr)
		}
		overwrite(t, file, text)
	}
}

func overwrite(t *testing.T, file, text string) {
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
