package opencode

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// Text is a piece of a config that a model or a shell reads.
type Text struct {
	Path, Value string
	Line        int
	// IsCommand says that Value is a command line, which must not be shown.
	IsCommand bool
}

// Texts returns an item's inline prompts and command lines.
func Texts(item *asset.Item) (texts []Text) {
	for _, field := range item.Fields {
		key := field.Name[strings.LastIndexByte(field.Name, '.')+1:]
		if slices.Contains([]string{"prompt", "system", "template", "description"}, key) {
			texts = append(texts, Text{Path: field.Source, Value: field.Shown, Line: field.Line})
		}
	}
	for _, decl := range item.Declarations {
		entries := []jsonc.Member{{Value: decl.Value}}
		if item.Kind == lockfile.Config { // formatters and language servers
			entries = decl.Value.Entries()
		}
		for _, entry := range entries {
			if command := entry.Value.Inherited("command"); command != nil {
				words, _ := secret.StripArgs(CommandWords(command))
				texts = append(texts, Text{decl.Config.Name, strings.Join(words, " "), decl.Config.Doc.Line(command.Start), true})
			}
		}
	}
	return texts
}
