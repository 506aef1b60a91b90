package tree

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob returns the files that a slash-separated pattern matches, relative to a folder.
func (t *Tree) Glob(dir Place, pattern string) (matches []Place) {
	if literal := t.Join(dir, pattern); t.Is(literal, File) {
		matches = append(matches, literal)
	}
	const longestPattern = 1024 // beyond that it is prose
	base, rest := doublestar.SplitPattern(pattern)
	if !strings.ContainsAny(rest, "*?[{") || len(pattern) > longestPattern || !doublestar.ValidatePattern(rest) {
		return matches
	}
	if err := CheckBraces(rest); err != nil {
		t.Fail(fmt.Errorf("%s: %w", dir.Name, err))
		return matches
	}
	root, segments := t.Join(dir, base), strings.Split(rest, "/")
	t.Walk(root, func(found Found) bool {
		if found.Kind == File {
			if matchesInAnyCase(rest, lastSegments(found.Name, found.Depth)) {
				matches = append(matches, found.Place)
			}
			return false
		}
		return found.Base() != ".git" && mayLeadToMatch(segments, found)
	})
	return matches
}

// maxAlternatives bounds the work of a match, which tries every combination of a pattern's braces.
const maxAlternatives = 4096

// CheckBraces refuses a pattern that is past that limit.
func CheckBraces(pattern string) error {
	if alternatives(pattern) > maxAlternatives {
		return errors.New("a glob's braces combine in more ways than the limit of 4,096; split it into several")
	}
	return nil
}

// alternatives counts those combinations, up to one more than the limit.
func alternatives(pattern string) int {
	type group struct{ before, finished int }
	var open []group
	count := 1
	for i := 0; i < len(pattern) && count <= maxAlternatives; i++ {
		switch c, last := pattern[i], len(open)-1; {
		case c == '\\':
			i++
		case c == '{':
			open, count = append(open, group{before: count}), 1
		case c == ',' && last >= 0:
			open[last].finished, count = open[last].finished+count, 1
		case c == '}' && last >= 0:
			open, count = open[:last], open[last].before*(open[last].finished+count)
		}
	}
	return min(count, maxAlternatives+1)
}

// matchesInAnyCase takes in what OpenCode's globs match on Linux, and what they match on macOS and Windows.
func matchesInAnyCase(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(name))
}

func lastSegments(name string, count int) string {
	segments := strings.Split(name, "/")
	return strings.Join(segments[max(0, len(segments)-count):], "/")
}

// mayLeadToMatch keeps a walk out of the folders that a pattern's leading segments rule out.
func mayLeadToMatch(segments []string, folder Found) bool {
	for _, segment := range segments[:min(folder.Depth, len(segments))] {
		if strings.Contains(segment, "**") || strings.Count(segment, "{") != strings.Count(segment, "}") {
			return true
		}
	}
	return folder.Depth < len(segments) && matchesInAnyCase(segments[folder.Depth-1], folder.Base())
}
