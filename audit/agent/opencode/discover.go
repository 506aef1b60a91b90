// Package opencode knows what OpenCode loads and from where. It is the only package that tells V1's rules
// from V2's, and it returns their union, so that a lock does not depend on which one is installed.
// It finds and names things; it hashes config values but no file.
package opencode

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// RuleFiles are put before the model from whichever folder they stand in.
var RuleFiles = []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"}

// externalFolders belong to other agents, and OpenCode takes their skills.
var externalFolders = []string{".claude", ".agents"}

// Scope says which assets to find.
type Scope struct {
	// Project is everything at and below the tree's root.
	Project bool
	// Global is everything that reaches the project from outside it.
	Global bool
	// Above are the folders around projects that count as global, besides the home folder.
	Above []tree.Place
	// Guard adds the project's dcg config, which decides what the guard blocks.
	Guard bool
	// Extra are globs of further files to lock.
	Extra []string
	// Opened are the real paths of folders in which OpenCode is known to be opened, whether or not they have configuration.
	Opened []string
	// Lock is the project's own lock, which is not a nested one wherever it lies.
	Lock tree.Place
	// Visit, if set, is shown each folder of the project, concurrently, so that nobody need walk it again.
	Visit func(dir tree.Place, entries []tree.Entry)
}

type discovery struct {
	*tree.Tree
	resolver *imports.Resolver
	asset.Inventory
	items map[lockfile.Key]*asset.Item
	// folders are those in which OpenCode could be opened: the root, and each that has configuration.
	folders    []tree.Place
	configDirs []tree.Place
	// listed counts the plugin entries read so far in each config.
	listed map[*asset.Config]int
	// packageIDs are the ids that package items take unless another spec has the same name.
	packageIDs map[*asset.Item]string
	// skillFiles has, for the folder of each skill, the files in it that may lead out of it.
	skillFiles map[string][]tree.Place
	// seen holds each file or folder that was already read in some role.
	seen map[string]bool
	// owner is the folder whose configuration is being read, and nested says that it is not the root.
	owner  tree.Place
	nested bool
}

// Discover finds what OpenCode would load. Errors are kept by the tree.
func Discover(t *tree.Tree, resolver *imports.Resolver, scope Scope) *asset.Inventory {
	d := &discovery{Tree: t, resolver: resolver, items: map[lockfile.Key]*asset.Item{}, seen: map[string]bool{}}
	d.listed, d.packageIDs = map[*asset.Config]int{}, map[*asset.Item]string{}
	d.folders, d.owner = []tree.Place{t.Project()}, t.Project()
	if scope.Project {
		d.project(scope)
	}
	projectDirs := slices.Clip(d.configDirs)
	if scope.Global {
		d.owner, d.nested = t.Project(), false
		d.global(scope.Above)
	}
	// Only now are all the folders known that a relative path can start from.
	for _, config := range d.Configs {
		d.declare(config)
	}
	if scope.Project || t.Personal {
		d.addedByPlugins()
	}
	d.separateSpecs()
	d.Items = slices.SortedFunc(maps.Values(d.items), byKey)
	for _, item := range d.Items {
		if item.Kind == lockfile.MCP {
			item.Servers = effectiveServers(item)
		}
	}
	holders := make(chan map[string][]*asset.Item)
	go func() { holders <- d.holders(scope) }()
	mentioned := d.readDocuments()
	loose := looseFiles{d, <-holders}
	loose.followMentions(mentioned)
	d.Items = append(d.Items, loose.find(projectDirs, scope.Extra)...)
	d.Supplied = d.supplied
	return &d.Inventory
}

func byKey(a, b *asset.Item) int { return a.Compare(b.Key) }

