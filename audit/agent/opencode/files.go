package opencode

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// writtenByOpenCode is what it keeps in a config folder, besides the manifest and the configs, which are locked by value.
var writtenByOpenCode = []string{".gitignore", "node_modules", "package-lock.json", "bun.lock", "bun.lockb", "plans"}

// looseFiles finds the files that no other item holds. Prompts and scripts name them in more ways than can be followed.
type looseFiles struct {
	*discovery
	// holders has, by name, the items that hold a file or a whole folder. A nil item stands for one that is always there.
	holders map[string][]*asset.Item
}

// find returns, in order, the items for the rest of each config folder of the project, and for what the setting `extra` names.
func (l looseFiles) find(configDirs []tree.Place, extra []string) (items []*asset.Item) {
	for _, dir := range configDirs {
		isInstallation := l.Home != "" && filepath.Dir(dir.Path) == l.Home
		l.walkLoose(dir, false, func(found tree.Found) (string, bool) {
			name := found.Base()
			if found.Depth == 1 && (slices.Contains(writtenByOpenCode, name) || strings.HasSuffix(name, ".tui-migration.bak") ||
				isInstallation && name == "bin") {
				return "", false
			}
			entry, _, _ := strings.Cut(found.Name[len(dir.Name)+1:], "/")
			return dir.Name + "/" + entry, true
		})
	}
	for _, glob := range extra {
		l.extra(path.Clean(glob))
	}
	for key, item := range l.items {
		if key.Kind == lockfile.File {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, byKey)
	return items
}

func (d *discovery) holders(scope Scope) map[string][]*asset.Item {
	holders := make(map[string][]*asset.Item, len(d.items))
	lock := d.Move(d.Project(), scope.Lock.Path).Name
	for _, name := range []string{settings.ProjectFile, lock, filepath.ToSlash(lockfile.Temporary(lock))} {
		holders[name] = []*asset.Item{nil}
	}
	for _, dir := range d.NestedLocks {
		holders[dir.Name] = []*asset.Item{nil}
	}
	for _, item := range d.items {
		hold := func(place tree.Place) {
			if list := holders[place.Name]; len(list) == 0 || list[len(list)-1] != item {
				holders[place.Name] = append(list, item)
			}
		}
		for _, places := range [][]tree.Place{item.Content, item.Links} {
			for _, place := range places {
				hold(place)
			}
		}
		for _, source := range item.Sources {
			if !source.Link && !slices.Contains(item.Content, source.Place) && d.Is(source.Place, tree.File) {
				hold(source.Place)
			}
		}
		// A file that stands for a secret is in no asset, and must not get into one this way.
		for _, decl := range item.Declarations {
			for _, written := range fileReferences(decl.Value) {
				if file := d.Locate(decl.Config.Dir, written, jsonc.ExpandEnv(written, d.Env)); d.Is(file, tree.File) {
					hold(d.Move(d.Project(), file.Path))
				}
			}
		}
	}
	return holders
}

func fileReferences(value *jsonc.Value) []string {
	paths := jsonc.FileReferences(value.Text)
	for _, item := range value.Items {
		paths = append(paths, fileReferences(item)...)
	}
	for _, member := range value.Members {
		paths = append(paths, fileReferences(member.Value)...)
	}
	return paths
}

// held counts only an item that every machine with the file has too, or a clone would find the file loose.
func (l looseFiles) held(place tree.Place) bool {
	return slices.ContainsFunc(l.holders[place.Name], func(item *asset.Item) bool {
		return item == nil || slices.ContainsFunc(item.Sources, func(source asset.Source) bool {
			return source.Name == place.Name || l.Tracked(source.Place)
		}) || !l.Tracked(place)
	}) || l.seen["config\x00"+place.Path]
}

// walkLoose gives each loose file below a folder to the item that choose names, and enters the folders that choose accepts.
func (l looseFiles) walkLoose(root tree.Place, evenIgnored bool, choose func(tree.Found) (id string, enter bool)) {
	l.Walk(root, func(found tree.Found) bool {
		id, enter := choose(found)
		if id == "" && (!enter || found.Kind != tree.Dir) || l.held(found.Place) || l.IsJunk(found.Place) ||
			!evenIgnored && l.Ignores(found.Place) || l.IsWorkTree(found.Place) {
			return false
		}
		// A link is followed to what every clone has, but not to a folder around it, which is all the project's source.
		if found.IsLink && (found.Kind == tree.Missing || !l.Tracked(found.Place) || l.EmptyToGit(found.Place) ||
			l.Real(found.Place).Contains(l.Real(root))) || found.Kind == tree.Special {
			if id != "" {
				l.addLoose(id, found)
			}
			return false
		}
		if found.Kind == tree.File {
			found.IsLink = false
			l.addLoose(id, found)
		}
		return true
	})
}

func (l looseFiles) addLoose(id string, found tree.Found) {
	item := l.item(lockfile.File, id)
	if len(item.Sources) == 0 {
		entry := l.Named(id)
		_, isLink := l.LinkTarget(entry)
		item.AddSource(asset.Source{Place: entry, Link: isLink})
	}
	if l.holders[found.Name] = []*asset.Item{nil}; found.IsLink {
		item.Links = append(item.Links, found.Place)
	} else {
		item.Content = append(item.Content, found.Place)
	}
}

// extra locks the files that a glob matches, and all that is in the folders that it matches.
func (l looseFiles) extra(glob string) {
	base, rest := doublestar.SplitPattern(glob)
	named := l.Join(l.Project(), base)
	root := named
	if !strings.ContainsAny(rest, `*?[{\`) {
		named = named.Child(rest)
	}
	if !l.Top().Contains(root) {
		l.warn(settings.ProjectFile, 0, "extra: %s lies outside the repository, so it is not locked", glob)
		return
	}
	selector, matched := settings.Selectors{"path:" + glob}, false
	// What is named outright is wanted even if git ignores it.
	l.walkLoose(root, named != l.Project() && !l.Tracked(named), func(found tree.Found) (string, bool) {
		if !selector.Path(found.Name) {
			return "", strings.Contains(rest, "**") || found.Depth <= strings.Count(rest, "/")
		}
		matched = true
		return topEntry(found.Name), true
	})
	if !matched && l.Tracked(named) && l.Tracked(named.Child("any")) {
		l.warn(settings.ProjectFile, 0, "extra: %s matches nothing", glob)
	}
}

// topEntry is the first segment of a name that is no step up.
func topEntry(name string) string {
	below := name
	for strings.HasPrefix(below, "../") || strings.HasPrefix(below, "./") {
		_, below, _ = strings.Cut(below, "/")
	}
	entry, _, _ := strings.Cut(below, "/")
	return name[:len(name)-len(below)] + entry
}
