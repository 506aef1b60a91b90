package other

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
)

// text locks a file as bytes, and follows what its format makes of it.
func (d *discovery) text(r reading, file tree.Place) {
	isProse := r.format != opaque && (r.format != skill || reach.IsProse(file.Name))
	if d.claim(file) {
		item := d.item(r, file)
		item.Content = append(item.Content, file)
		if reach.IsScript(file.Name) && r.format == opaque {
			item.Scripts = append(item.Scripts, file)
		} else if isProse && (reach.IsProse(file.Name) || path.Ext(file.Name) == file.Base()) { // or a name such as .cursorrules
			item.Documents = append(item.Documents, file)
		}
	}
	if !isProse || r.format == skill && r.id != "" && !matches(skillFile, file.Base()) {
		return
	}
	text, whole := d.Read(file, imports.MaxSize)
	switch {
	case !whole:
		d.unlockable(r, file, "what "+file.Name+" pulls in, as it is too large to follow")
	case r.format == memory || r.format == rules:
		d.imports(r, file, text)
	default:
		if header, ok := parseFrontmatter(text); !ok {
			d.unlockable(r, file, "what the frontmatter of "+file.Name+" runs, as it is not valid YAML or is too large")
		} else if header != nil {
			d.commands(r, file, header, header.Root, nil)
		}
		d.pull(r, file, fencedCommands(string(text)))
		if r.format != skill || !d.held(file) { // OpenCode's own skill has these
			d.pull(r, file, reach.TemplateMentions(text))
		}
	}
}

// imports makes an asset of each file that instructions import, and follows its imports in turn.
func (d *discovery) imports(r reading, file tree.Place, text []byte) {
	for _, mention := range reach.TemplateMentions(text) {
		if mention.Kind != reach.Pastes {
			continue
		}
		name, _, _ := strings.Cut(mention.Text, "#")
		for _, name := range slices.Compact([]string{name, strings.TrimRight(name, `.:;!?)]*_"'`)}) {
			for _, dir := range []tree.Place{d.Parent(file), r.folder} {
				imported := d.Locate(dir, name, name)
				if (r.format == memory || reach.IsProse(name)) && d.Is(imported, tree.File) && d.named(r, r.format, imported) {
					break
				}
			}
		}
	}
}

// pull adds what a prompt runs and pastes.
func (d *discovery) pull(r reading, file tree.Place, mentions []reach.Mention) {
	var pulled asset.Item
	reach.Template{File: file, Folders: []tree.Place{r.folder}}.Pull(d.Tree, &pulled, mentions)
	for _, command := range pulled.Commands {
		if !d.isSpent(file) {
			command.Environment = r.environment(nil)
			d.run(r, file, command)
		}
	}
	for _, pasted := range pulled.Mentioned {
		d.named(r, rules, pasted)
	}
}

// fencedCommands returns each block that opens with ```!, which Claude Code runs as it does !`command`.
func fencedCommands(text string) (found []reach.Mention) {
	for line := 1; ; {
		before, rest, _ := strings.Cut(text, "```!")
		command, after, closed := strings.Cut(rest, "```")
		if !closed {
			return found
		}
		line += strings.Count(before, "\n")
		found = append(found, reach.Mention{Kind: reach.Runs, Text: strings.ReplaceAll(command, "\r\n", "\n"), Line: line})
		line, text = line+strings.Count(command, "\n"), after
	}
}

// bracedMentions returns each !{command} and @{path} of a prompt in a config, which stands at a line.
func bracedMentions(prompt string, line int) (found []reach.Mention) {
	var opened []int
	for i, c := range []byte(prompt) {
		if c == '{' && (len(opened) > 0 || i > 0 && bytes.IndexByte([]byte("!@"), prompt[i-1]) >= 0) {
			opened = append(opened, i)
		} else if c == '}' && len(opened) > 0 {
			start := opened[0]
			if opened = opened[:len(opened)-1]; len(opened) > 0 {
				continue
			}
			mention := reach.Mention{Kind: reach.Pastes, Text: strings.TrimSpace(prompt[start+1 : i]), Line: line}
			if prompt[start-1] == '!' {
				mention.Kind, mention.Text = reach.Runs, strings.ReplaceAll(mention.Text, "{{args}}", "$ARGUMENTS")
			}
			found = append(found, mention)
		}
	}
	return found
}

func (d *discovery) unlockable(r reading, file tree.Place, what string) {
	item := d.item(r, file)
	item.Unlockable = append(item.Unlockable, what)
}
