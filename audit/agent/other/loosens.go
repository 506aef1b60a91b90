package other

import (
	"encoding/json"
	"slices"
	"strings"
)

// FrontmatterKeys are those in which an agent, a command or a skill says what it may do.
var FrontmatterKeys = []string{"allowed-tools", "disallowedTools", "permissionMode"}

// Loosens reports whether the step between two shown values of a field lets an agent do more. A side that is not set is "".
func Loosens(field, before, after string) bool {
	was, is := entries(before), entries(after)
	switch {
	case isUnder(field, modeKeys):
		return laxity(is) > laxity(was)
	case isUnder(field, grantingKeys):
		return hasMore(is, was)
	default:
		return isUnder(field, limitingKeys) && hasMore(was, is)
	}
}

// HoldsRules reports whether some value of a field would let an agent do more than another.
func HoldsRules(field string) bool {
	return isUnder(field, slices.Concat(modeKeys, grantingKeys, limitingKeys))
}

func isUnder(field string, keys []string) bool {
	field = "." + strings.ReplaceAll(field, `"`, "") + "."
	return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(field, "."+key+".") })
}

// entries is the set of what a list, in JSON or in frontmatter, or a single value switches on.
func entries(shown string) map[string]bool {
	var list []string
	if json.Unmarshal([]byte(shown), &list) != nil {
		list = strings.FieldsFunc(shown, func(r rune) bool { return r == ',' || r == '\n' })
	}
	set := map[string]bool{}
	for _, entry := range list {
		if entry = strings.Trim(entry, " \t\r-[]\"'"); !slices.Contains([]string{"", "false", "off", "null", "{}"}, entry) {
			set[entry] = true
		}
	}
	return set
}

func hasMore(set, than map[string]bool) bool {
	for entry := range set {
		if !than[entry] {
			return true
		}
	}
	return false
}

func laxity(mode map[string]bool) int {
	rank := slices.IndexFunc(modes, func(alike []string) bool {
		return slices.ContainsFunc(alike, func(name string) bool { return mode[name] })
	})
	if rank < 0 {
		return laxity(map[string]bool{"default": true})
	}
	return rank
}
