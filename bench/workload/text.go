package workload

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"strings"
)

var (
	nouns = strings.Fields(`account badge basket border canvas chapter column comment counter draft folder glyph
		invoice label ledger lesson margin marker member metric notice order outline page palette panel period
		picture player preview product profile ribbon sample section series shape sheet slide snippet summary
		theme ticket title toolbar track volume widget window`)
	verbs = strings.Fields(`align append arrange blend center clamp close combine compose convert count crop divide
		draw expand fill filter fit fold group indent insert join layout measure move order paint pick place
		refresh resize rotate round scale shift show trim`)
	linkWords   = strings.Fields("the a one each any its next last for over under beside")
	folderNames = strings.Fields("base shared model view parts plain esm cjs i18n checks")
)

// writer makes text that looks like source and prose. The same seed gives the same text.
type writer struct {
	*rand.Rand
	// Files are assembled from stocks of paragraphs, which is far quicker than a word at a time.
	code, types, prose, rows, mappings []string
}

func newWriter(seed int) *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	stock := func(count int, paragraph func() string) []string {
		all := make([]string, count)
		for i := range all {
			all[i] = paragraph()
		}
		return all
	}
	w.code, w.types, w.prose = stock(6000, w.function), stock(2000, w.declaration), stock(2000, w.section)
	w.rows, w.mappings = stock(2000, w.row), stock(2000, w.mapping)
	return w
}

func (w *writer) oneOf(choices []string) string { return choices[w.IntN(len(choices))] }

func (w *writer) logNormal(mean, deviation float64) float64 {
	return math.Exp(mean + deviation*w.NormFloat64())
}

// some joins between least and most results of part.
func (w *writer) some(least, most int, part func() string) string {
	var text strings.Builder
	for range least + w.IntN(most-least+1) {
		text.WriteString(part())
	}
	return text.String()
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func (w *writer) identifier() string {
	return w.oneOf(verbs) + w.some(1, 2, func() string { return capital(w.oneOf(nouns)) })
}

func (w *writer) sentence() string {
	return capital(w.oneOf(verbs)) + w.some(2, 5, func() string { return " " + w.oneOf(linkWords) + " " + w.oneOf(nouns) }) + "."
}

func (w *writer) function() string {
	subject, locals := w.oneOf(nouns), 0
	body := w.some(2, 8, func() string {
		locals++
		switch noun := w.oneOf(nouns); w.IntN(5) {
		case 0:
			return fmt.Sprintf("  if (%s.%s === undefined) {\n    throw new RangeError(%q);\n  }\n", subject, noun, w.sentence())
		case 1:
			return fmt.Sprintf("  for (const each of others) {\n    %s.%s(each, { %s: false });\n  }\n", subject, w.identifier(), noun)
		case 2:
			return "  // " + w.sentence() + "\n"
		default:
			return fmt.Sprintf("  let %s%d = %s(%s.%s, %d);\n", noun, locals, w.identifier(), subject, w.oneOf(nouns), w.IntN(5000))
		}
	})
	// The number keeps a module from declaring one name twice, which would be a syntax error.
	return fmt.Sprintf("/** %s */\nexport function %s%d(%s, others = []) {\n%s  return %[4]s;\n}\n\n", w.sentence(), w.identifier(),
		w.IntN(1000), subject, body)
}

func (w *writer) declaration() string {
	members := w.some(2, 7, func() string {
		return fmt.Sprintf("  %s?: %s;\n", w.identifier(), w.oneOf([]string{"string", "number", "boolean", "object[]"}))
	})
	return fmt.Sprintf("/** %s */\nexport interface %s {\n%s}\n\n", w.sentence(), capital(w.identifier()), members)
}

func (w *writer) section() string {
	text := fmt.Sprintf("## %s a %s\n\n%s\n", capital(w.oneOf(verbs)), w.oneOf(nouns),
		w.some(2, 5, func() string { return w.sentence() + "\n" }))
	switch w.IntN(5) {
	case 0, 1:
		text += w.some(2, 5, func() string { return "- " + w.sentence() + "\n" }) + "\n"
	case 2:
		text += fmt.Sprintf("```js\nlet %s = %s(%d);\n```\n\n", w.oneOf(nouns), w.identifier(), w.IntN(100))
	}
	return text
}

func (w *writer) row() string {
	return fmt.Sprintf("    {\"key\": %q, \"rank\": %d, \"note\": %q},\n", w.identifier(), w.IntN(10_000), w.sentence())
}

func (w *writer) mapping() string {
	const digits = "AAAACCEGIKMOQSUWYgko"
	return w.some(40, 40, func() string {
		return w.some(4, 4, func() string { return string(digits[w.IntN(len(digits))]) }) + ","
	}) + "AAAA;"
}

// content is about size bytes of what the name's extension promises. It holds the name, so no two files are alike.
func (w *writer) content(name string, size int) []byte {
	head, stock, tail := "// %s\n", w.code, ""
	switch path.Ext(name) {
	case ".ts":
		stock = w.types
	case ".md":
		head, stock = "# %s\n\n", w.prose
	case ".json":
		head, stock, tail = "{\n  \"name\": %q,\n  \"rows\": [\n", w.rows, "    {}\n  ]\n}\n"
	case ".map":
		head, stock, tail = `{"version":3,"file":%q,"mappings":"`, w.mappings, "\"}\n"
	}
	text := bytes.NewBuffer(make([]byte, 0, size+1024))
	fmt.Fprintf(text, head, name)
	// Stopping short by half a paragraph makes the sizes right on average.
	const halfParagraph = 200
	for first, next := true, w.IntN(len(stock)); first || text.Len() < size-halfParagraph; first, next = false, next+1 {
		text.WriteString(stock[next%len(stock)])
	}
	text.WriteString(tail)
	return text.Bytes()
}
