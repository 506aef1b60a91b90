package jsonc

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	envOpen  = "{env:"
	fileOpen = "{file:"
)

// findReferences returns the outermost references in a text. A {file:} may hold
// {env:} references in its path, since OpenCode replaces those first.
func findReferences(text string) (refs []span) {
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '{')
		if next < 0 {
			return refs
		}
		start := at + next
		at = start + 1
		isFile := strings.HasPrefix(text[start:], fileOpen)
		if !isFile && !strings.HasPrefix(text[start:], envOpen) {
			continue
		}
		for from := at; ; {
			length := strings.IndexByte(text[from:], '}')
			if length < 0 {
				return refs
			}
			end := from + length + 1
			if isFile && strings.Contains(text[from:end], envOpen) {
				from = end
				continue
			}
			if name := text[start:end]; name != envOpen+"}" && name != fileOpen+"}" {
				refs = append(refs, span{start: start, end: end})
			}
			at = end
			break
		}
	}
}

// HasReference reports whether a text holds an {env:} or a {file:}.
func HasReference(text string) bool { return len(findReferences(text)) > 0 }

// FileReferences returns the paths of a text's {file:} references, as written.
func FileReferences(text string) (paths []string) {
	for _, ref := range findReferences(text) {
		if path, ok := strings.CutPrefix(text[ref.start:ref.end-1], fileOpen); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// Substitution supplies the values behind references.
type Substitution struct {
	Env func(name string) string
	// File returns the content of the file at a path, or "".
	File func(path string) string
}

// Expand gives the value that OpenCode would have for a parsed string.
func (s Substitution) Expand(text string) string {
	text = replace(text, envOpen, func(name string) string { return decode(s.Env(name)) })
	return replace(text, fileOpen, s.trimmedFile)
}

// ExpandEnv is Expand for variables alone.
func ExpandEnv(text string, env func(string) string) string { return replace(text, envOpen, env) }

func (s Substitution) trimmedFile(path string) string { return strings.TrimSpace(s.File(path)) }

func replace(text, open string, value func(name string) string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, open)
		name, rest, closed := strings.Cut(after, "}")
		if !found || !closed {
			return out.String() + text
		}
		out.WriteString(before)
		if name == "" {
			out.WriteString(open + "}")
		} else {
			out.WriteString(value(name))
		}
		text = rest
	}
}

// Injection is a reference whose value changes the shape of a document.
type Injection struct {
	// Reference is the reference as written, or "" if it takes several together.
	Reference string
	Offset    int
}

// Injected finds out whether the values behind the references add, remove or overwrite keys. OpenCode
// pastes them into the text before it parses, so a value can close a string or a comment and carry on.
func (d *Document) Injected(s Substitution) (Injection, bool) {
	text := string(d.text)
	refs := findReferences(text)
	if len(refs) == 0 || d.keepsShape(text, refs, s) {
		return Injection{}, false
	}
	const mostTried = 16 // each try parses the file again
	for i := range min(len(refs), mostTried) {
		if ref := refs[i]; !d.keepsShape(text, refs[i:i+1], s) {
			return Injection{text[ref.start:ref.end], ref.start}, true
		}
	}
	return Injection{Offset: refs[0].start}, true
}

func (d *Document) keepsShape(text string, refs []span, s Substitution) bool {
	escape := func(value string) string {
		quoted, _ := json.Marshal(value) // a string always marshals
		return string(quoted[1 : len(quoted)-1])
	}
	// V2 escapes the variables only if pasting them raw does not parse.
	for _, paste := range []func(string) string{func(value string) string { return value }, escape} {
		var out strings.Builder
		at := 0
		for _, ref := range refs {
			i, known := slices.BinarySearchFunc(d.refs, ref.start, func(r span, start int) int { return r.start - start })
			inString, written := known && d.refs[i].inString, text[ref.start:ref.end]
			value := replace(written, envOpen, func(name string) string { return paste(s.Env(name)) })
			value = replace(value, fileOpen, func(path string) string {
				if inString {
					return "_" // a file is escaped, so it cannot leave a string: leave it unread
				}
				return escape(s.trimmedFile(path))
			})
			if value == "" && known && !inString {
				value = "null" // unset, as in CI: not a change to the project
			}
			out.WriteString(text[at:ref.start] + value)
			at = ref.end
		}
		if pasted, err := Parse([]byte(out.String() + text[at:])); err == nil {
			return sameShape(d.Root, pasted.Root, true)
		}
	}
	// OpenCode V2 drops a file that does not parse, its policies included.
	return false
}

// sameShape holds if the two differ only where `written` has a reference.
func sameShape(written, pasted *Value, root bool) bool {
	switch written.Kind {
	case Bare:
		return len(pasted.Members)+len(pasted.Items) == 0
	case Array:
		return pasted.Kind == Array && slices.EqualFunc(written.Items, pasted.Items, func(a, b *Value) bool { return sameShape(a, b, false) })
	case Object:
		return pasted.Kind == Object && written.written == pasted.written &&
			slices.EqualFunc(written.Members, pasted.Members, func(a, b Member) bool {
				// A key may be a pattern such as "{env:HOME}/*", but it may not pick a setting.
				return (a.Key == b.Key || !root && HasReference(a.Key) && !isWord(b.Key)) && sameShape(a.Value, b.Value, false)
			})
	default:
		return written.Kind == pasted.Kind && (written.Text == pasted.Text || HasReference(written.Text))
	}
}

func isWord(key string) bool {
	return key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") == ""
}
