package inspect

import (
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/agent/other"
	"integrity/audit/asset"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// textsOf returns an item's inline prompts and command lines.
func textsOf(item *asset.Item) (texts []opencode.Text) {
	if item.Kind != lockfile.Other {
		return opencode.Texts(item)
	}
	for _, decl := range item.Declarations {
		other.EachPrompt(decl.Path[0], decl.Value, func(prompt string, offset int) {
			texts = append(texts, opencode.Text{Path: decl.Config.Name, Value: prompt, Line: decl.Config.Doc.Line(offset)})
		})
	}
	for _, command := range item.Commands {
		if len(item.Documents) == 0 { // a document is scanned whole
			texts = append(texts, opencode.Text{Path: command.File.Name, Value: commandLine(command), Line: command.Line, IsCommand: true})
		}
	}
	return texts
}

// commandLine is a command as text, without its secrets.
func commandLine(command asset.Command) string {
	words, _ := secret.StripArgs(append([]string{command.Text}, command.Words...))
	return strings.TrimSpace(strings.Join(words, " "))
}
