// Package ini reads files with a setting on each line, such as .npmrc and .env.
package ini

import (
	"slices"
	"strings"
)

// Setting is one line that is no comment. A line with no "=" is all Key.
type Setting struct {
	Key, Value string
	Line       int
}

// Settings gives a file's settings in order.
func Settings(text []byte) (settings []Setting) {
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text))
	number := 0
	for line := range strings.SplitSeq(lines, "\n") {
		number++
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			key, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
			settings = append(settings, Setting{strings.TrimSpace(key), strings.TrimSpace(value), number})
		}
	}
	return settings
}

// Unquoted is the value without the quotes around it.
func (s Setting) Unquoted() string {
	if last := len(s.Value) - 1; last > 0 && s.Value[0] == s.Value[last] && strings.Contains("\"'`", s.Value[:1]) {
		return s.Value[1:last]
	}
	return s.Value
}

// SteersNPM reports whether a setting of an .npmrc may change what npm installs or runs. Any does that is not known to be
// a credential, a matter of output, or one of how a project saves and lays out its own dependencies.
func (s Setting) SteersNPM() bool {
	key := strings.TrimSuffix(s.Key, "[]")
	if strings.HasPrefix(key, "//") || strings.HasPrefix(key, "_") {
		return false
	}
	return !strings.HasPrefix(key, "save") && !strings.Contains(key, "hoist") && !strings.HasPrefix(key, "fetch-") &&
		!slices.Contains([]string{
			"audit", "audit-level", "fund", "loglevel", "progress", "color", "update-notifier", "engine-strict", "always-auth", "email",
			"access", "provenance", "message", "git-tag-version", "sign-git-tag", "tag-version-prefix", "auto-install-peers",
			"strict-peer-dependencies", "link-workspace-packages", "prefer-workspace-packages", "node-linker",
		}, key)
}
