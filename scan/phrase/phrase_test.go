package phrase

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
)

func length(word string) uint64 { return uint64(len(word)) }

// Words that start alike, and more of them than are remembered, must not get each other's notes.
func TestEachWordHasItsOwnNote(t *testing.T) {
	note := func(word string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(word))) }
	var text strings.Builder
	for i := range 5 << recentBits {
		fmt.Fprintf(&text, "%s%d, ", strings.Repeat("a", i%17), i%1000)
	}
	for s := range New(nil, note).Sentences(text.String()) {
		for i, word := range s.Words {
			if word.Note != note(s.Text(i)) {
				t.Fatalf("%q has the note of another word", s.Text(i))
			}
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, matches, misses string }{
		{"send+ ~2 api_key", "It SENDS the API-key", "It sends the very old api key"},
		{"@verb it", "Then copy\nit", "Copy. It is done"},
		{">send", "You must first send it", "We like tools that send it"},
		{">sent", "It should be sent", "It was sent"},
		{"=send", "Do not forget to send it", "Never read, copy or send it"},
		{"^send", "Wait, send it", "Please send it"},
		{"send ~3!, it", "send all of it", "send all, it"},
		{"send !it", "send them", "send it"},
		{"@verb*!copy it & now &! later", "Now send it", "Now copy it. Now send it later"},
		{"send it", strings.Repeat("and ", window-1) + "send it", "| send | it |"},
	} {
		g := New(map[string]string{"verb": "send copy"}, length)
		g.Add(c.pattern)
		for text, want := range map[string]bool{c.matches: true, c.misses: false} {
			got := false
			for sentence := range g.Sentences(text) {
				sentence.Matches(func(int, int) { got = true })
			}
			if got != want {
				t.Errorf("%q on %q: %v", c.pattern, text, got)
			}
		}
	}
}
