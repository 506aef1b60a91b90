package reach

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/scan/search"
)

// MentionKind is the way in which a text points at something outside it.
type MentionKind uint8

// The kinds.
const (
	// Runs is !`command`, which the agent runs to paste its output into the prompt.
	Runs MentionKind = iota
	// Pastes is @path, a file that the agent pastes into the prompt.
	Pastes
	// Links is the target of a Markdown link, or any path that goes up from the text's folder.
	Links
	// Names is a path that starts at an agent's folder.
	Names
)

// Mention is one place in a text that points outside it.
type Mention struct {
	Kind MentionKind
	// Text is the command or the path.
	Text string
	Line int
	// Stray says that the "!" ends a word, as in "`run!` or `stop`", and so was hardly meant to run anything.
	Stray bool
}

// AgentFolders are where coding agents keep their own files.
var AgentFolders = []string{".opencode", ".claude", ".agents", ".codex", ".cursor", ".gemini"}

// InAgentFolder reports whether a name lies below one of AgentFolders.
func InAgentFolder(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(segment string) bool { return tree.IsOneOf(segment, AgentFolders...) })
}

// IsProse reports whether a file, by its name, is text for a reader rather than source or data.
func IsProse(name string) bool {
	base := strings.ToLower(path.Base(name))
	if path.Ext(base) == ".txt" {
		return !strings.Contains(base, "requirements") && !tree.IsOneOf(base, "cmakelists.txt", "constraints.txt", "robots.txt")
	}
	return tree.IsOneOf(path.Ext(base), ".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".prompt") ||
		tree.IsOneOf(base, "readme", "contributing")
}

// TemplateMentions returns each !`command`, then each @path, of a command's template. Like the agents, it knows nothing of code blocks.
func TemplateMentions(text []byte) (found []Mention) {
	lines := lineCounter{text: text}
	for at := 0; next(text, &at, "!`"); {
		length := bytes.IndexByte(text[at+2:], '`')
		if length < 0 {
			break
		}
		if length > 0 {
			found = append(found, Mention{Runs, string(text[at+2 : at+2+length]), lines.at(at), at > 0 && endsWord(text[at-1])})
		}
		at += 3 + length
	}
	lines = lineCounter{text: text}
	for at := 0; next(text, &at, "@"); {
		if at++; at > 1 && (search.WordBytes.Has(text[at-2]) || text[at-2] == '`') {
			continue
		}
		name := pastedPath(text[at:])
		if name != "" {
			found = append(found, Mention{Kind: Pastes, Text: name, Line: lines.at(at)})
		}
		at += len(name)
	}
	return found
}

// pastedPath ends at white space, a backtick or a comma, and leaves out a sentence's full stop.
func pastedPath(text []byte) string {
	if end := bytes.IndexFunc(text, func(r rune) bool { return r == '`' || r == ',' || r == '\ufeff' || unicode.IsSpace(r) }); end >= 0 {
		text = text[:end]
	}
	return string(bytes.TrimRight(text, "."))
}

// PathMentions returns the paths in a Markdown text that may lead out of its folder and into an agent's.
func PathMentions(text []byte) (found []Mention) {
	lines := lineCounter{text: text}
	for at := 0; next(text, &at, "/"); {
		if !mayLeaveFolder(text[:at]) {
			at++
			continue
		}
		start, end := bytes.LastIndexAny(text[:at], pathEnds)+1, len(text)
		ends := pathEnds
		if start > 0 && text[start-1] == '<' {
			ends = ">\n" // Markdown's way to write a space
		}
		if length := bytes.IndexAny(text[at:], ends); length >= 0 {
			end = at + length
		}
		name, _, _ := strings.Cut(strings.TrimRight(string(text[start:end]), ".:!?"), "#")
		if decoded, err := url.PathUnescape(name); err == nil {
			name = decoded
		}
		// A variable or a blank to fill in stands for the project's folder, as in "$CLAUDE_PROJECT_DIR"/.claude/run.sh.
		if first, rest, _ := strings.Cut(name, "/"); (first == "" || strings.ContainsAny(first, "${")) && !strings.Contains(first, "HOME") &&
			slices.ContainsFunc(AgentFolders, func(folder string) bool { return strings.HasPrefix(rest, folder+"/") }) {
			name = rest
		}
		mention := Mention{Kind: Names, Text: name, Line: lines.at(at)}
		if strings.Contains(name, "../") || bytes.HasSuffix(bytes.TrimSuffix(text[:start], []byte("<")), []byte("](")) {
			mention.Kind = Links
		}
		if !strings.Contains(name, "://") {
			found = append(found, mention)
		}
		at = end
	}
	return found
}

const pathEnds = " \t\r\n`'\"()[]<>,;*|=@"

// mayLeaveFolder looks at what stands before a slash.
func mayLeaveFolder(before []byte) bool {
	return bytes.HasSuffix(before, []byte("..")) ||
		slices.ContainsFunc(AgentFolders, func(folder string) bool { return bytes.HasSuffix(before, []byte(folder)) })
}

// next moves an offset to the next occurrence of a marker, if there is one.
func next(text []byte, at *int, marker string) bool {
	distance := bytes.Index(text[*at:], []byte(marker))
	*at += distance
	return distance >= 0
}

func endsWord(c byte) bool { return search.WordBytes.Has(c) || c == '`' || c == '#' || c == ')' }

// lineCounter gives the lines of offsets that only grow.
type lineCounter struct {
	text             []byte
	offset, newlines int
}

func (c *lineCounter) at(offset int) int {
	c.offset, c.newlines = offset, c.newlines+bytes.Count(c.text[c.offset:offset], []byte("\n"))
	return c.newlines + 1
}

// Template is a text in which an agent expands !`command` and @path.
type Template struct {
	File tree.Place
	// Config is nil unless the file is one.
	Config *asset.Config
	// Folders are those in which the agent may be open. Commands and paths start from each, and paths from the repository's top too.
	Folders []tree.Place
}

// Pull adds to an item what the Runs and Pastes among a template's mentions bring in. The project's own source and data are left out.
func (template Template) Pull(t *tree.Tree, item *asset.Item, mentions []Mention) {
	seen := map[Mention]bool{}
	for _, mention := range mentions {
		key := Mention{Kind: mention.Kind, Text: mention.Text, Stray: mention.Stray}
		if seen[key] {
			continue
		}
		seen[key] = true
		switch mention.Kind {
		case Runs:
			item.Commands = append(item.Commands, asset.Command{
				Config: template.Config, Text: mention.Text, File: template.File, Line: mention.Line, Folders: template.Folders,
				OwnScriptsOnly: true, MayBeProse: mention.Stray,
			})
		case Pastes:
			template.paste(t, item, mention.Text)
		}
	}
}

func (template Template) paste(t *tree.Tree, item *asset.Item, name string) {
	for _, dir := range append([]tree.Place{t.Top()}, template.Folders...) {
		file := t.Locate(dir, name, name)
		// Outside the repository, an agent's folder holds its sign-in too.
		if (IsProse(name) || InAgentFolder(file.Name) && t.Tracked(file)) && t.Is(file, tree.File) {
			item.Mentioned = append(item.Mentioned, file)
		}
	}
}
