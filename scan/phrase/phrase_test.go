package phrase

import (
	"strings"
	"testing"
)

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
		g := New(map[string]string{"verb": "send copy"})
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
