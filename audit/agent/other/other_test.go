package other

import (
	"strings"
	"testing"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

func TestLoosens(t *testing.T) {
	for _, c := range []struct {
		field, before, after string
		want                 bool
	}{
		{"permissions.allow", `["a"]`, `["a","b"]`, true},
		{"permissions.allow", `["a","b"]`, `["b"]`, false},
		{"permissions.allow", "", `[]`, false},
		{"permissions.deny", `["a","b"]`, `["b"]`, true},
		{"permissions.deny", `["a"]`, `["b","a"]`, false},
		{"permissions.defaultMode", "plan", "", true},
		{"permissions.defaultMode", "bypassPermissions", "acceptEdits", false},
		{"sandbox.enabled", "true", "false", true},
		{"sandbox_mode", "workspace-write", "danger-full-access", true},
		{"mcpServers.a.trust", "", "true", true},
		{`"chat.tools.terminal.autoApprove".rm`, "", "false", false},
		{`"task.allowAutomaticTasks"`, "off", "on", true},
		{"other a.md.allowed-tools", " Read\n", "\n  - Read\n  - Bash\n", true},
		{"other a.md.allowed-tools", " Read, Bash\n", " [Bash]\n", false},
		{"model", "a", "b", false},
	} {
		if got := Loosens(c.field, c.before, c.after); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestExpand(t *testing.T) {
	r := reading{folder: tree.Place{Name: "app"}, own: tree.Place{Name: "app/plugin"}}
	marks := strings.NewReplacer(shell.Root, "ROOT", shell.Unknown, "?")
	for _, c := range [][3]string{ // as written, as a word, as shell text
		{"${workspaceFolder}${/}a", "ROOT/app/a", "${workspaceFolder}/a"},
		{"$CLAUDE_PLUGIN_ROOT/a", "ROOT/app/plugin/a", "$CLAUDE_PLUGIN_ROOT/a"},
		{"${DIR:-lib}/${NAME}", "lib/?", "${DIR:-lib}/${NAME}"},
		{"${env:HOME}/${input:a-b}", "~/?", "~/${COMPUTED}"},
		{"$x $(y) ${ $", "$x $(y) ${ $", "$x $(y) ${ $"},
	} {
		if word, text := marks.Replace(r.expand(c[0], false)), r.expand(c[0], true); word != c[1] || text != c[2] {
			t.Errorf("%q: got %q and %q", c, word, text)
		}
	}
}

func TestDotenvGivesNamesAlone(t *testing.T) {
	var names []string
	for _, member := range parseDotenv([]byte("\ufeffA=1\r\nexport B = \"x\nsecret=line\nend\"\n# C=1\nD=\nE='y'\n")).Root.Members {
		names = append(names, member.Key+member.Value.Text)
	}
	if got := strings.Join(names, " "); got != "A B E" {
		t.Errorf("got %s", got)
	}
}

func TestDeepTOMLIsRefused(t *testing.T) {
	const depth = 2 * jsonc.MaxNesting
	for _, text := range []string{"a = " + strings.Repeat("[", depth) + strings.Repeat("]", depth), strings.Repeat("a.", depth) + "a = 1"} {
		if _, err := parse(inTOML, []byte(text)); err == nil {
			t.Errorf("%.20s… was read", text)
		}
	}
}

func TestTooManyValuesAreRefused(t *testing.T) {
	for format, text := range map[format]string{
		inTOML: "a = [" + strings.Repeat("1,", 40_000) + "]", inDotenv: strings.Repeat("A=1\n", 300_000),
	} {
		if _, err := parse(format, []byte(text)); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.20s… gives %v", text, err)
		}
	}
	if _, ok := parseFrontmatter([]byte("---\nhooks: [" + strings.Repeat("1,", 40_000) + "]\n---")); ok {
		t.Error("the frontmatter was read")
	}
}

func TestCommandsThatShareManyVariablesAreBounded(t *testing.T) {
	doc, err := parse(inJSON, []byte(`{"env": {"A": "`+strings.Repeat("a", 1<<20)+`"}, "b": [`+strings.Repeat(`{"command": "c"},`, 100)+"]}"))
	if err != nil {
		t.Fatal(err)
	}
	d, file := &discovery{items: map[string]*asset.Item{}, work: map[tree.Place]int{}}, tree.Place{Name: ".mcp.json"}
	d.commands(reading{agent: &agents[0]}, file, doc, doc.Root, nil)
	if item := d.items[file.Name]; len(item.Commands) > mostWork>>20 || len(item.Unlockable) != 1 {
		t.Errorf("got %d commands, and %q", len(item.Commands), item.Unlockable)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[a.b]\nc = [{d = 1}]\n")
	f.Add("---\nhooks: {a: [{command: b}]}\n---\n")
	f.Add("A='1\rB=2\r")
	f.Add(`{"tasks": [{"label": "a", "dependsOn": "a", "runOptions": {"runOn": "folderOpen"}}], "prompt": "!{a {{args}}} ${b"}`)
	f.Fuzz(func(t *testing.T, text string) {
		header, _ := parseFrontmatter([]byte(text))
		docs := []*jsonc.Document{header}
		for _, format := range []format{inJSON, inTOML, inDotenv} {
			doc, _ := parse(format, []byte(text))
			docs = append(docs, doc)
		}
		for _, doc := range docs {
			if doc == nil {
				continue
			}
			for _, member := range append(automaticTasks(doc.Root).Members, doc.Root.Members...) {
				if member.Start > len(text) {
					t.Errorf("%q stands at %d, past the end", member.Key, member.Start)
				}
			}
		}
		for _, mention := range bracedMentions(text, 1) {
			if !strings.Contains(text, mention.Text) && !strings.Contains(text, "{{args}}") {
				t.Errorf("%q is not in the text", mention.Text)
			}
		}
		if got := (reading{}).expand(text, true); !strings.Contains(text, "${") && got != text {
			t.Errorf("shell text became %q", got)
		}
	})
}
