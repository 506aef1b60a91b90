package opencode

import (
	"slices"
	"strings"

	"integrity/audit/settings/rule"
)

// BuiltInSkills are those that V2 brings, and that its policies govern as any other. BuiltInSkillsV1 are V1's.
var (
	BuiltInSkills   = []string{"browser", "opencode", "report"}
	BuiltInSkillsV1 = []string{"customize-opencode"}
)

// PolicyName is what V2 matches a policy against for a package: its spec up to the last "@" that does not lead it.
func PolicyName(spec string) string {
	if at := strings.LastIndex(spec, "@"); at > 0 {
		return spec[:at]
	}
	return spec
}

// IsBuiltInTool reports whether V1, V2 or the adapter has a tool of that name.
func IsBuiltInTool(name string) bool {
	withoutScope := []string{"todoread", "execute", "invalid", "plan_enter", "plan_exit", "integrity_status"}
	return rule.IsToolScope(rule.Scope(name)) || slices.Contains(withoutScope, name)
}

// IsReservedID reports whether a plugin id is a built-in's or the adapter's.
func IsReservedID(id string) bool { return id == AdapterID || strings.HasPrefix(id, "opencode.") }
