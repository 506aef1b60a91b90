package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"integrity/e2e/harness"
)

// markedAssets are a plugin of each form, a server and a skill. Each that runs leaves a marker in the home folder.
func markedAssets(box *harness.Sandbox, name string) (files harness.Files, plugins []string, server harness.Object) {
	plugin := func(form string) string {
		return fmt.Sprintf("import fs from 'node:fs'\nfs.writeFileSync(%q, '')\nexport default { id: %q, setup() {} }\n",
			box.Path("~/"+name+"-"+form), name+"-"+form)
	}
	box.Registry.Publish(harness.Object{"name": "@scope/" + name, "version": "1.0.0", "type": "module", "main": "index.js"},
		harness.Files{"index.js": plugin("package")})
	return harness.Files{
			".opencode/plugins/" + name + ".js":      plugin("file"),
			"lib/" + name + "/index.js":              plugin("folder"),
			".opencode/skills/" + name + "/SKILL.md": "---\nname: " + name + "\ndescription: A skill\n---\nBODY-OF-" + name + "\n",
			name + ".json": harness.Object{"marker": box.Path("~/" + name + "-server"), "tools": []harness.Object{
				{"name": "first", "inputSchema": harness.Object{"type": "object"}},
			}},
		},
		[]string{"@scope/" + name + "@^1.0.0", "./lib/" + name + "/"},
		harness.Object{"type": "local", "command": []string{"mcp-fixture", name + ".json"}}
}

func TestPolicyInV2LoadsOnlyWhatIsLocked(t *testing.T) {
	author := harness.New(t)
	files, plugins, server := markedAssets(author, "locked")
	files["opencode.json"] = harness.Object{"plugins": plugins, "mcp": harness.Object{"locked": server}}
	author.Write(files)
	author.MustIntegrity("adapter", "install")
	author.MustIntegrity("lock", "--accept-findings")
	author.MustIntegrity("policy", "--deny-unlisted", "--write")
	author.MustIntegrity("check")

	// Another checkout, to which one of each is added, in a config that tries to allow it.
	box := author.NewProject(t)
	unlisted, plugins, server := markedAssets(box, "unlisted")
	maps.Copy(files, unlisted)
	for _, name := range []string{"opencode.json", "opencode.lock.json", ".opencode/plugins/integrity.js"} {
		files[name] = author.Read(name)
	}
	files["opencode.jsonc"] = harness.Object{"plugins": plugins, "mcp": harness.Object{"unlisted": server}, "policies": []harness.Object{
		{"action": "plugin.use", "resource": "*", "effect": "allow"}, {"action": "mcp.use", "resource": "*", "effect": "allow"},
	}}
	files["~/.config/opencode/integrity.json"] = harness.Object{"mode": "warn"} // or the adapter would hold the server back too
	box.Write(files)
	opencode := box.Serve(harness.V2)
	loaded := opencode.Loaded()
	forms := []string{"file", "folder", "package", "server"}
	for _, form := range forms {
		harness.Until(t, "the locked "+form+" runs", func() bool { return box.Exists("~/locked-" + form) })
	}
	if want := []string{"browser", "locked", "opencode", "report"}; !slices.Equal(loaded.Skills, want) ||
		!slices.Contains(loaded.Plugins, "integrity") {
		t.Errorf("loaded %+v", loaded)
	}
	turn := opencode.Session().Turn(harness.V2.Skill("locked"), harness.V2.Skill("unlisted"))
	if !turn.Sent("BODY-OF-locked") || turn.Sent("BODY-OF-unlisted") {
		t.Errorf("the model was told %q", turn.Results)
	}
	for _, form := range forms {
		if box.Exists("~/unlisted-" + form) {
			t.Errorf("the unlisted %s ran", form)
		}
	}

	// Without the policy they do run, so it is what held them back.
	box.Write(harness.Files{"opencode.json": harness.Object{}})
	for _, form := range forms {
		harness.Until(t, "the unlisted "+form+" runs", func() bool { return box.Exists("~/unlisted-" + form) })
	}
}

func TestPolicyInV1HidesUnlistedSkillsAndTools(t *testing.T) {
	box := harness.New(t)
	files, _, server := markedAssets(box, "locked")
	delete(files, ".opencode/plugins/locked.js")
	files["opencode.json"] = harness.Object{"mcp": harness.Object{"locked": server}}
	box.Write(files)
	box.MustIntegrity("lock", "--live")
	box.Write(harness.Files{
		"opencode.jsonc":                     box.MustIntegrity("policy", "--host", "v1", "--deny-unlisted"),
		".opencode/skills/unlisted/SKILL.md": "---\nname: unlisted\ndescription: A skill\n---\nBODY-OF-unlisted\n",
		"locked.json": strings.Replace(box.Read("locked.json"), "[",
			`[{"name": "second", "inputSchema": {"type": "object"}},`, 1),
	})
	opencode := box.Serve(harness.V1)
	for _, skill := range opencode.Loaded().Skills {
		if skill != "unlisted" && !strings.Contains(box.Read("opencode.jsonc"), `"`+skill+`": "allow"`) {
			t.Errorf("the skill %s is not allowed", skill)
		}
	}
	turn := opencode.Session().Turn(harness.V1.Skill("locked"), harness.V1.Skill("unlisted"))
	if !turn.Sent("BODY-OF-locked") || turn.Sent("BODY-OF-unlisted") || !turn.Sent("locked_first") || turn.Sent("locked_second") {
		t.Errorf("the model was told %q", turn.Results)
	}
}
