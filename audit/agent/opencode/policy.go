package opencode

import "strings"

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
