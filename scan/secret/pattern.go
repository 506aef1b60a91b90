package secret

import (
	"slices"
	"strings"
)

// MaskPattern is [Mask] for a rule such as "shell:PGPASSWORD=abc psql *". Wildcards and blanks stay,
// so that no edit which widens the rule passes for a rotated secret.
func MaskPattern(pattern string) string {
	return replace(pattern, literalParts(pattern, patternSpans(pattern)))
}

// StripPattern takes out of a rule, for a digest, only the passwords.
func StripPattern(pattern string) string {
	return replace(pattern, literalParts(pattern, slices.DeleteFunc(patternSpans(pattern), func(s span) bool { return !s.password })))
}

// Widen turns a masked rule into one that matches whatever the secret was.
func Widen(pattern string) string { return strings.ReplaceAll(pattern, hidden, "*") }

// patternSpans leaves alone what is masked already, so that masking twice changes nothing.
func patternSpans(pattern string) []span {
	return slices.DeleteFunc(append(masked(pattern), find("", pattern)...), func(s span) bool {
		v := pattern[s.start:s.end]
		return strings.Contains(v, hidden[:len(hidden)-1]) || isPath(v) || s.doubtful && !s.password && gibberish(v) == 0
	})
}

func literalParts(pattern string, spans []span) (parts []span) {
	for _, s := range spans {
		for start := s.start; start < s.end; start++ {
			end := skip(pattern[:s.end], start, func(c byte) bool { return c != '*' && c != '?' && !isBlank(c) })
			parts, start = append(parts, span{start: start, end: end}), end
		}
	}
	return parts
}
