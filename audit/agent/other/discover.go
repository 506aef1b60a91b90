// Package other finds the project files of the coding agents other than OpenCode: those that run code or steer a model.
// All that it knows of each agent is in table.go. It finds and names things; it hashes config values but no file.
package other

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"integrity/audit/asset"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// Survey collects the folders that may hold such files, during someone else's walk of the project.
type Survey struct {
	mu sync.Mutex
	// all is every folder, for a config that gives its instruction files another name.
	all, configured []tree.Place
}

// Visit takes one folder. It is safe for concurrent use.
func (s *Survey) Visit(dir tree.Place, entries []tree.Entry) {
	configured := slices.ContainsFunc(entries, func(entry tree.Entry) bool { return startsAPath(entry.Name) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all = append(s.all, dir); configured {
		s.configured = append(s.configured, dir)
	}
}

// startsAPath is asked about every file of a repository, so the first letter sorts most of them out.
func startsAPath(name string) bool {
	byLetter, isSpelled := firstSegments(), func(segment string) bool { return spells(segment, name) }
	return slices.ContainsFunc(byLetter[name[0]|0x20], isSpelled) || slices.ContainsFunc(byLetter['*'], isSpelled)
}

// spells is matches for a name, or for a star and an extension, in any letter case.
func spells(segment, name string) bool {
	if extension, isGlob := strings.CutPrefix(segment, "*"); isGlob {
		return len(name) >= len(extension) && strings.EqualFold(name[len(name)-len(extension):], extension)
	}
	return strings.EqualFold(segment, name)
}

var firstSegments = sync.OnceValue(func() *[256][]string {
	var byLetter [256][]string
	for _, a := range agents {
		for _, f := range a.files {
			if segment, _, _ := strings.Cut(f.path, "/"); !slices.Contains(byLetter[segment[0]|0x20], segment) {
				byLetter[segment[0]|0x20] = append(byLetter[segment[0]|0x20], segment)
			}
		}
	}
	return &byLetter
})

// Launched returns the name of the agent that a command line starts, or "" if it is none of these.
func Launched(command []string) string {
	for _, a := range agents {
		if slices.Contains(a.programs, launcher.ProgramName(command[0])) {
			return a.name
		}
	}
	return ""
}

type discovery struct {
	*tree.Tree
	// folders gives every folder of the project, in order.
	folders func() []tree.Place
	items   map[string]*asset.Item
	// holders has, by path, OpenCode's items that hold a file or a whole folder.
	holders map[string][]*asset.Item
	// seen holds what was already locked, or read in some format.
	seen map[any]bool
	// work is what was spent on each file.
	work map[tree.Place]int
}

// reading is how, and for whom, a file is read.
type reading struct {
	*agent
	file
	// folder is the one that the agent is opened in, and own that of the plugin or the skill, or else the same.
	folder, own tree.Place
	// id, if set, is that of the folder's asset which takes the file.
	id string
	// mount is the path at which a dev container has the folder, and subfolder where below it the container is opened.
	mount, subfolder string
}

// Discover adds the items of the surveyed folders to OpenCode's inventory, less the files that it holds. Errors are kept by the tree.
func (s *Survey) Discover(t *tree.Tree, inventory *asset.Inventory) {
	if len(s.configured) == 0 {
		return
	}
	d := &discovery{Tree: t, items: map[string]*asset.Item{}, seen: map[any]bool{}, work: map[tree.Place]int{}}
	d.holders = make(map[string][]*asset.Item, len(inventory.Items))
	for _, item := range inventory.Items {
		for _, place := range item.Content {
			d.holders[place.Path] = append(d.holders[place.Path], item)
		}
	}
	slices.SortFunc(s.configured, byName)
	d.folders = sync.OnceValue(func() []tree.Place { return slices.SortedFunc(slices.Values(s.all), byName) })
	for _, dir := range s.configured {
		for i := range agents {
			d.findAll(reading{agent: &agents[i], folder: dir, own: dir}, agents[i].files)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.items)) {
		inventory.Items = append(inventory.Items, d.items[id])
	}
}

func byName(a, b tree.Place) int { return strings.Compare(a.Name, b.Name) }

func (d *discovery) findAll(r reading, files []file) {
	for _, r.file = range files {
		d.find(r, r.own, r.path)
	}
}

// find reads what a path matches. Like OpenCode's discovery it takes any letter case, as macOS and Windows do.
func (d *discovery) find(r reading, dir tree.Place, pattern string) {
	segment, rest, _ := strings.Cut(pattern, "/")
	if segment == "**" {
		d.walk(r, dir, func(file tree.Place) { d.read(r, file) })
		return
	}
	for _, entry := range d.List(dir) {
		if !matches(segment, entry.Name) {
			continue
		}
		switch place := dir.Child(entry.Name); {
		case !d.enter(r, place):
		case rest != "":
			d.find(r, place, rest)
		default:
			d.read(r, place)
		}
	}
}

func matches(glob, name string) bool {
	if !strings.ContainsAny(strings.TrimPrefix(glob, "*"), "*{") {
		return spells(glob, name)
	}
	// A slash in a key is no separator.
	return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ReplaceAll(strings.ToLower(name), "/", " "))
}

// walk visits the project's files below a folder.
func (d *discovery) walk(r reading, dir tree.Place, visit func(tree.Place)) {
	d.Walk(dir, func(found tree.Found) bool {
		if found.Kind == tree.Dir && r.format == skill && d.skillHeld(r, found.Place) || !d.enter(r, found.Place) {
			return false
		}
		if found.Kind != tree.Dir {
			visit(found.Place)
		}
		return true
	})
}

// enter reports whether an entry is the project's, and is to be read. What git ignores is someone's own. A link is locked on the way.
func (d *discovery) enter(r reading, place tree.Place) bool {
	if d.Ignores(place) || d.IsJunk(place) {
		return false
	}
	if _, isLink := d.LinkTarget(place); !isLink {
		return !d.IsWorkTree(place)
	}
	if d.OutsideCheckout(place.Name) { // git's index answers for it
		return false
	}
	// Behind a link to a folder around it lies all the project's source.
	followed := d.Tracked(place) && !d.Is(place, tree.Missing) && !d.EmptyToGit(place) && !d.Real(place).Contains(d.Real(d.Parent(place)))
	// Of a file that is mostly not an agent's, such as .env, a link says nothing.
	if r.isPartial() && (followed || r.format == inDotenv) || d.holds(place.Path) {
		return followed
	}
	type linked string
	if d.first(linked(place.Path)) {
		item := d.item(r, place)
		item.Links, item.Sources[0].Link = append(item.Links, place), r.id == ""
		if !followed {
			item.Unlockable = append(item.Unlockable, "what the link "+place.Name+" leads to")
		}
	}
	return followed
}

// held reports whether OpenCode's classes have the bytes at a place, under this name or the one that its links lead to.
func (d *discovery) held(place tree.Place) bool {
	return d.holds(place.Path) || d.holds(d.Resolve(place).Real)
}

// holds counts only an item that every clone has.
func (d *discovery) holds(file string) bool {
	inEveryClone := func(item *asset.Item) bool {
		return slices.ContainsFunc(item.Sources, func(source asset.Source) bool { return d.Tracked(source.Place) })
	}
	for ; len(file) > len(d.Root) && tree.Within(file, d.Root); file = filepath.Dir(file) {
		if slices.ContainsFunc(d.holders[file], inEveryClone) {
			return true
		}
	}
	return false
}

// read takes in a file or a folder that enter has accepted.
func (d *discovery) read(r reading, place tree.Place) {
	kind := d.Resolve(place).Kind
	if kind == tree.File {
		r.format = formatOf(r.format, place.Name)
	}
	type visit struct {
		path, folder string
		format       format
		whole        bool
	}
	key := visit{place.Path, r.folder.Path, r.format, !r.isPartial()}
	if r.format == memory || r.format == rules {
		key.folder = "" // its imports are the same from any
	}
	switch {
	case !d.first(key):
	case kind == tree.Special && r.format != inDotenv && !r.isPartial(): // a password manager may serve an .env as a FIFO
		d.warn(r, place, 0, "not a regular file, so it is not opened")
	case kind == tree.Dir && r.format == skill:
		d.skill(r, place)
	case kind == tree.Dir && r.format == plugin:
		r.own = place
		d.findAll(r, r.plugin)
	case kind == tree.Dir && r.format == marketplace:
		r.own = place
		d.findAll(r, r.marketplace)
	case kind != tree.File:
	case r.format == inJSON, r.format == inTOML, r.format == inDotenv:
		d.config(r, place)
	default:
		d.text(r, place)
	}
}

// formatOf corrects the format of a folder's files by a file's own name.
func formatOf(listed format, name string) format {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case secret.FormatOf(name) == secret.Dotenv && secret.File(name):
		return inDotenv
	case listed == marketplace:
		return inJSON
	case listed == inTOML && extension != ".toml", (listed == prompt || listed == skill) && extension != ".md":
		return opaque
	}
	return listed
}

