package review

import (
	"slices"
	"strings"
)

// Undecided lists the kinds that cannot be ruled out, because the files of a new or changed package are not here to be read.
func (r *Review) Undecided(kinds []string) string {
	needFiles := slices.DeleteFunc([]string{Accepted, Gained}, func(kind string) bool { return !slices.Contains(kinds, kind) })
	if len(needFiles) == 0 || r.History == nil || !r.History.lacksNewFiles() {
		return ""
	}
	return strings.Join(needFiles, ",")
}

func (h *History) lacksNewFiles() bool {
	for _, a := range h.Assets {
		for _, sides := range h.sidesOf(a) {
			if old, now := sides[0], sides[1]; now.dir == "" && now.Size() > 0 && len(comparePackages(old.releases(), now.releases())) > 0 {
				return true
			}
		}
	}
	for _, nested := range h.nested {
		if nested.lacksNewFiles() {
			return true
		}
	}
	return false
}
