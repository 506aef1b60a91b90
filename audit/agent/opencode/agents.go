package opencode

import "slices"

// IsBuiltInAgent reports whether V1 or V2 has an agent of that name, which a project's agent then only adjusts.
func IsBuiltInAgent(name string) bool {
	return slices.Contains([]string{"build", "plan", "general", "explore"}, name)
}
