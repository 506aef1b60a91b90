package tree

import (
	"path/filepath"
	"slices"

	"integrity/hash"
	"integrity/lockfile"
)

// SpecialTarget stands in Links for a device, a socket or a FIFO.
const SpecialTarget = "(not a regular file)"

// Content gathers the files of one asset, without reading them.
type Content struct {
	// Files holds each file with its real path.
	Files []ContentFile
	// Own is how many of the first Files the caller knows to be this asset's alone.
	Own   int
	Links []ContentLink
	// Installed are the names of what git does not track, packages aside.
	Installed []string

	tree *Tree
	Rules
	// entered maps the real path of every folder that was walked to its name.
	entered map[string]string
	// junk names what was passed over, and is wanted after all if code imports it.
	junk map[string]bool
	// pending are the links still to follow. They wait until the folder itself is done, so that
	// a link into it adds nothing.
	pending []pendingLink
	// The package that was last asked about: its files come one after another.
	lastPackage string
	lastWhole   bool
}

// Rules are the choices that Content leaves to its caller.
type Rules struct {
	// Skip leaves out a file or a folder.
	Skip func(Place) bool
	// Whole says whether a package gets one digest, rather than a line for each file.
	Whole func(name string, inIndex bool) bool
	// KeepBytecode takes in Python's caches too. In a download, they are not this machine's own.
	KeepBytecode bool
}

// ContentFile is a file to hash.
type ContentFile struct {
	Place
	// Package is the name of the package whose one digest the file belongs in, if any.
	Package string
	// Digest is for whoever hashes the file to fill in.
	Digest hash.Digest
	// Shared says that Digest also stands for another file of the same name.
	Shared bool
	// Pointer says that it holds a Git LFS pointer.
	Pointer bool
	// NoCR says that it is known to hold no carriage return, and so need not be read again for its line ends.
	NoCR bool
}

// ContentLink is a link inside an asset.
type ContentLink struct {
	Name, Target, Package string
	// Dangling says that it leads nowhere; Escapes, that it leaves both the asset and the project.
	Dangling, Escapes bool
}

// inherited is what a folder hands down to its entries.
type inherited struct {
	installed bool // at or below a name that is already in Installed
	inModules bool
	depth     int
}

type pendingLink struct {
	Place
	inherited
	index int
}

// NewContent starts an empty Content.
func (t *Tree) NewContent(rules Rules) *Content {
	return &Content{tree: t, Rules: rules, entered: map[string]string{}}
}

// Add gathers the file or the whole folder at a place that OpenCode loads, wherever its links lead.
func (c *Content) Add(place Place) { c.add(place, inherited{}) }

// AddPackage is Add for an npm package, or a node_modules folder.
func (c *Content) AddPackage(place Place) { c.add(place, inherited{inModules: true}) }

// AddLink records a link without following it.
func (c *Content) AddLink(place Place) {
	if target, ok := c.tree.LinkTarget(place); ok && !c.Skip(place) {
		c.Links = append(c.Links, ContentLink{Name: place.Name, Target: target})
		if !c.tree.TrackedLink(place) {
			c.Installed = append(c.Installed, place.Name)
		}
	}
}

// Has reports whether the file at a place was gathered with a folder, under that name.
func (c *Content) Has(file Place) bool {
	name, entered := c.entered[c.tree.Resolve(Place{file.Name, filepath.Dir(file.Path)}).Real]
	kind, _ := c.tree.kind(file.Path) // an error shows when the file is added
	return entered && kind == File && (Place{Name: name}).Child(filepath.Base(file.Path)).Name == file.Name && !c.junk[file.Name]
}

func (c *Content) add(place Place, at inherited) {
	t, route := c.tree, c.tree.Resolve(place)
	if route.Kind == Missing || c.Skip(place) || at.inModules && c.entered[route.Real] != "" {
		return
	}
	if route.Kind == Dir && t.inRepository(route.Real) {
		c.Files = slices.Grow(c.Files, len(t.Repo.Index.Below(t.gitPath(route.Real))))
	}
	c.entry(Place{place.Name, route.Real}, route.Kind, t.Tracked(place), at)
	for len(c.pending) > 0 && t.Err() == nil {
		link := c.pending[0]
		c.pending = c.pending[1:]
		to := t.Resolve(link.Place)
		c.Links[link.index].Dangling = to.Kind == Missing
		if !Within(to.Real, route.Real) && (t.Personal || !Within(to.Real, t.top)) {
			c.Links[link.index].Escapes = true
		} else if end := (Place{link.Name, to.Real}); !c.Skip(end) && (to.Kind == File || to.Kind == Dir && c.entered[to.Real] == "") {
			c.entry(end, to.Kind, t.Tracked(link.Place), link.inherited)
		}
	}
}

// entry takes a place with its real path.
func (c *Content) entry(place Place, kind Kind, tracked bool, at inherited) {
	pkg := ""
	if at.inModules && kind != Dir {
		pkg = c.packageOf(place)
		tracked = tracked || c.tree.Repo == nil // with no git to ask, a package in lines came from an archive of the repository
	}
	if inPackage := pkg != "" || at.inModules && kind == Dir; !at.installed && !inPackage && (!tracked || kind == Special) {
		c.Installed, at.installed = append(c.Installed, place.Name), true
	}
	switch kind {
	case File:
		c.Files = append(c.Files, ContentFile{Place: place, Package: pkg})
	case Dir:
		files, links, marks := len(c.Files), len(c.Links), len(c.Installed)
		c.folder(place, tracked, at)
		// A folder with nothing to lock, such as __pycache__, leaves no trace.
		if files == len(c.Files) && links == len(c.Links) && marks > 0 && c.Installed[marks-1] == place.Name {
			c.Installed = c.Installed[:marks-1]
		}
	case Link:
		c.pending = append(c.pending, pendingLink{place, at, len(c.Links)})
		c.Links = append(c.Links, ContentLink{Name: place.Name, Target: hash.Name(c.tree.readlink(place)), Package: pkg})
	default:
		c.Links = append(c.Links, ContentLink{Name: place.Name, Target: SpecialTarget, Package: pkg})
	}
}

func (c *Content) folder(dir Place, tracked bool, at inherited) {
	t := c.tree
	if at.depth++; t.tooDeep(dir, at.depth-1) {
		return
	}
	c.entered[dir.Path] = dir.Name
	entries := t.list(dir)
	var trackedEntries []bool
	if tracked {
		trackedEntries = t.trackedAmong(dir.Path, entries)
	}
	for i, entry := range entries {
		child := dir.Child(entry.Name)
		if c.Skip(child) {
			continue
		}
		if t.IsJunkEntry(dir, child, entry) && (!c.KeepBytecode || dir.Base() != bytecodeFolder) {
			if c.junk == nil {
				c.junk = map[string]bool{}
			}
			c.junk[child.Name] = true
			continue
		}
		below := at
		below.inModules = at.inModules || entry.Name == modules && entry.Kind == Dir
		c.entry(child, entry.Kind, tracked && trackedEntries[i], below)
	}
}

// packageOf is the package that takes in a file below node_modules, or "" if the file gets its own line.
func (c *Content) packageOf(file Place) string {
	name, ok := lockfile.PackageOf(file.Name)
	if !ok {
		return ""
	}
	if name != c.lastPackage {
		real, _ := lockfile.PackageOf(filepath.ToSlash(file.Path))
		c.lastPackage, c.lastWhole = name, c.Whole(name, c.tree.InIndex(filepath.FromSlash(real)))
	}
	if !c.lastWhole {
		return ""
	}
	return name
}
