package opencode

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/secret"
)

const skillFile = "SKILL.md"

// markdownFolder finds agents or commands. The id is the path below the folder, less ".md".
func (d *discovery) markdownFolder(kind lockfile.Kind, dir tree.Place, recursive bool) {
	if !d.enter(dir, tree.Dir, string(kind)) {
		return
	}
	d.walk(dir, func(found tree.Found) bool {
		if id, ok := cutExtension(found.Name[len(dir.Name)+1:], ".md"); ok && found.Kind == tree.File {
			asset.AddNew(&d.found(kind, id, found.Place).Documents, found.Place)
		}
		return recursive && !d.isGitFolder(found)
	})
}

// isGitFolder keeps a walk out of the repository of a folder that was cloned into place.
func (d *discovery) isGitFolder(found tree.Found) bool {
	return found.Base() == ".git" && d.Is(found.Child("HEAD"), tree.File) && d.Is(found.Child("objects"), tree.Dir)
}

func (d *discovery) externalSkills(dir tree.Place) {
	for _, name := range externalFolders {
		d.eachSpelling(dir, name, func(tool tree.Place) {
			if len(d.Resolve(tool).Links) > 0 && !d.hidden(tool) {
				d.link(tool)
			}
			d.eachSpelling(tool, "skills", func(root tree.Place) { d.skillRoot(root, true, nil) })
		})
	}
}

// skillRoot finds the skills below a folder: V1's at any depth, even one inside another, and V2's loose files.
// namedBy is the config entry that gave the folder, if one did.
func (d *discovery) skillRoot(root tree.Place, dotFolders bool, namedBy *asset.Declaration) {
	role := "skills"
	if d.nested {
		role = "skills that git does not ignore" // a config may still name the folder, and with it the rest
	}
	if !d.enter(root, tree.Dir, role) {
		return
	}
	add := func(id string, content, document tree.Place) {
		item := d.item(lockfile.Skill, id)
		item.AddSource(sourceOf(d.Tree, content, namedBy))
		asset.AddNew(&item.Content, content)
		asset.AddNew(&item.Documents, document)
	}
	// folders[n] is the folder whose entries have depth n+1; inSkill is the depth of the outermost skill around them.
	folders, inSkill := []tree.Place{root}, -1
	d.eachSpelling(root, skillFile, func(document tree.Place) {
		if document.Base() == skillFile && d.Is(document, tree.File) {
			inSkill = 0
		}
	})
	d.Walk(root, func(found tree.Found) bool {
		name := found.Base()
		folders = folders[:found.Depth]
		if found.Depth <= inSkill {
			inSkill = -1
		}
		// What lies behind a dot never reaches the model, but V1's terminal parses it, and so runs its frontmatter.
		belowDot := func() bool {
			return !dotFolders && slices.ContainsFunc(folders[1:], func(dir tree.Place) bool { return strings.HasPrefix(dir.Base(), ".") })
		}
		if found.IsLink && inSkill < 0 && !belowDot() && !d.hidden(found.Place) {
			d.link(found.Place) // inside a skill, links are part of its content
		}
		switch dir := folders[found.Depth-1]; {
		case found.Kind == tree.Dir:
			if d.isGitFolder(found) || inSkill < 0 && d.hidden(found.Place) {
				return false
			}
			if found.IsLink && (inSkill >= 0 || belowDot()) && d.leadsAbove(found.Place) {
				return false
			}
			folders = append(folders, found.Place)
			if inSkill < 0 && hasSkillFile(d.List(found.Place)) {
				inSkill = found.Depth
			}
			return true
		case found.Kind != tree.File:
		case name == skillFile || inSkill < 0 && found.Depth > 1 && tree.IsOneOf(name, skillFile) && !d.hidden(found.Place):
			if !belowDot() || runsFrontmatter(d.head(found.Place)) {
				add(dir.Base(), dir, found.Place)
			}
		case inSkill >= 0:
			d.noteSkillFile(folders[inSkill], found)
		case found.Depth == 1 && tree.IsOneOf(path.Ext(name), ".md") && !d.hidden(found.Place):
			if name[0] != '.' || runsFrontmatter(d.head(found.Place)) {
				add(cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name), found.Place, found.Place)
			}
		}
		return false
	})
}

// leadsAbove holds for a link to a folder around the repository, such as "/". Inside a skill that is a finding, not a place to search.
func (d *discovery) leadsAbove(link tree.Place) bool {
	return tree.Place{Path: d.Resolve(link).Real}.Contains(d.Parent(d.Top()))
}

