package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

// A real renderer is the judge: whatever the text, all of it ends up inside code, and the page around it is the same.
func TestHostileTextStaysInCode(t *testing.T) {
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	quoted := regexp.MustCompile(`<code[^>]*>[^<]*</code>`)
	pieces := []string{"`", "```", "~~~", " ", "\n", "\r", "\\", "|", "<img src=x>", "</code>",
		"<!--", "[a](b)", "@all", "# ", "https://example.com", "\u2028", "*"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		m := &page{}
		m.add("## %s", code(text))
		m.section("List", []string{code(text), code(text) + " and " + code(text)})
		m.add("\n%s\n\nEnd", fenced([]string{Safe(text), Safe(text)}))
		var rendered strings.Builder
		if err := renderer.Convert([]byte(m.text.String()), &rendered); err != nil {
			t.Fatal(err)
		}
		const want = "<h2>X</h2>\n<h3>List</h3>\n<ul>\n<li>X</li>\n<li>X and X</li>\n</ul>\n<pre>X</pre>\n<p>End</p>\n"
		if got := quoted.ReplaceAllString(rendered.String(), "X"); got != want {
			t.Fatalf("%q gives %s", text, got)
		}
	})
}

func TestPageFitsACommentAndSaysWhatIsCut(t *testing.T) {
	m := &page{}
	for range 100 {
		m.add("\n%s", fenced([]string{strings.Repeat("x", 10_000)}))
	}
	var out strings.Builder
	m.writeTo(&out)
	if text := out.String(); len(text) > 65_536 || strings.Count(text, "```")%2 != 0 || !strings.Contains(text, "more parts did not fit") {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-200:])
	}
}
