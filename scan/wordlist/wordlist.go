// Package wordlist looks a word up in a list that is written as one string, which
// costs nothing when the program starts.
package wordlist

import "strings"

// Has reports whether word is in a list of words separated by spaces. No list has the empty word.
func Has(list, word string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	for end := 0; ; {
		start := strings.Index(list[end:], word)
		if start < 0 {
			return false
		}
		start += end
		end = start + len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
}
