package opencode

import (
	"cmp"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/scan/secret"
)

// server reads one MCP declaration: what it runs or contacts, and whether OpenCode would drop any of it.
func (d *discovery) server(item *asset.Item, decl asset.Declaration) {
	entry := decl.Value
	warn := func(message string) { d.warn(decl.Config.Name, decl.Line, "mcp %s: %s", item.ID, message) }
	command, kind := entry.Inherited("command"), entry.Inherited("type").Str()
	switch {
	case !entry.Is(jsonc.Object):
		warn("the entry is not an object, so OpenCode drops it")
	case kind == "" && len(entry.Members) == 1 && entry.Get("enabled") != nil:
		warn(`an entry with only "enabled" switches a server in V1, but V2 drops it`)
	case kind != "local" && kind != "remote" && !jsonc.HasReference(kind):
		warn(`"type" is not "local" or "remote", so OpenCode drops the entry`)
	case kind == "local" && command.Is(jsonc.String):
		warn(`"command" is a string, so OpenCode drops the entry; write it as a list`)
	case kind == "local" && len(command.List()) == 0 || kind == "remote" && entry.Inherited("url") == nil:
		warn(`there is no "command" or "url", so OpenCode drops the entry`)
	}
	if isV2Spelling(decl) && entry.Get("enabled") != nil {
		warn(`under "servers", V2 ignores "enabled"; write "disabled"`)
	} else if !isV2Spelling(decl) && entry.Get("disabled") != nil {
		warn(`outside "servers", V2 ignores "disabled"; write "enabled"`)
	}
	if entry.Inherited("env") != nil {
		warn(`OpenCode ignores "env"; name it "environment"`)
	}
	if words := CommandWords(command); len(words) > 0 {
		item.Program = cmp.Or(item.Program, shownProgram(words[0]))
	}
	item.Origin = cmp.Or(item.Origin, secret.Origin(entry.Inherited("url").Str()))
	d.command(item, decl.Config, entry)
}

// CommandWords returns the words of a `command`, be it a list or a string.
func CommandWords(command *jsonc.Value) []string {
	if command.Is(jsonc.String) {
		return strings.Fields(command.Text)
	}
	return command.Strings()
}

// shownProgram is the base name of a program, and nothing that was written after it.
func shownProgram(word string) string {
	if first, _, _ := strings.Cut(word, " "); !strings.ContainsAny(first, `/\`) {
		word = first
	}
	word, _, _ = strings.Cut(word, " -")
	if strings.Contains(word, "://") || strings.Contains(word, "=") {
		return ""
	}
	name, _, _ := strings.Cut(baseName(word), " ")
	return secret.Mask(name)
}

func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// command adds the `command` of a server, a formatter or a language server.
func (d *discovery) command(item *asset.Item, config *asset.Config, entry *jsonc.Value) {
	item.Commands = append(item.Commands, asset.Command{
		Config: config, Words: CommandWords(entry.Inherited("command")), Folders: d.opened(config),
		Cwd: entry.Inherited("cwd").Str(), Environment: cmp.Or(entry.Inherited("environment"), entry.Inherited("env")),
	})
}
