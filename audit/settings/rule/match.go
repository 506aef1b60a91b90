package rule

import (
	"strings"
	"unicode/utf8"
)

// Match reports whether all of text fits pattern. Case counts, * is any run of
// characters, ? is one, and a final " *" also stands for nothing at all, so
// that "ls *" takes "ls" but not "lsof".
func Match(pattern, text string) bool {
	bare, optional := strings.CutSuffix(pattern, " *")
	return wildcard(pattern, text) || optional && wildcard(bare, text)
}

// wildcard goes back only to the latest star, so no pattern takes exponential time.
func wildcard(pattern, text string) bool {
	p, t, afterStar, retry := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			if p++; p == len(pattern) {
				return true
			}
			afterStar, retry = p, t
		case p < len(pattern) && pattern[p] == '?':
			_, size := utf8.DecodeRuneInString(text[t:])
			p, t = p+1, t+size
		case p < len(pattern) && pattern[p] == text[t]:
			p, t = p+1, t+1
		case afterStar >= 0:
			_, size := utf8.DecodeRuneInString(text[retry:])
			retry += size
			p, t = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
