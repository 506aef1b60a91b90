package asset

import (
	"cmp"
	"fmt"
)

// Use is a capability, with the first place that shows it. Path is empty where only a lock tells of it.
type Use struct {
	Capability string `json:"capability"`
	Path       string `json:"path,omitempty"`
	Line       int    `json:"line,omitempty"`
	// Cached says that Path starts from a folder of OpenCode's cache, not from the project.
	Cached bool `json:"-"`
}

// Location is where the capability shows, as path:line.
func (u Use) Location() string {
	if u.Path == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", u.Path, cmp.Or(u.Line, 1))
}