func hasSkillFile(entries []tree.Entry) bool {
	entry, _ := tree.Find(entries, skillFile)
	return entry.Kind == tree.File
}

// sourceOf says why a path that a config may have named is loaded.
// If git does not track the config, the path is loaded only where the config is.
func sourceOf(t *tree.Tree, place tree.Place, namedBy *asset.Declaration) asset.Source {
	if namedBy != nil && !t.Tracked(namedBy.Config.Place) {
		return asset.Source{Place: namedBy.Config.Place, Line: namedBy.Line}
	}
	return asset.Source{Place: place}
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// fetched notes an entry that is a URL.
func fetched(item *asset.Item, config *asset.Config, written string) bool {
	if !isURL(written) && !isURL(config.Expand(written)) {
		return false
	}
	item.Unlockable = append(item.Unlockable, "what OpenCode fetches from "+cmp.Or(secret.Origin(written), "a URL"))
	return true
}

// skillSources reads the `skills` key. Its paths start from the folder that OpenCode is opened in.
func (d *discovery) skillSources(item *asset.Item, decl asset.Declaration) {
	config, value := decl.Config, decl.Value
	for _, list := range [][]string{value.Strings(), value.Inherited("paths").Strings(), value.Inherited("urls").Strings()} {
		for _, written := range list {
			if fetched(item, config, written) || config.Expand(written) == "" {
				continue
			}
			for _, dir := range d.opened(config) {
				if root := d.locate(config, dir, written); !d.isUnsetAnchor(root) {
					d.skillRoot(root, false, &decl)
				}
			}
			d.noteIfMissing(item, decl, d.locate(config, config.Folder, written), "")
		}
	}
}

// instructions reads the key of that name. A relative pattern is tried in every
// folder from the one that OpenCode is opened in up to the root of the repository.
func (d *discovery) instructions(item *asset.Item, decl asset.Declaration) {
	config := decl.Config
	var dirs []tree.Place
	seen := map[string]bool{}
	for _, dir := range d.opened(config) {
		for ; !seen[dir.Path] && d.Top().Contains(dir); dir = d.Parent(dir) {
			seen[dir.Path], dirs = true, append(dirs, dir)
		}
	}
	namedBy := sourceOf(d.Tree, tree.Place{}, &decl).Name // empty where each file is its own source
	for _, written := range decl.Value.Strings() {
		if fetched(item, config, written) {
			continue
		}
		// The folder is named as written; only the rest is a pattern.
		cut := strings.LastIndexAny(written[:globStart(written)], `/\`) + 1
		if globStart(written) == len(written) {
			cut = len(written)
		}
		for _, dir := range dirs {
			base := d.locate(config, dir, cmp.Or(written[:cut], "."))
			pattern := config.Expand(written[cut:])
			// Many nested configs may each name the same glob, and each is tried from the root too.
			search := strings.Join([]string{"instructions", base.Name, base.Path, written, pattern, namedBy}, "\x00")
			if d.seen[search] || d.isUnsetAnchor(base) {
				continue
			}
			d.seen[search] = true
			matches := slices.DeleteFunc(d.Glob(base, pattern), d.inSuppliedPackage)
			if cut == len(written) && d.Is(base, tree.File) {
				matches = []tree.Place{base}
			}
			for _, file := range matches {
				found := d.item(lockfile.Instruction, file.Name)
				found.AddSource(sourceOf(d.Tree, file, &decl))
				asset.AddNew(&found.Content, file)
			}
		}
	}
}

// isUnsetAnchor holds where a variable with no value has left the root of the file system, which is not to be searched.
func (d *discovery) isUnsetAnchor(dir tree.Place) bool {
	return jsonc.HasReference(dir.Name) && d.Parent(dir).Path == dir.Path
}

// inSuppliedPackage holds for a file that is there only once V1 has run, and changes with its version.
func (d *discovery) inSuppliedPackage(file tree.Place) bool {
	pkg, ok := lockfile.PackageOf(file.Name)
	return ok && d.supplied(lockfile.PackageName(pkg), file)
}

// globStart is the offset of the first wildcard outside a reference, or the length of the text.
func globStart(text string) int {
	for i := 0; i < len(text); i++ {
		if rest := text[i:]; (strings.HasPrefix(rest, "{env:") || strings.HasPrefix(rest, "{file:")) && strings.Contains(rest, "}") {
			i += strings.Index(rest, "}")
		} else if strings.IndexByte("*?[{", text[i]) >= 0 {
			return i
		}
	}
	return len(text)
}
