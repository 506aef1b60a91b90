// Package words looks a word up in a list that is written as one string, which
// costs nothing when the program starts.
package words

import "strings"

// In reports whether word is in a list of words separated by spaces.
func In(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}
