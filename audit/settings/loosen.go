package settings

import (
	"cmp"
	"slices"

	"integrity/audit/settings/rule"
	"integrity/lockfile"
)

// Loosens says in what ways a project's settings check or forbid less than its older ones did.
func (l Layer) Loosens(old Layer) (ways []string) {
	note := func(happened bool, way string) {
		if happened {
			ways = append(ways, way)
		}
	}
	was, is := cmp.Or(old.Mode, Protect), cmp.Or(l.Mode, Protect)
	note(Stricter(was, is) != is, "mode is no longer "+was)
	note(IsOn(old.Guard) && !IsOn(l.Guard), "guard is off")
	note(old.allowlistOn() && !l.allowlistOn(), "allowlist is off")
	note(IsOn(old.IncludeGlobal) && !IsOn(l.IncludeGlobal), "includeGlobal is off")
	note(l.minimumAge() < old.minimumAge(), "minimumAge is lower")
	note(old.Lockfile != l.Lockfile, "lockfile is now "+cmp.Or(l.Lockfile, lockfile.FileName))
	for _, selector := range l.Ignore {
		note(!slices.Contains(old.Ignore, selector), "ignore gains "+selector)
	}
	for _, glob := range old.Extra {
		note(!slices.Contains(l.Extra, glob), "extra loses "+glob)
	}
	for _, kind := range lockfile.Kinds {
		note(old.Filter().Includes(kind) && !l.Filter().Includes(kind), "include loses "+kind.Class())
	}
	listed := old.allowlistOn() && l.allowlistOn()
	note(listed && old.Allow != nil && l.Allow == nil, "allow is back to its default rules")
	for _, text := range l.Allow {
		r, _ := rule.Parse(text) // An exact rule outranks the guard, which may be the user's own.
		note((listed || r.IsExact()) && !slices.Contains(old.Allow, text), "allow gains "+text)
	}
	for _, text := range old.Deny {
		note(!slices.Contains(l.Deny, text), "deny loses "+text)
	}
	return ways
}
