package opencode

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/parallel"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// mentions is what one Markdown file points at.
type mentions struct {
	file tree.Place
	list []reach.Mention
}

// readDocument reads a document once, for its frontmatter and for what it mentions.
// A skill is a template too, since V1 offers each as a slash command.
func (d *discovery) readDocument(item *asset.Item, document tree.Place) (head string, found []reach.Mention) {
	if item.Kind != lockfile.Command && item.Kind != lockfile.Skill {
		return d.head(document), nil
	}
	read, whole := d.ViewHashed(document, imports.MaxSize, func(text []byte) {
		if head, found = headOf(text), reach.TemplateMentions(text); item.Kind == lockfile.Skill {
			found = append(found, reach.PathMentions(text)...)
		}
	})
	if whole {
		item.Hashed = append(item.Hashed, read)
	} else {
		item.Unlockable = append(item.Unlockable, tooLargeToFollow(document))
	}
	return head, found
}

func tooLargeToFollow(text tree.Place) string {
	return "what " + text.Name + " pulls in, as it is too large to follow"
}

// inlineTemplate follows the template of a command that a config declares.
func (d *discovery) inlineTemplate(item *asset.Item, decl asset.Declaration) {
	template, config := decl.Value.Inherited("template"), decl.Config
	if template == nil {
		return
	}
	found := reach.TemplateMentions([]byte(template.Text))
	for i := range found {
		found[i].Line = config.Doc.Line(template.Start)
	}
	reach.Template{File: config.Place, Config: config, Folders: d.opened(config)}.Pull(d.Tree, item, found)
	for _, written := range jsonc.FileReferences(template.Text) {
		file := d.Locate(config.Dir, written, jsonc.ExpandEnv(written, d.Env))
		_, found = d.readDocument(item, file)
		reach.Template{File: file, Folders: d.opened(config)}.Pull(d.Tree, item, found)
	}
}

// noteSkillFile keeps a file of a skill that may lead out of it: a script, or more Markdown.
func (d *discovery) noteSkillFile(skill tree.Place, file tree.Found) {
	extension := path.Ext(file.Name)
	mayLeadOut := extension == ".md" || reach.IsScript(file.Name) || extension == "" && !file.IsLink
	if !mayLeadOut || strings.Contains(file.Name[len(skill.Name):], "/node_modules/") {
		return
	}
	if d.skillFiles == nil {
		d.skillFiles = map[string][]tree.Place{}
	}
	d.skillFiles[skill.Name] = append(d.skillFiles[skill.Name], file.Place)
}

// followMentions gives each command and skill what its texts and scripts pull in.
func (l looseFiles) followMentions(found map[*asset.Item][]mentions) {
	// What is in .opencode is locked anyway, so a skill's other documents are read only if they can lead elsewhere.
	readsAll := slices.ContainsFunc(l.folders, func(dir tree.Place) bool {
		return slices.ContainsFunc(l.List(dir), func(entry tree.Entry) bool { return tree.IsOneOf(entry.Name, reach.AgentFolders[1:]...) })
	})
	items := slices.DeleteFunc(slices.Clone(l.Items), func(item *asset.Item) bool {
		return found[item] == nil && !slices.ContainsFunc(item.Content, func(folder tree.Place) bool { return l.skillFiles[folder.Name] != nil })
	})
	parallel.Each(items, func(_ int, item *asset.Item) {
		texts := found[item]
		for _, text := range texts {
			reach.Template{File: text.file, Folders: l.openedAt(text.file)}.Pull(l.Tree, item, text.list)
		}
		if item.Kind == lockfile.Skill {
			for _, folder := range item.Content {
				for _, file := range l.skillFiles[folder.Name] {
					if (readsAll || path.Ext(file.Name) != ".md") && l.staysInside(folder, file) {
						texts = l.skillFile(item, file, texts)
					}
				}
			}
			l.followLinks(item, texts)
		}
	})
}

// staysInside does not hold for a file that a link puts outside both the skill and the repository. Such a file is never read.
func (d *discovery) staysInside(skill, file tree.Place) bool {
	route := d.Resolve(file)
	return len(route.Links) == 0 || tree.Within(route.Real, d.Resolve(skill).Real) || !d.Personal && tree.Within(route.Real, d.Top().Path)
}

// skillFile hands a script to reach, or adds a document to the texts whose links are to be followed.
func (d *discovery) skillFile(item *asset.Item, file tree.Place, texts []mentions) []mentions {
	switch {
	case reach.IsProse(file.Name):
		if !d.View(file, imports.MaxSize, func(text []byte) { texts = append(texts, mentions{file, reach.PathMentions(text)}) }) {
			item.Unlockable = append(item.Unlockable, tooLargeToFollow(file))
		}
	case path.Ext(file.Name) == "" || reach.IsScript(file.Name):
		item.Scripts = append(item.Scripts, file)
	}
	return texts
}

// followLinks locks the files in an agent's folder that a skill sends the model to, and those that they send it on to.
func (l looseFiles) followLinks(item *asset.Item, texts []mentions) {
	seen := map[string]bool{}
	for i := 0; i < len(texts); i++ {
		from := append([]tree.Place{l.Parent(texts[i].file)}, l.openedAt(texts[i].file)...)
		for _, mention := range texts[i].list {
			if mention.Kind != reach.Links && (mention.Kind != reach.Names || !reach.IsProse(mention.Text) && !reach.IsScript(mention.Text)) {
				continue
			}
			for _, dir := range slices.Concat(from, item.Content) {
				for _, file := range l.linkedFiles(item, l.Join(dir, mention.Text)) {
					if !seen[file.Name] && l.isLooseAgentFile(file) {
						seen[file.Name], item.Mentioned = true, append(item.Mentioned, file)
						texts = l.skillFile(item, file, texts)
					}
				}
			}
		}
	}
}

// linkedFiles returns a link's target or, of a folder, all that is in it. A folder around the skill itself points at nothing in particular.
func (l looseFiles) linkedFiles(item *asset.Item, target tree.Place) (files []tree.Place) {
	if !reach.InAgentFolder(target.Name) || !l.Is(target, tree.Dir) || l.held(target) || slices.ContainsFunc(item.Content, target.Contains) {
		return []tree.Place{target}
	}
	l.Walk(target, func(found tree.Found) bool {
		files = append(files, found.Place)
		return l.Tracked(found.Place) && !l.held(found.Place)
	})
	return files
}

func (l looseFiles) isLooseAgentFile(file tree.Place) bool {
	if !reach.InAgentFolder(file.Name) || !l.Is(file, tree.File) || !l.Tracked(file) {
		return false
	}
	for place := file; place.Path != l.Parent(place).Path && reach.InAgentFolder(place.Name); place = l.Parent(place) {
		if l.held(place) || tree.IsOneOf(l.Parent(place).Base(), ".opencode") && slices.Contains(writtenByOpenCode, place.Base()) {
			return false
		}
	}
	return true
}

// openedAt returns the folders in which OpenCode would load a document: those at and below the innermost one around it.
func (d *discovery) openedAt(document tree.Place) []tree.Place {
	owner := d.Project()
	for _, dir := range d.folders {
		if dir.Contains(document) && owner.Contains(dir) && !reach.InAgentFolder(dir.Name+"/") && !slices.Contains(d.OtherFolders, dir) {
			owner = dir
		}
	}
	return slices.DeleteFunc(slices.Clone(d.folders), func(dir tree.Place) bool { return !owner.Contains(dir) })
}
