package opencode

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// readDocuments records the names by which V1 knows skills, agents and commands, and warns of headers that do not parse.
// It returns what the templates among the documents mention.
func (d *discovery) readDocuments() map[*asset.Item][]mentions {
	const batch = 64
	warnings, found := make([][]asset.Warning, len(d.Items)), make([][]mentions, len(d.Items))
	parallel.Batches(len(d.Items), batch, func() func(int) {
		return func(i int) {
			item := d.Items[i]
			for _, document := range item.Documents {
				head, list := d.readDocument(item, document)
				if len(list) > 0 {
					found[i] = append(found[i], mentions{document, list})
				}
				name, ok := frontmatterName(head)
				if item.AddName(name); !ok {
					warnings[i] = append(warnings[i], asset.Warning{Path: document.Name, Line: 1, Message: brokenHeader(item.Kind)})
				}
			}
		}
	})
	d.Warnings = append(d.Warnings, slices.Concat(warnings...)...)
	byItem := map[*asset.Item][]mentions{}
	for i, list := range found {
		if list != nil {
			byItem[d.Items[i]] = list
		}
	}
	return byItem
}

func brokenHeader(kind lockfile.Kind) string {
	return "the frontmatter is not valid YAML, so OpenCode may drop the " + string(kind)
}

// mostHead is the most that is read of a document.
const mostHead = 64 << 10

// head reads as much of a document as its frontmatter needs.
func (d *discovery) head(document tree.Place) (head string) {
	d.View(document, mostHead, func(text []byte) { head = headOf(text) })
	return head
}

func headOf(text []byte) string {
	const closing = "\n---"
	text = text[:min(len(text), mostHead)]
	if end := bytes.Index(text, []byte(closing)); end >= 0 {
		text = text[:end+len(closing)]
	}
	return string(text)
}

// openingFence returns the language that a document's first line gives its frontmatter, and the lines after it.
func openingFence(text string) (language, rest string, fenced bool) {
	opening, rest, _ := strings.Cut(strings.TrimPrefix(text, "\ufeff"), "\n")
	language, fenced = strings.CutPrefix(opening, "---")
	return strings.ToLower(strings.TrimFunc(language, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })), rest, fenced
}

// runsFrontmatter also holds for a first line too long to have been read.
func runsFrontmatter(head string) bool {
	language, rest, fenced := openingFence(head)
	return fenced && (language == "js" || language == "javascript" || rest == "" && len(head) >= mostHead)
}

// frontmatterName returns the `name` in a document's frontmatter, and false if the frontmatter is broken.
func frontmatterName(text string) (name string, ok bool) {
	language, rest, fenced := openingFence(text)
	if !fenced || !slices.Contains([]string{"", "yaml", "yml", "json"}, language) {
		return "", true
	}
	header, _, _ := strings.Cut("\n"+rest, "\n---")
	// OpenCode forgives a colon in an unquoted value. Quoting those here also leaves YAML nothing to do in most files.
	lines, plain := strings.Split(strings.ReplaceAll(header, "\r", ""), "\n"), true
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		switch {
		case line == "":
		case !startsWithLetter(key) || !startsWithLetter(value) || key == "name" && strings.Contains(value, "#"):
			plain = false
		case key == "name":
			name = strings.TrimSpace(value)
			fallthrough
		default:
			if strings.Contains(value, ":") {
				lines[i] = key + ": |-\n  " + value
			}
		}
	}
	if plain {
		return name, true
	}
	var parsed struct{ Name yaml.Node }
	if yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &parsed) != nil {
		return "", false
	}
	return parsed.Name.Value, true
}

func startsWithLetter(text string) bool {
	return text != "" && 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z'
}
