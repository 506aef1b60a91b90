package scan

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// MaxSize is the size of the largest file that should be scanned. A larger one is a [TooLarge] finding.
const MaxSize = 32 << 20

// File is a file to scan, decoded and normalised once for all that is asked of it. No result refers to its bytes.
type File struct {
	name string
	data []byte
	// shown is the text as an editor shows it.
	shown *normalized
}

// NewFile takes a file's name and its content.
func NewFile(name string, data []byte) File { return File{name, data, normalize(Text(data))} }

// Scan scans a file of a skill. The name's extension and the content decide how it is read.
func (f File) Scan() []Hit {
	switch {
	case path.Base(f.name) == "SKILL.md":
		return f.AsDocument()
	case isProse(f.name, f.data):
		return f.AsInstructions()
	default:
		return f.asCode(script)
	}
}

// AsProgram scans the code of a plugin, a custom tool or a server.
func (f File) AsProgram() []Hit { return f.asCode(program) }

// AsDocument scans a skill, an agent or a command, whose frontmatter OpenCode parses.
func (f File) AsDocument() []Hit {
	return append(executableFrontmatter(f.shown.source), f.AsInstructions()...)
}

// AsInstructions scans a file that reaches the model as text, whatever bytes it holds.
func (f File) AsInstructions() []Hit { return f.eachReading(Trial{}.prose) }

func (f File) asCode(of kind) []Hit {
	return f.eachReading(func(text *normalized) []Hit {
		source := text.source
		if isBinary([]byte(source[:min(len(source), sample)])) {
			return nil
		}
		matches := append(subject{kind: of, isShell: isShellScript(f.name, f.data)}.scan(text), stolenAndSent(source)...)
		if path.Base(f.name) == "package.json" {
			matches = append(matches, installScripts(source)...)
		}
		return hits(source, matches)
	})
}

func hasProseExtension(name string) bool {
	return slices.Contains([]string{".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".adoc", ".prompt"}, strings.ToLower(path.Ext(name)))
}

func isProse(name string, data []byte) bool {
	// A model is as likely to be sent to these, or to a text with no extension, for its orders.
	mayBe := slices.Contains([]string{"", ".yaml", ".yml", ".html", ".htm", ".tmpl", ".j2"}, strings.ToLower(path.Ext(name)))
	return hasProseExtension(name) || mayBe && !isBinary(data) && !bytes.HasPrefix(data, []byte("#!"))
}

func isScript(name string, data []byte) bool {
	return bytes.HasPrefix(data, []byte("#!")) || slices.Contains([]string{
		".sh", ".bash", ".zsh", ".fish", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".lua", ".ps1", ".bat", ".cmd",
		".vbs", ".applescript",
	}, strings.ToLower(path.Ext(name)))
}

func isShellScript(name string, data []byte) bool {
	first, _, _ := bytes.Cut(data[:min(len(data), sample)], []byte("\n"))
	return slices.Contains([]string{".sh", ".bash", ".zsh"}, strings.ToLower(path.Ext(name))) ||
		bytes.HasPrefix(first, []byte("#!")) && bytes.HasSuffix(bytes.TrimSpace(first), []byte("sh"))
}
