package opencode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Cache is one installed copy of a package's tree.
type Cache struct {
	Host lockfile.Host
	// Dir holds package.json, package-lock.json and node_modules.
	Dir string
	// Pin is where in Dir the host looks for a package whose spec has no name, if it does. npm puts
	// nothing there, so such a package is fetched anew at every start unless a link there leads to it.
	Pin string
	// Generations says that the host keeps each copy in a numbered folder, and loads the highest.
	Generations bool
}

// Holds reports whether a copy is the one that its host would take from a slot.
func (slot Cache) Holds(c Cache) bool {
	return c.Host == slot.Host && (slot.Generations || c.Dir == slot.Dir)
}

func v1Cache(p *asset.Package, dir string) Cache {
	cache := Cache{Host: lockfile.HostV1, Dir: dir}
	if p.Name == "" {
		cache.Pin = filepath.Join("node_modules", p.Spec)
	}
	return cache
}

// packageItem returns the item for a spec. Until separateSpecs has run, each spec has its own.
func (d *discovery) packageItem(kind lockfile.Kind, idPrefix string, decl asset.Declaration, written string) *asset.Item {
	shown := store.ShownSpec(written)
	item := d.item(kind, idPrefix+shown)
	spec := decl.Config.Expand(written)
	name, rest := store.SplitSpec(spec)
	shownName, _ := store.SplitSpec(shown)
	if item.Package != nil && item.Package.Spec != spec {
		// Two specs that differ only in what is not shown are still two folders in the cache.
		return d.packageItem(kind, idPrefix+"another ", decl, written)
	}
	item.Package = &asset.Package{Spec: spec, Shown: shown, Name: name, Lazy: kind != lockfile.Plugin}
	d.packageIDs[item] = idPrefix + cmp.Or(shownName, shown)
	item.Hosted = true
	// npm takes a file: spec from the disk, and V2, while its cache is cold, reads any spec as a path first.
	if path, isFile := imports.FileURL(rest); isFile || strings.HasPrefix(rest, ".") && name != "" ||
		store.IsTarball(rest) && !strings.Contains(rest, ":") {
		// npm starts from the folder that OpenCode was opened in, wherever the config lies.
		place := d.Locate(decl.Config.Folder, path, path)
		item.Package.Path = place.Path
		if spec == written && d.Is(place, tree.File) {
			asset.AddNew(&item.Content, place)
		} else if spec == written {
			d.localCode(item, place, decl.Config.Dir)
		}
	} else if place, local := d.localSpec(decl.Config, decl.Config.Dir, spec); local {
		d.localCode(item, tree.Place{Name: written, Path: place.Path}, decl.Config.Dir) // a variable holds a path
	} else if place := d.Join(decl.Config.Folder, spec); name == "" && spec == shown && strings.Contains(spec, "://") &&
		d.Is(place, tree.Dir) {
		d.localCode(item, place, decl.Config.Dir)
	}
	d.shadowingPackages(item, name)
	return item
}

// shadowingPackages adds a package of the same name above V2's cache, which V2 imports when the cache is cold.
func (d *discovery) shadowingPackages(item *asset.Item, name string) {
	if name == "" || d.Home == "" {
		return
	}
	for dir := filepath.Join(UserDirs(d.Home, d.Env).Cache, "npm"); ; dir = filepath.Dir(dir) {
		if place := d.Outside(filepath.Join(dir, "node_modules", name)); d.Is(place, tree.Dir) && !d.Top().Contains(place) {
			asset.AddNew(&item.Packages, place)
		}
		if dir == filepath.Dir(dir) {
			return
		}
	}
}

// separateSpecs gives each package its bare name as its id, so that a new version is a change and
// not a removal and an addition. Where two specs share a name, each keeps its whole spec.
func (d *discovery) separateSpecs() {
	sharing := map[lockfile.Key][]*asset.Item{}
	for _, item := range d.items {
		if item.Package != nil {
			key := lockfile.Key{Kind: item.Kind, ID: d.packageIDs[item]}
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
			item.AddName(item.Package.Shown)
			item.AddName(key.ID)
		}
	}
}