// survey finds the folders below the root that have configuration, and those that have a lock of their own. It leaves d as it is.
func (d *discovery) survey(scope Scope) (nested, locks []tree.Place) {
	var mu sync.Mutex
	d.Survey(func(dir tree.Place, entries []tree.Entry) bool {
		hasOwnLock := dir.Path != d.Root && has(entries, lockfile.FileName) && dir.Path != filepath.Dir(scope.Lock.Path) &&
			!d.Ignores(dir.Child(lockfile.FileName)) && !d.isUsers(dir)
		if scope.Visit != nil && !hasOwnLock {
			scope.Visit(dir, entries)
		}
		list := &nested
		if hasOwnLock {
			list = &locks
		} else if dir.Path == d.Root || !slices.ContainsFunc(entries, func(e tree.Entry) bool { return isConfiguration(e.Name) }) {
			return true
		}
		mu.Lock()
		defer mu.Unlock()
		*list = append(*list, dir)
		return list == &nested
	})
	byName := func(a, b tree.Place) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(slices.Values(nested), byName), slices.SortedFunc(slices.Values(locks), byName)
}

func (d *discovery) project(scope Scope) {
	var nested, locks []tree.Place
	var surveying sync.WaitGroup
	surveying.Go(func() { nested, locks = d.survey(scope) })
	d.folder(d.Project())
	if scope.Guard {
		d.guardConfig()
	}
	surveying.Wait()
	d.nested = true
	for _, dir := range nested {
		// Counted only if it yields something that a clone has, lest a file that git ignores change the lock.
		before := len(d.seen)
		d.owner = dir
		if d.folder(dir) && len(d.seen) > before && d.sharesConfiguration(dir) {
			d.folders = append(d.folders, dir)
		}
	}
	for _, path := range scope.Opened {
		if dir := d.Move(d.Project(), path); d.Project().Contains(dir) && !slices.Contains(d.folders, dir) {
			d.folders, d.OtherFolders = append(d.folders, dir), append(d.OtherFolders, dir)
		}
	}
	d.NestedLocks = locks
	for _, dir := range d.NestedLocks {
		lock := dir.Child(lockfile.FileName)
		d.item(lockfile.Config, lock.Name).AddSource(asset.Source{Place: lock})
	}
	d.submodules()
}

// isUsers holds for the folder of the user's own lock, which is no project's even when dotfiles put it in a repository.
func (d *discovery) isUsers(dir tree.Place) bool {
	return d.Home != "" && dir.Path == d.Resolve(d.Outside(UserDirs(d.Home, d.Env).Config)).Real
}

// sharesConfiguration reports whether a clone has any of a folder's configuration.
func (d *discovery) sharesConfiguration(dir tree.Place) bool {
	return slices.ContainsFunc(d.List(dir), func(entry tree.Entry) bool {
		shared := false
		look := func(place tree.Place) {
			shared = shared || !d.Is(place, tree.Missing) && !d.hidden(place) && !d.EmptyToGit(place)
		}
		if tree.IsOneOf(entry.Name, externalFolders...) {
			d.eachSpelling(dir.Child(entry.Name), "skills", look)
		} else if isConfiguration(entry.Name) {
			look(dir.Child(entry.Name))
		}
		return shared
	})
}

func has(entries []tree.Entry, name string) bool {
	_, found := tree.Find(entries, name)
	return found
}

// folder reads what OpenCode takes from a folder that it is opened in or below.
// It reports false for a config folder, which is no place to be opened in.
func (d *discovery) folder(dir tree.Place) bool {
	for _, name := range RuleFiles {
		d.eachSpelling(dir, name, func(file tree.Place) { d.plainFile(lockfile.Instruction, file) })
	}
	d.configFiles(dir)
	d.eachSpelling(dir, ".opencode", d.configDir)
	d.externalSkills(dir)
	return !tree.IsOneOf(dir.Base(), ".opencode")
}

