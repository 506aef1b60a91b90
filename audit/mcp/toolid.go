package mcp

import (
	"strings"
	"unicode/utf16"
)

// ToolID is the name under which OpenCode shows a server's tool to the model. Different tools can
// get the same one, and then one of them hides the others.
func ToolID(server, tool string) string { return IDPart(server + "_" + tool) }

// IDPart spells a name as it stands in a ToolID: each UTF-16 unit that a name cannot have becomes "_".
func IDPart(name string) string {
	var id strings.Builder
	for _, unit := range utf16.Encode([]rune(name)) {
		if r := rune(unit); continuesName(r) {
			id.WriteRune(r)
		} else {
			id.WriteByte('_')
		}
	}
	return id.String()
}
