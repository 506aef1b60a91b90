package opencode

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/hash"
)

var schema = asset.Schema{
	ValueHolders: []string{"environment", "env", "headers", "options", "settings", "oauth", "body", "initialization", "query", "variants"},
	Addresses: []string{
		"url", "urls", "baseURL", "api", "npm", "package", "plugin", "plugins", "instructions", "skills", "repository", "command", "args",
		"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "reference", "references",
	},
	Showable: []string{
		"prompt", "system", "template", "description", "model", "small_model",
		"default_agent", "agent", "mode", "type", "protocol", "share", "enabled_providers", "disabled_providers",
	},
	Policies:      []string{"permission", "permissions", "policies", "tools"},
	PolicyParents: []string{"experimental", "__proto__"},
	RuleTables:    []string{"permission", "tools"},
	Action: strings.NewReplacer(
		"apply_patch", "edit", "multiedit", "edit", "write", "edit", "patch", "edit", "shell", "bash", "subagent", "task").Replace,
}

// ShownValues returns, by digest, the values in a config's text that a report may print.
// It lets a diff look a locked digest up in an older version of the file.
func ShownValues(text []byte) map[hash.Digest]string {
	shown := map[hash.Digest]string{}
	doc, err := jsonc.ParseObject(text)
	if err != nil {
		return shown
	}
	for _, part := range declarations(&asset.Config{Doc: doc}) {
		for _, field := range schema.Fields(part.Declaration) {
			if field.Shown != "" {
				shown[field.Digest] = field.Shown
			}
		}
	}
	return shown
}

// IsAddressKey reports whether the strings of a key may be a URL or a command line.
func IsAddressKey(key string) bool { return slices.Contains(schema.Addresses, key) }