func (d *discovery) isLocalOnly(item *asset.Item) bool {
	return !slices.ContainsFunc(item.Sources, func(source asset.Source) bool { return d.Tracked(source.Place) })
}

func (d *discovery) rename(item *asset.Item, id string) {
	delete(d.items, item.Key)
	item.ID = id
	d.items[item.Key] = item
}

// V1Dir is the folder that V1 installs a spec into. Specs that share it share every cache.
func V1Dir(p *asset.Package, dirs Dirs) string {
	key := p.Spec
	if p.Spec == p.Name && !p.Lazy {
		key += "@latest"
	}
	return filepath.Join(dirs.Cache, "packages", legalPath(key))
}

// v1Dirs is V1Dir and, for a bare name, the folder without "@latest": the V2 loader inside V1 installs
// a second copy there at the first prompt, and runs it too.
func v1Dirs(p *asset.Package, dirs Dirs) []string {
	return slices.Compact([]string{V1Dir(p, dirs), filepath.Join(dirs.Cache, "packages", legalPath(p.Spec))})
}

// Slots are all the folders that must hold the package if neither V1 nor V2 is to fetch it. V2's holds generations.
func Slots(p *asset.Package, dirs Dirs) []Cache {
	slots := []Cache{{Host: lockfile.HostV2, Dir: v2Dir(p, dirs), Generations: true}}
	for _, dir := range v1Dirs(p, dirs) {
		slots = append(slots, v1Cache(p, dir))
	}
	return slots
}

// v2Dir is the folder that holds V2's generations of a spec.
func v2Dir(p *asset.Package, dirs Dirs) string {
	key := p.Spec
	switch _, rest := store.SplitSpec(p.Spec); {
	case p.Spec == p.Name:
		key += "@latest"
	case p.Spec == p.Name+"@":
		key += "*"
	case store.IsGit(rest):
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

// ErrLeavesCache is the error for a spec of which StaysInCache is false.
var ErrLeavesCache = errors.New("OpenCode uses the spec as a path in its cache, and this one is empty or leads out of its folder; " +
	`write it without ".."`)

// StaysInCache reports whether the spec, which OpenCode uses as a path, leads to a folder of its own.
func StaysInCache(p *asset.Package) bool {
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
func Caches(p *asset.Package, t *tree.Tree) (caches []Cache) {
	if t.Home == "" || p.Spec == "" {
		return nil
	}
	dirs := UserDirs(t.Home, t.Env)
	place := func(dir string) tree.Place { return tree.Place{Name: "OpenCode's cache of " + p.Shown, Path: dir} }
	if generation := loadedGeneration(t, place(v2Dir(p, dirs))); generation != "" {
		caches = append(caches, Cache{Host: lockfile.HostV2, Dir: filepath.Join(v2Dir(p, dirs), generation)})
	}
	for _, dir := range v1Dirs(p, dirs) {
		caches = append(caches, v1Cache(p, dir))
	}
	return slices.DeleteFunc(caches, func(c Cache) bool { return len(t.List(place(c.Dir).Child("node_modules"))) == 0 })
}

// NextGeneration names a generation above all of V2's in a folder, and those that can go. As in V2, they are the ones
// older than a week, but for the last, which a running OpenCode may still use; and any too high to count past.
func NextGeneration(dir string) (next string, obsolete []string, err error) {
	const largestExact = 1<<53 - 2 // V2 compares generations as JavaScript numbers
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	var highest int64
	numbers := map[string]int64{}
	for _, entry := range entries {
		if name := entry.Name(); strings.Trim(name, "0123456789") == "" {
			numbers[name], _ = strconv.ParseInt(name, 10, 64) // one that overflows comes back as the largest
			if numbers[name] <= largestExact {
				highest = max(highest, numbers[name])
			}
		}
	}
	now := time.Now()
	for name, number := range numbers {
		if number > largestExact || number < highest && number < now.AddDate(0, 0, -7).UnixMilli() {
			obsolete = append(obsolete, filepath.Join(dir, name))
		}
	}
	return filepath.Join(dir, strconv.FormatInt(max(now.UnixMilli(), highest+1), 10)), obsolete, nil
}
