package plain

import (
	"testing"
	"unicode/utf8"
)

func TestEveryLookAlikeHasItsLetter(t *testing.T) {
	if utf8.RuneCountInString(lookAlikes) != len(latin) {
		t.Fatal("the two lists differ in length")
	}
	if got := Normalize(lookAlikes).Plain; got != latin {
		t.Errorf("got %s", got)
	}
}

func FuzzOffsetsRiseWithinTheSource(f *testing.F) {
	f.Add("a\u200b\u200bｂ—c &lt; \\u0041\r\n\ufdfa…\xff㎯")
	f.Fuzz(func(t *testing.T, source string) {
		text, last := Normalize(source), 0
		for i := range len(text.Plain) + 1 {
			offset := text.Source(i)
			if offset < last || offset > len(source) {
				t.Fatalf("offset %d maps to %d, after %d", i, offset, last)
			}
			last = offset
		}
	})
}