// configDir reads a folder such as .opencode.
func (d *discovery) configDir(dir tree.Place) {
	if !d.enter(dir, tree.Dir, "config folder") {
		return
	}
	d.configDirs = append(d.configDirs, dir)
	d.configFiles(dir)
	d.dependencies(dir)
	for _, plural := range []string{"", "s"} {
		d.eachSpelling(dir, "plugin"+plural, d.pluginFolder)
		d.eachSpelling(dir, "tool"+plural, d.toolFolder)
		d.eachSpelling(dir, "agent"+plural, func(dir tree.Place) { d.markdownFolder(lockfile.Agent, dir, true) })
		d.eachSpelling(dir, "mode"+plural, func(dir tree.Place) { d.markdownFolder(lockfile.Agent, dir, false) })
		d.eachSpelling(dir, "command"+plural, func(dir tree.Place) { d.markdownFolder(lockfile.Command, dir, true) })
		d.eachSpelling(dir, "skill"+plural, func(dir tree.Place) { d.skillRoot(dir, false, nil) })
	}
}

// enter reports whether a place where OpenCode looks holds something of a kind, for the first time in a role.
func (d *discovery) enter(place tree.Place, kind tree.Kind, role string) bool {
	route, key := d.Resolve(place), role+"\x00"+place.Path
	if d.seen[key] || route.Kind == tree.Missing && len(route.Links) == 0 || d.hidden(place) {
		return false
	}
	if len(route.Links) > 0 {
		d.link(place)
	}
	if route.Kind == tree.Special {
		d.warn(place.Name, 0, "not a regular file, so it is not opened")
	}
	if route.Kind == kind {
		d.seen[key] = true
	}
	return route.Kind == kind
}

// hidden holds for nested configuration that git ignores. At the top level nothing is hidden.
func (d *discovery) hidden(place tree.Place) bool { return d.nested && d.Ignores(place) }

// link locks a link that OpenCode would follow, if its end is not in every clone. What lies behind it
// comes and goes with the machine, so the link is an asset by itself that stays the same.
func (d *discovery) link(place tree.Place) {
	dangling := d.Is(place, tree.Missing)
	if _, isLink := d.LinkTarget(place); !isLink ||
		!dangling && d.Tracked(place) && d.TrackedLink(place) && !d.Personal && !d.EmptyToGit(place) {
		return
	}
	if dangling && (d.IsEditorLock(place) || d.OutsideCheckout(place.Name)) { // git's index answers for the latter
		return
	}
	item := d.item(lockfile.Config, place.Name)
	if dangling && len(item.Links) == 0 && d.Visible(place) {
		d.warn(place.Name, 0, "the link leads nowhere, so OpenCode loads nothing from it")
	}
	item.AddSource(asset.Source{Place: place, Link: true})
	asset.AddNew(&item.Links, place)
}

// walk is Tree.Walk over what is not hidden, with links locked on the way.
func (d *discovery) walk(root tree.Place, visit func(tree.Found) bool) {
	d.Walk(root, func(found tree.Found) bool {
		if d.hidden(found.Place) {
			return false
		}
		if found.IsLink {
			d.link(found.Place)
		}
		return visit(found)
	})
}

func (d *discovery) item(kind lockfile.Kind, id string) *asset.Item {
	key := lockfile.Key{Kind: kind, ID: id}
	if d.items[key] == nil {
		d.items[key] = &asset.Item{Key: key}
	}
	return d.items[key]
}

// found records that a file or a folder is an item's, because of where it lies.
func (d *discovery) found(kind lockfile.Kind, id string, place tree.Place) *asset.Item {
	item := d.item(kind, id)
	item.AddSource(asset.Source{Place: place})
	asset.AddNew(&item.Content, place)
	return item
}

// plainFile locks a file, if it is there, under its own name.
func (d *discovery) plainFile(kind lockfile.Kind, place tree.Place) {
	if d.enter(place, tree.File, "file") {
		d.found(kind, place.Name, place)
	}
}

func (d *discovery) warn(path string, line int, format string, args ...any) {
	d.Warnings = append(d.Warnings, asset.Warning{Path: path, Line: line, Message: fmt.Sprintf(format, args...)})
}

// opened returns the folders in which OpenCode would read a config.
func (d *discovery) opened(config *asset.Config) []tree.Place {
	return slices.DeleteFunc(slices.Clone(d.folders), func(dir tree.Place) bool { return !config.Folder.Contains(dir) })
}
