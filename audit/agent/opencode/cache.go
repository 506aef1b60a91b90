package opencode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Package is an npm spec that OpenCode installs into its own caches.
type Package struct {
	// Spec has its references replaced. It may hold a secret, and is never shown.
	Spec string
	// Shown is the spec as written, less any secret.
	Shown string
	// Name is "" when the spec does not say, as with a bare URL.
	Name string
	// Path is the tarball or the folder on this machine that a file: spec names.
	Path string
	// Lazy is set for a provider's package, which is installed on first use, or never if OpenCode bundles it.
	Lazy bool
	// id is the item's id unless another spec has the same name.
	id string
}

// Cache is one installed copy of a package's tree.
type Cache struct {
	Host lockfile.Host
	// Dir holds package.json, package-lock.json and node_modules.
	Dir string
}

// packageItem returns the item for a spec. Until separateSpecs has run, each spec has its own.
func (d *discovery) packageItem(kind lockfile.Kind, idPrefix string, decl Declaration, written string) *Item {
	shown := ShownSpec(written)
	item := d.item(kind, idPrefix+shown)
	spec := decl.Config.Expand(written)
	name, rest := SplitSpec(spec)
	shownName, _ := SplitSpec(shown)
	if item.Package != nil && item.Package.Spec != spec {
		// Two specs that differ only in what is not shown are still two folders in the cache.
		return d.packageItem(kind, idPrefix+"another ", decl, written)
	}
	item.Package = &Package{Spec: spec, Shown: shown, Name: name, Lazy: kind != lockfile.Plugin, id: idPrefix + cmp.Or(shownName, shown)}
	item.Hosted = true
	// npm takes a file: spec from the disk, and V2, while its cache is cold, reads any spec as a path first.
	if path, isFile := imports.FileURL(rest); isFile || strings.HasPrefix(rest, ".") && name != "" || isTarball(rest) && !strings.Contains(rest, ":") {
		// npm starts from the folder that OpenCode was opened in, wherever the config lies.
		place := d.Locate(decl.Config.Folder, path, path)
		item.Package.Path = place.Path
		if spec == written && d.Is(place, tree.File) {
			addNew(&item.Content, place)
		} else if spec == written {
			d.localCode(item, place, decl.Config.Dir)
		}
	} else if place, local := d.localSpec(decl.Config, decl.Config.Dir, spec); local {
		d.localCode(item, tree.Place{Name: written, Path: place.Path}, decl.Config.Dir) // a variable holds a path
	} else if place := d.Join(decl.Config.Folder, spec); name == "" && spec == shown && strings.Contains(spec, "://") && d.Is(place, tree.Dir) {
		d.localCode(item, place, decl.Config.Dir)
	}
	d.shadowingPackages(item, name)
	return item
}

// shadowingPackages adds a package of the same name above V2's cache, which V2 imports when the cache is cold.
func (d *discovery) shadowingPackages(item *Item, name string) {
	if name == "" || d.Home == "" {
		return
	}
	for dir := filepath.Join(UserDirs(d.Home, d.Env).Cache, "npm"); ; dir = filepath.Dir(dir) {
		if place := d.Outside(filepath.Join(dir, "node_modules", name)); d.Is(place, tree.Dir) && !d.Top().Contains(place) {
			addNew(&item.Packages, place)
		}
		if dir == filepath.Dir(dir) {
			return
		}
	}
}

// separateSpecs gives each package its bare name as its id, so that a new version is a change and
// not a removal and an addition. Where two specs share a name, each keeps its whole spec.
func (d *discovery) separateSpecs() {
	sharing := map[lockfile.Key][]*Item{}
	for _, item := range d.items {
		if item.Package != nil {
			key := lockfile.Key{Kind: item.Kind, ID: item.Package.id}
			sharing[key] = append(sharing[key], item)
		}
	}
	for key, items := range sharing {
		// A spec that only this machine has must not change the id of one that every clone has.
		claimants := items
		if shared := slices.DeleteFunc(slices.Clone(items), d.isLocalOnly); len(shared) == 1 {
			claimants = shared
			if holder := d.items[key]; holder != shared[0] && slices.Contains(items, holder) {
				d.rename(holder, key.ID+" (this machine's)")
			}
		}
		if len(claimants) == 1 && d.items[key] == nil {
			d.rename(claimants[0], key.ID)
		}
		for _, item := range items {
			item.addName(item.Package.Shown)
			item.addName(key.ID)
		}
	}
}

func (d *discovery) isLocalOnly(item *Item) bool {
	return !slices.ContainsFunc(item.Sources, func(source Source) bool { return d.Carries(source.Place) })
}