// skill makes one asset of a folder. It may be a plugin too.
func (d *discovery) skill(r reading, dir tree.Place) {
	r.own, r.id = dir, cmp.Or(r.id, dir.Name)
	if r.plugin != nil && d.Is(d.Join(dir, r.plugin[0].path), tree.File) {
		d.findAll(r, r.plugin)
	}
	if d.skillHeld(r, dir) {
		d.find(r, dir, skillFile)
		return
	}
	d.walk(r, dir, func(file tree.Place) { d.read(r, file) })
}

const skillFile = "SKILL.md"

// skillHeld is held for a skill's folder. OpenCode's class has it too where a sparse checkout hides the file that makes it a skill.
func (d *discovery) skillHeld(r reading, dir tree.Place) bool {
	return d.held(dir) || r.openCodeToo && d.OutsideCheckout(dir.Child(skillFile).Name)
}

// item returns the asset that takes a file.
func (d *discovery) item(r reading, place tree.Place) *asset.Item {
	if r.id != "" && r.id != place.Name {
		place = d.Named(r.id)
	}
	if d.items[place.Name] == nil {
		d.items[place.Name] = &asset.Item{Key: lockfile.Key{Kind: lockfile.Other, ID: place.Name}, Sources: []asset.Source{{Place: place}}}
	}
	return d.items[place.Name]
}

// claim reports whether a file is still to be locked, and takes it that the caller does so.
func (d *discovery) claim(file tree.Place) bool {
	type locked string
	return !d.held(file) && d.first(locked(file.Path))
}

// first reports whether a key is new.
func (d *discovery) first(key any) bool {
	seen := d.seen[key]
	d.seen[key] = true
	return !seen
}

// named reads what a config or a text names, if that is the project's.
func (d *discovery) named(r reading, format format, place tree.Place) bool {
	if d.Is(place, tree.Missing) || !d.Tracked(place) {
		return false
	}
	if r.file = (file{format: format}); r.id != "" && !lockfile.Within(place.Name, r.id) {
		r.id = ""
	}
	d.read(r, place)
	return true
}

func (d *discovery) warn(r reading, file tree.Place, line int, message string) {
	if item, warning := d.item(r, file), (asset.Warning{Path: file.Name, Line: line, Message: message}); d.first(warning) {
		item.Warnings = append(item.Warnings, warning)
	}
}
