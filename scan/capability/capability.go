// Package capability tells what code can do, from its tokens: a word in a
// comment or a string is no capability. It describes honest code and flags
// computed code; it cannot bound what hostile code does.
package capability

import (
	"path"
	"slices"
	"strings"
)

// The capabilities.
const (
	DynamicCode = "dynamic-code"
	Environment = "environment"
	Filesystem  = "filesystem"
	Network     = "network"
	Process     = "process"
)

// Use is the first place in a file that shows a capability.
type Use struct {
	Capability string
	Line       int
}

// Report is what one file does.
type Report struct {
	Uses []Use // in order of capability
	// PluginIDs are the ids that a JavaScript or TypeScript file gives to what look like OpenCode plugins.
	PluginIDs []PluginID
}

// PluginID is the literal id of a plugin.
type PluginID struct {
	Value string
	Line  int
}

// Of reads JavaScript, TypeScript, Python or a shell script, by its extension or
// its "#!" line. Any other file has no capabilities.
func Of(name string, data []byte) Report {
	c := collector{source: string(data), first: map[string]int{}}
	extension := strings.ToLower(path.Ext(name))
	c.hasJSX = extension == ".jsx" || extension == ".tsx"
	interpreter := ""
	if rest, ok := strings.CutPrefix(c.source, "#!"); ok {
		interpreter, _, _ = strings.Cut(rest, "\n")
	}
	switch {
	case slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, extension),
		strings.Contains(interpreter, "node"), strings.Contains(interpreter, "bun"):
		c.javaScript()
	case extension == ".py", strings.Contains(interpreter, "python"):
		c.python()
	case slices.Contains([]string{".sh", ".bash", ".zsh"}, extension), strings.Contains(interpreter, "sh"):
		c.shell()
	}
	report := Report{PluginIDs: c.pluginIDs()}
	for capability, offset := range c.first {
		report.Uses = append(report.Uses, Use{capability, c.line(offset)})
	}
	slices.SortFunc(report.Uses, func(a, b Use) int { return strings.Compare(a.Capability, b.Capability) })
	return report
}

type collector struct {
	source   string
	tokens   []token
	hasShell bool // a `$` was taken out of an object
	hasJSX   bool
	lineEnds []int
	first    map[string]int // capability to offset
}

func (c *collector) line(offset int) int {
	if c.lineEnds == nil {
		end := 0
		for line := range strings.Lines(c.source) {
			end += len(line)
			c.lineEnds = append(c.lineEnds, end)
		}
	}
	before, _ := slices.BinarySearch(c.lineEnds, offset+1)
	return before + 1
}

func (c *collector) use(capability string, offset int) {
	if earlier, seen := c.first[capability]; capability != "" && (!seen || offset < earlier) {
		c.first[capability] = offset
	}
}

// table lists, for each capability, the names that show it.
type table []struct {
	capability string
	names      []string
}

func (t table) find(name string) string {
	for _, row := range t {
		if slices.Contains(row.names, name) {
			return row.capability
		}
	}
	return ""
}
