package literal

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWordsAgreeWithARegularExpression(t *testing.T) {
	words, pattern := NewWords("eval", "vm", "a", "f(", "..", `\`), regexp.MustCompile(`\b(eval|vm|a)\b|\bf\(|\.\.|\\`)
	pieces := rapid.SampledFrom([]string{"eval", "ev", "vm", "a", "f", "(", ".", `\`, " ", "_", "é"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
		if got := words.In([]byte(text)); got != pattern.MatchString(text) {
			t.Fatalf("%q: got %v", text, got)
		}
	})
}
