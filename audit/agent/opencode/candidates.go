package opencode

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Candidates says what the tree's root folder, or one file in it, would be if it were installed:
// a skill, a plugin, or several skills. A folder that is none of these is taken as one skill, so that all of it is read.
func Candidates(t *tree.Tree, resolver *imports.Resolver, folderName, file string) []*asset.Item {
	root := t.Project()
	newItem := func(kind lockfile.Kind, id string, place tree.Place) *asset.Item {
		return &asset.Item{Key: lockfile.Key{Kind: kind, ID: id}, Sources: []asset.Source{{Place: place}}, Content: []tree.Place{place}}
	}
	skill := func(id string, dir tree.Place) *asset.Item {
		item := newItem(lockfile.Skill, id, dir)
		// A link out of the folder is a finding, and is not read.
		if document := dir.Child(skillFile); t.Is(document, tree.File) && root.Contains(t.Real(document)) {
			item.Documents = []tree.Place{document}
		}
		return item
	}
	if place := root.Child(file); imports.IsCode(file) {
		item := newItem(lockfile.Plugin, file, place)
		item.Entries = item.Content
		return []*asset.Item{item}
	} else if file != "" && file != skillFile {
		item := newItem(lockfile.Skill, strings.TrimSuffix(file, ".md"), place)
		item.Documents = item.Content
		return []*asset.Item{item}
	}
	if slices.ContainsFunc(t.List(root), func(entry tree.Entry) bool { return entry.Name == skillFile }) {
		return []*asset.Item{skill(folderName, root)}
	}
	plugin := newItem(lockfile.Plugin, folderName, root)
	for _, entry := range EntryPoints(t, resolver, root, nil) {
		if t.Is(entry, tree.File) {
			asset.AddNew(&plugin.Entries, entry)
		} else {
			plugin.Missing = append(plugin.Missing, entry.Name)
		}
	}
	if len(plugin.Entries) > 0 {
		return []*asset.Item{plugin}
	}
	var skills []*asset.Item
	loose := false
	t.Walk(root, func(found tree.Found) bool {
		if found.Kind == tree.Dir && !found.IsLink && hasSkillFile(t.List(found.Place)) {
			skills = append(skills, skill(found.Base(), found.Place))
			return false
		}
		loose = loose || found.IsLink || found.Kind == tree.File
		return !found.IsLink && found.Base() != ".git"
	})
	if loose || len(skills) == 0 {
		rest := skill(folderName, root)
		rest.Missing = plugin.Missing
		skills = append(skills, rest)
	}
	return skills
}