func (d *discovery) rename(item *Item, id string) {
	delete(d.items, item.Key)
	item.ID = id
	d.items[item.Key] = item
}

// V1Dir is the folder that V1 installs a spec into.
func (p *Package) V1Dir(dirs Dirs) string {
	key := p.Spec
	if p.Spec == p.Name && !p.Lazy {
		key += "@latest"
	}
	return filepath.Join(dirs.Cache, "packages", legalPath(key))
}

// v1Dirs is V1Dir and, for a bare name, the folder without "@latest": the V2 loader inside V1 installs
// a second copy there at the first prompt, and runs it too.
func (p *Package) v1Dirs(dirs Dirs) []string {
	return slices.Compact([]string{p.V1Dir(dirs), filepath.Join(dirs.Cache, "packages", legalPath(p.Spec))})
}

// Slots are all the folders that must hold the package if neither V1 nor V2 is to fetch it. V2's holds generations.
func (p *Package) Slots(dirs Dirs) []Cache {
	slots := []Cache{{lockfile.HostV2, p.v2Dir(dirs)}}
	for _, dir := range p.v1Dirs(dirs) {
		slots = append(slots, Cache{lockfile.HostV1, dir})
	}
	return slots
}

// v2Dir is the folder that holds V2's generations of a spec.
func (p *Package) v2Dir(dirs Dirs) string {
	key := p.Spec
	switch _, rest := SplitSpec(p.Spec); {
	case p.Spec == p.Name:
		key += "@latest"
	case p.Spec == p.Name+"@":
		key += "*"
	case IsGit(rest):
		sum := sha256.Sum256([]byte(p.Spec))
		key = "git-" + repositorySlug(p.Spec) + "-" + hex.EncodeToString(sum[:6])
	}
	return filepath.Join(dirs.Cache, "npm", legalPath(key))
}

// repositorySlug is the readable part of V2's folder for a git spec.
func repositorySlug(spec string) string {
	address, _, _ := strings.Cut(spec, "#")
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	if strings.HasSuffix(strings.ToLower(address), ".git") {
		address = address[:len(address)-len(".git")]
	}
	slug := regexp.MustCompile(`[^A-Za-z0-9._-]+`).ReplaceAllString(address[strings.LastIndexAny(address, `/:\`)+1:], "-")
	return cmp.Or(strings.Trim(slug, "-"), "repository")
}

// V1Pin is where, in its wrapper folder, V1 looks for a package whose spec has no name: under the whole spec.
// npm puts nothing there, so V1 fetches such a package anew at every start, unless a link there leads to it.
// It is "" for a spec with a name.
func (p *Package) V1Pin() string {
	if p.Name != "" {
		return ""
	}
	return filepath.Join("node_modules", p.Spec)
}

// StaysInCache reports whether the spec, which OpenCode uses as a path, leads to a folder of its own.
func (p *Package) StaysInCache() bool {
	segments := strings.FieldsFunc(p.Spec, func(r rune) bool { return r == '/' || r == '\\' })
	return len(segments) > 0 && !slices.Contains(segments, "..") && segments[0] != "." && !slices.Contains(segments[1:], "node_modules")
}

// legalPath replaces what Windows forbids in a name, as OpenCode does there.
func legalPath(key string) string {
	if runtime.GOOS != "windows" {
		return key
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, key)
}

// loadedGeneration returns the name of the generation that V2 would load from a folder, or "".
// It goes by the name alone, as V2 does.
func loadedGeneration(t *tree.Tree, dir tree.Place) (highest string) {
	value := func(digits string) string { return strings.TrimLeft(digits, "0") }
	for _, entry := range t.List(dir) {
		name := entry.Name
		if strings.Trim(name, "0123456789") == "" &&
			cmp.Or(len(value(name))-len(value(highest)), strings.Compare(value(name), value(highest))) >= 0 {
			highest = name
		}
	}
	return highest
}

// Caches returns the copies of the package that this machine has, V2's first.
func (p *Package) Caches(t *tree.Tree) (caches []Cache) {
	if t.Home == "" || p.Spec == "" {
		return nil
	}
	dirs := UserDirs(t.Home, t.Env)
	place := func(dir string) tree.Place { return tree.Place{Name: "OpenCode's cache of " + p.Shown, Path: dir} }
	if generation := loadedGeneration(t, place(p.v2Dir(dirs))); generation != "" {
		caches = append(caches, Cache{lockfile.HostV2, filepath.Join(p.v2Dir(dirs), generation)})
	}
	for _, dir := range p.v1Dirs(dirs) {
		caches = append(caches, Cache{lockfile.HostV1, dir})
	}
	return slices.DeleteFunc(caches, func(c Cache) bool { return len(t.List(place(c.Dir).Child("node_modules"))) == 0 })
}
