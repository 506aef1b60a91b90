package other

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/hash"
)

// config locks a file by value, and follows its commands and the paths that it names.
func (d *discovery) config(r reading, file tree.Place) {
	text, whole := d.Read(file, jsonc.MaxSize)
	doc, err := parse(r.format, text)
	if !whole {
		err = &jsonc.SyntaxError{Reason: fmt.Sprintf("it is larger than the limit of %d MiB for a config", jsonc.MaxSize>>20)}
	}
	if syntax, broken := errors.AsType[*jsonc.SyntaxError](err); broken {
		d.warn(r, file, syntax.Line, syntax.Reason+", so it is locked as bytes")
		d.unlockable(r, file, "what "+file.Name+" runs, as it does not parse")
		if item := d.item(r, file); d.claim(file) {
			item.Content, item.Private = append(item.Content, file), append(item.Private, file.Name)
		}
		return
	}
	root := r.counted(doc.Root)
	if len(root.Members) == 0 && (r.isPartial() || r.tasks) {
		return
	}
	if folders := doc.Root.Get("folders").List(); r.workspace && len(folders) > 0 {
		r.folder = d.Join(r.folder, folders[0].Get("path").Str())
		r.own = r.folder
	}
	isNew := d.claim(file)
	if earlier := d.items[file.Name]; !isNew && earlier != nil && r.format == inDotenv && !r.isPartial() && r.id == "" && !d.held(file) {
		// A server's envFile counts whole, though it was first read for the few names that steer an agent.
		isNew, earlier.Declarations, earlier.Fields, earlier.Unlockable = true, nil, nil, nil
	}
	if isNew {
		item, config := d.item(r, file), &asset.Config{Place: file, Doc: doc, Dir: d.Parent(file), Folder: r.folder}
		for _, decl := range declarations(config, root) {
			item.Declarations, item.Fields = append(item.Declarations, decl), append(item.Fields, fields(decl)...)
			if slices.Contains(r.fetched, decl.Path[0]) && len(decl.Value.Members) > 0 {
				item.Unlockable = append(item.Unlockable, "what "+r.name+" fetches for "+decl.Path[0])
			}
		}
		if r.format == inDotenv {
			item.Unlockable = append(item.Unlockable, "the values in "+file.Name)
		}
	}
	d.commands(r, file, doc, root, nil)
	d.pointersIn(r, file, "", root)
	if prompt := root.Get("prompt"); prompt != nil {
		d.pull(r, file, bracedMentions(prompt.Text, doc.Line(prompt.Start)))
	}
}

func declarations(config *asset.Config, root *jsonc.Value) (list []asset.Declaration) {
	if !root.Is(jsonc.Object) {
		root = &jsonc.Value{Members: []jsonc.Member{{Key: "value", Value: root}}}
	}
	for _, member := range root.Members {
		if member.Key != "$schema" {
			line := config.Doc.Line(member.Start)
			list = append(list, asset.Declaration{Config: config, Path: []string{member.Key}, Value: member.Value, Line: line})
		}
	}
	return list
}

// pointersIn follows the paths below a key of a config.
func (d *discovery) pointersIn(r reading, file tree.Place, key string, value *jsonc.Value) {
	const longestKey = 256
	for _, item := range value.Items {
		d.pointersIn(r, file, key, item)
	}
	var names []string
	for _, member := range value.Members {
		if member.Value.Is(jsonc.Bool) && member.Value.Text == "true" {
			names = append(names, member.Key)
		} else if len(key) < longestKey {
			d.pointersIn(r, file, strings.TrimPrefix(key+"."+member.Key, "."), member.Value)
		}
	}
	if value.Str() != "" {
		names = append(names, value.Text)
	}
	for _, p := range r.pointers {
		if len(names) > 0 && matches(p.key, key) {
			for _, name := range names {
				d.point(r, file, p, name)
			}
		}
	}
}

// point looks for a path from each folder that agents start one from.
func (d *discovery) point(r reading, config tree.Place, p pointer, name string) {
	const mostSearches = 4096
	dirs := []tree.Place{r.own, d.Parent(config)}
	if d.isSpent(config) {
		return
	} else if p.everywhere {
		dirs = d.foldersBelow(r.folder)
		d.spend(r, config, len(dirs)*(itemCost+len(name)))
	} else if p.below != "" {
		d.spend(r, config, mostWork/mostSearches)
	}
	for _, variable := range slices.Concat(r.folderVariables, r.ownVariables) {
		name = strings.Replace(name, "${"+variable+"}", ".", 1)
	}
	for _, dir := range dirs {
		switch place := d.Locate(dir, name, name); {
		case p.below == "" || !d.Is(place, tree.Dir) || p.format == skill && d.Is(place.Child(skillFile), tree.File):
			d.named(r, p.format, place)
		case d.Tracked(place):
			r.file = file{format: p.format}
			d.find(r, place, p.below)
		}
	}
}

// foldersBelow gives a folder and all below it.
func (d *discovery) foldersBelow(top tree.Place) []tree.Place {
	all := d.folders()
	if top.Name == "." {
		return all
	}
	start, _ := slices.BinarySearchFunc(all, tree.Place{Name: top.Name + "/"}, byName)
	end, _ := slices.BinarySearchFunc(all, tree.Place{Name: top.Name + "0"}, byName) // the byte after a slash
	return append([]tree.Place{top}, all[start:end]...)
}

// ShownValues returns, by digest, the values in a config's text that a report may print.
// It lets a diff look a locked digest up in an older version of the file.
func ShownValues(name string, text []byte) map[hash.Digest]string {
	shown, f := map[hash.Digest]string{}, inJSON
	if strings.EqualFold(path.Ext(name), ".toml") {
		f = inTOML
	}
	doc, err := parse(f, text)
	if err != nil {
		return shown
	}
	for _, decl := range declarations(&asset.Config{Doc: doc}, doc.Root) {
		for _, field := range fields(decl) {
			if field.Shown != "" {
				shown[field.Digest] = field.Shown
			}
		}
	}
	return shown
}

// EachPrompt visits the text for a model at any depth of the value under a key, with its offset.
func EachPrompt(key string, value *jsonc.Value, visit func(prompt string, offset int)) {
	if value.Is(jsonc.String) && slices.Contains(promptKeys, key) {
		visit(value.Text, value.Start)
	}
	for _, item := range value.Items {
		EachPrompt(key, item, visit)
	}
	for _, member := range value.Members {
		EachPrompt(member.Key, member.Value, visit)
	}
}

// IsAddressKey reports whether the strings of a key may be a URL or a command line.
func IsAddressKey(key string) bool { return slices.Contains(schema.Addresses, key) }

// RedirectsModel reports whether the value at the end of some keys says where the user's prompts and key are sent.
func RedirectsModel(keys []string) bool {
	return slices.ContainsFunc(endpointKeys, func(glob string) bool { return matches(glob, strings.Join(keys, ".")) })
}
