package mcp

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"integrity/lockfile"
)

const secretPlaceholder = "{secret}"

// Placeholders replaces what is private to a machine in a server's text, so that the lock holds
// no secret and is the same everywhere. The zero value replaces nothing.
type Placeholders struct {
	swaps  []swap
	locked *lockfile.Capture
}

type swap struct {
	text, placeholder string
	// whole restricts the swap to places where the text is not part of a longer name.
	whole bool
}

// NewPlaceholders replaces the absolute paths project and home with {project} and {home}, and
// each secret with {secret}, also in their URL-escaped spellings.
func NewPlaceholders(project, home string, secrets []string) Placeholders {
	var p Placeholders
	for _, secret := range secrets {
		// A password such as "admin" must not be cut out of "administer".
		isWord := len(secret) < 8 || len(secret) < 16 && !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
		p.add(secretPlaceholder, isWord, secret, url.QueryEscape(secret), url.PathEscape(secret))
	}
	p.addPath("{project}", project)
	p.addPath("{home}", home)
	return p.WithProject()
}

// WithProject returns placeholders in which these folders are {project} too, so that a server
// that names the folder it runs in says the same wherever OpenCode is opened.
func (p Placeholders) WithProject(folders ...string) Placeholders {
	p.swaps = slices.Clone(p.swaps)
	for _, folder := range folders {
		p.addPath("{project}", folder)
	}
	// The project is usually inside home, and one secret may contain another.
	slices.SortStableFunc(p.swaps, func(a, b swap) int { return cmp.Compare(len(b.text), len(a.text)) })
	return p
}

// Against returns placeholders that leave the paths alone in a descriptor which the locked capture
// holds with them spelled out. A fixed example such as /app/main.go is then no drift on a machine
// where the project happens to lie at /app.
func (p Placeholders) Against(locked *lockfile.Capture) Placeholders {
	p.locked = locked
	return p
}

func (p Placeholders) secretsOnly() Placeholders {
	return Placeholders{swaps: slices.DeleteFunc(slices.Clone(p.swaps), func(s swap) bool { return s.placeholder != secretPlaceholder })}
}

func (p *Placeholders) addPath(placeholder, path string) {
	if path == "" || filepath.Dir(path) == path {
		return // a root is part of every path
	}
	paths := []string{filepath.Clean(path)}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		paths = append(paths, resolved)
	}
	for _, path := range paths {
		p.add(placeholder, true, path, filepath.ToSlash(path), strings.TrimPrefix(fileURL(path), "file://"))
	}
}

func (p *Placeholders) add(placeholder string, whole bool, spellings ...string) {
	for _, text := range spellings {
		if s := (swap{text, placeholder, whole}); text != "" && !slices.Contains(p.swaps, s) {
			p.swaps = append(p.swaps, s)
		}
	}
}

// Apply returns text with the placeholders in it.
func (p Placeholders) Apply(text string) string {
	present := slices.DeleteFunc(slices.Clone(p.swaps), func(s swap) bool { return !strings.Contains(text, s.text) })
	if len(present) == 0 {
		return text
	}
	var out strings.Builder
	inWindowsPath := false
	for at := 0; at < len(text); {
		if i := slices.IndexFunc(present, func(s swap) bool { return s.matches(text, at) }); i >= 0 {
			out.WriteString(present[i].placeholder)
			at += len(present[i].text)
			inWindowsPath = present[i].placeholder != secretPlaceholder && strings.Contains(present[i].text, `\`)
			continue
		}
		// The rest of a Windows path is stored as other systems would spell it.
		c := text[at]
		if inWindowsPath = inWindowsPath && c > ' '; inWindowsPath && c == '\\' {
			c = '/'
		}
		out.WriteByte(c)
		at++
	}
	return out.String()
}

func (s swap) matches(text string, at int) bool {
	rest, found := strings.CutPrefix(text[at:], s.text)
	if !found || !s.whole {
		return found
	}
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(rest)
	return !continuesName(before) && !continuesName(after)
}

func continuesName(r rune) bool {
	return r == '_' || r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
