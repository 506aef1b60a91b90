package audit_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

// generated is a project under construction.
type generated struct {
	*rapid.T
	files map[string]string
	// configs maps a folder to its config, in which every value is a list or an object that can grow.
	configs map[string]map[string]any
	count   int
}

func (g *generated) name() string {
	odd := []string{"a", "with space", "café", "日本", "dot.ted", "-dash", "[x]", "it's", "#1", "100%", "a&b"}
	if runtime.GOOS == "linux" {
		odd = append(odd, "line\nbreak", ":colon", "Cafe\u0301")
	}
	g.count++
	return fmt.Sprint(rapid.SampledFrom(odd).Draw(g.T, "name"), g.count)
}

// file adds a loaded file, saved in one of the ways that people save files.
func (g *generated) file(name, text string) {
	text += "\n// " + rapid.StringMatching(`[a-zé日 ]{1,20}`).Draw(g.T, "text") + "\n"
	if rapid.Bool().Draw(g.T, "crlf") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	g.files[name] = rapid.SampledFrom([]string{"", "\ufeff"}).Draw(g.T, "bom") + text
}

// code adds a module and the chain of modules that it imports.
func (g *generated) code(name string) {
	imports := ""
	if rapid.IntRange(0, 2).Draw(g.T, "imports") == 0 {
		target := rapid.SampledFrom([]string{"./lib/", "../lib/"}).Draw(g.T, "where") + g.name() + ".js"
		quoted, _ := json.Marshal(target)
		imports = fmt.Sprintf(rapid.SampledFrom([]string{"import %s", "require(%s)", "import(%s)", "export * from %s"}).Draw(g.T, "how"), quoted)
		g.code(path.Join(path.Dir(name), target))
	}
	g.file(name, imports)
}

func (g *generated) list(folder, key string, item any) {
	items, _ := g.config(folder)[key].([]any)
	g.config(folder)[key] = append(items, item)
}

func (g *generated) entry(folder, key string, value any) {
	if g.config(folder)[key] == nil {
		g.config(folder)[key] = map[string]any{}
	}
	g.config(folder)[key].(map[string]any)[g.name()] = value
}

func (g *generated) config(folder string) map[string]any {
	if g.configs[folder] == nil {
		g.configs[folder] = map[string]any{}
	}
	return g.configs[folder]
}

func (g *generated) asset() {
	folder := rapid.SampledFrom([]string{".", ".", "apps/web"}).Draw(g.T, "folder")
	at := func(parts ...string) string { return path.Join(folder, path.Join(parts...)) }
	name := g.name()
	rapid.SampledFrom([]func(){
		func() { g.code(at(".opencode/plugins", name+".ts")) },
		func() { g.code(at(".opencode/tool", name+".js")) },
		func() {
			g.list(folder, "plugin", "./src/"+name)
			g.code(at("src", name, "index.js"))
			g.file(at("src", name, "node_modules/dep", g.name()), "")
		},
		func() {
			root := rapid.SampledFrom([]string{".opencode/skill", ".claude/skills/group", ".agents/skills"}).Draw(g.T, "root")
			g.file(at(root, name, "SKILL.md"), "---\nname: n\n---")
			g.file(at(root, name, g.name(), g.name()), "")
		},
		func() { g.file(at(".opencode/agents", g.name(), name+".md"), "") },
		func() { g.file(at(".opencode/command", name+".md"), "") },
		func() { g.file(at(name, "AGENTS.md"), "") },
		func() { g.list(folder, "instructions", "rules/*.md"); g.file(at("rules", name+".md"), "") },
		func() {
			g.entry(folder, "mcp", map[string]any{"type": "local", "command": []string{"node", "./srv/" + name + ".mjs"}})
			g.code(at("srv", name+".mjs"))
		},
		func() {
			name = strings.ReplaceAll(name, "\n", "") // a reference is not unescaped
			g.entry(folder, "agent", map[string]any{"prompt": "{file:prompts/" + name + "}"})
			g.file(at("prompts", name), "")
		},
	}).Draw(g.T, "kind")()
}

// world writes the project.
func (g *generated) world(t *testing.T) *world {
	w := newWorld(t)
	for name, text := range g.files {
		w.do(put(name, text))
	}
	for folder, value := range g.configs {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		w.must(encoder.Encode(value))
		w.do(put(path.Join(folder, "opencode.jsonc"), "\ufeff// ours\r\n"+text.String()))
	}
	return w
}

// TestAnyProjectPassesAfterLockAndAnyChangedByteFails is the product's promise, on projects that nobody wrote.
func TestAnyProjectPassesAfterLockAndAnyChangedByteFails(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		g := &generated{T: rt, files: map[string]string{}, configs: map[string]map[string]any{}}
		for range rapid.IntRange(1, 6).Draw(rt, "assets") {
			g.asset()
		}
		w, names := g.world(t), slices.Sorted(maps.Keys(g.files))
		w.lock()
		if rapid.Bool().Draw(rt, "staged") {
			w.do(git("add", "-A"))
		}
		if r := w.check(); !r.OK() {
			rt.Fatalf("false alarm:\n%s", messages(r))
		}
		name := rapid.SampledFrom(names).Draw(rt, "changed file")
		changed := []byte(g.files[name])
		changed[rapid.IntRange(0, len(changed)-1).Draw(rt, "offset")] ^= rapid.ByteRange(1, 255).Draw(rt, "flip")
		w.do(put(name, string(changed)))
		if w.check().OK() {
			rt.Fatalf("missed a change to %q", name)
		}
	})
}
