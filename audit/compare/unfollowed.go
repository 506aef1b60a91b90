package compare

import (
	"fmt"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/snapshot"
)

// mostLocations keeps a script that does one thing on every line from burying the rest.
const mostLocations = 10

// unfollowed lists something that an asset leads to and no lock can hold, once for each line that names it.
func unfollowed(a *snapshot.Asset, what string) (list []Unverified) {
	described, why, _ := strings.Cut(what, ": ")
	unknowns := a.Reach.Where(described)
	if len(unknowns) == 0 {
		return []Unverified{Because(a, Unlockable, "%s", what)}
	}
	for i, unknown := range unknowns {
		entry := Because(a, Unlockable, "%s", what)
		if unknown.Line > 0 {
			format := " at %s:%d"
			if why != "" {
				format = " (%s:%d)"
			}
			entry.Message += fmt.Sprintf(format, unknown.File.Name, unknown.Line)
			entry.Path, entry.Line = unknown.File.Name, unknown.Line
		}
		if i == mostLocations-1 && len(unknowns) > mostLocations {
			entry.Message += fmt.Sprintf(", and at %d more", len(unknowns)-mostLocations)
			return append(list, entry)
		}
		list = append(list, entry)
	}
	return list
}

// From is the entry as the project around a folder sees it.
func (u Unverified) From(folder string) Unverified {
	u.Path = asset.From(folder, u.Path)
	return u
}
