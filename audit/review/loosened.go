package review

import (
	"slices"
	"strings"

	"integrity/audit/project"
	"integrity/lockfile"
)

// loosened lists the ways in which today's lock checks or forbids less than the baseline.
func loosened(history *History) ([]string, error) {
	now := history.project.Locked
	switch {
	case history.Baseline == nil:
		return nil, nil
	case now == nil:
		return []string{"the lock is gone"}, nil
	}
	old, err := project.SettingsIn(history.Baseline)
	if err != nil {
		return nil, err
	}
	ways := history.project.Layers.Locked.Loosens(old)
	if history.Baseline.IncludeGlobal && !now.IncludeGlobal {
		ways = append(ways, "global assets are no longer locked")
	}
	for _, d := range history.Drift {
		if d.Kind != lockfile.Config || !slices.Contains([]string{"permission", "permissions", "policies"}, d.ID) {
			continue
		}
		fields := []FieldTexts{{d.Field, history.Field(d)}}
		if d.Change != lockfile.Changed {
			fields = history.Fields(d)
		}
		for _, field := range fields {
			if permitsMore(field.Texts, d.ID != "policies") {
				ways = append(ways, field.Name+" allows more, or forbids less")
			}
		}
	}
	return ways, nil
}

// permitsMore goes by the count of each effect in OpenCode's rules, so it can miss a pattern that was widened.
// A policy allows by default, and so only its denials count.
func permitsMore(rules Texts, countAllows bool) bool {
	count := func(text, effect string) int { return strings.Count(`"`+text+`"`, `"`+effect+`"`) }
	gained := func(effect string) int { return count(rules.New, effect) - count(rules.Old, effect) }
	return gained("deny") < 0 || gained("deny")+gained("ask") < 0 || countAllows && gained("allow") > 0
}
