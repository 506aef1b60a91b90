package wordlist

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

func TestHasAgreesWithSplittingTheList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list, word := rapid.StringMatching(`[ab ]{0,12}`).Draw(t, "list"), rapid.StringMatching(`[ab ]{0,3}`).Draw(t, "word")
		if got := Has(list, word); got != slices.Contains(strings.Fields(list), word) {
			t.Fatalf("Has(%q, %q) = %v", list, word, got)
		}
	})
}
