package opencode

import (
	"runtime"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// readFrontmatter records the names by which V1 knows skills, agents and commands, and warns of headers that do not parse.
func (d *discovery) readFrontmatter() {
	const batch = 64
	warnings := make([][]asset.Warning, len(d.Items))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for start := 0; start < len(d.Items); start += batch {
		readers.Go(func() error {
			for i, item := range d.Items[start:min(start+batch, len(d.Items))] {
				for _, document := range item.Documents {
					name, ok := frontmatterName(d.head(document))
					item.AddName(name)
					if !ok {
						warnings[start+i] = append(warnings[start+i], asset.Warning{Path: document.Name, Line: 1, Message: brokenHeader(item.Kind)})
					}
				}
			}
			return nil
		})
	}
	_ = readers.Wait() // errors are kept by the tree
	d.Warnings = append(d.Warnings, slices.Concat(warnings...)...)
}

func brokenHeader(kind lockfile.Kind) string {
	return "the frontmatter is not valid YAML, so OpenCode may drop the " + string(kind)
}

// mostHead is the most that is read of a document.
const mostHead = 64 << 10

// head reads as much of a document as its frontmatter needs.
func (d *discovery) head(document tree.Place) string {
	const usual = 500
	text, whole := d.Read(document, usual)
	if !whole && !strings.Contains(string(text), "\n---") {
		text, _ = d.Read(document, mostHead)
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
