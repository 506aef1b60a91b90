package opencode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"integrity/audit/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// Package is an npm spec that OpenCode installs into its own caches.
type Package struct {
	// Spec has its references replaced. It may hold a secret, and is never shown.
	Spec string
	// Shown is the spec as written, less any secret.
	Shown string
	// Name is "" when the spec does not say, as with a bare URL.
	Name string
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

// SplitSpec cuts "name@range" in two. The name is "" for a spec that is all address.
func SplitSpec(spec string) (name, rest string) {
	name = spec
	if at := strings.Index(spec[min(1, len(spec)):], "@"); at >= 0 {
		name, rest = spec[:at+1], spec[at+2:]
	}
	slashes := 0
	if strings.HasPrefix(name, "@") {
		slashes = 1
	}
	if strings.Count(name, "/") != slashes || strings.ContainsAny(name, `:\`) && !strings.HasPrefix(name, "{") || name == "git" && strings.Contains(rest, ":") {
		return "", spec
	}
	return name, rest
}

func isTarball(spec string) bool {
	return strings.HasSuffix(spec, ".tgz") || strings.HasSuffix(spec, ".tar.gz") || strings.HasSuffix(spec, ".tar")
}

// IsGit reports whether a spec, less its name, is a git repository.
func IsGit(rest string) bool {
	address, _, _ := strings.Cut(rest, "#")
	for _, prefix := range []string{"git+", "git:", "git@", "github:", "gitlab:", "bitbucket:", "gist:", "ssh:"} {
		if strings.HasPrefix(address, prefix) {
			return true
		}
	}
	hosted := slices.ContainsFunc([]string{"github.com", "gitlab.com", "bitbucket.org"}, func(host string) bool {
		return strings.HasSuffix(Origin(address), "://"+host) && strings.Count(strings.TrimSuffix(address, "/"), "/") == 4
	})
	return hosted || !strings.Contains(address, ":") && strings.Count(address, "/") == 1 && !strings.HasPrefix(address, "@")
}

// ShownSpec takes the credentials and the query out of an address in a spec.
func ShownSpec(spec string) string {
	if before, address, ok := strings.Cut(spec, "://"); ok {
		address, ref, hasRef := strings.Cut(address, "#")
		address, _, _ = strings.Cut(address, "?")
		host, _, _ := strings.Cut(address, "/")
		if at := strings.LastIndex(host, "@"); at >= 0 && host[:at] != "git" {
			address = address[at+1:]
		}
		if spec = before + "://" + address; hasRef {
			spec += "#" + ref
		}
	}
	return secret.Mask(spec)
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
	if path, isFile := imports.FileURL(rest); isFile || isTarball(rest) && !strings.Contains(rest, "://") {
		place := d.Locate(decl.Config.Dir, path, path)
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
		if item := items[0]; len(items) == 1 && d.items[key] == nil {
			delete(d.items, item.Key)
			item.Key, d.items[key] = key, item
		}
		for _, item := range items {
			item.addName(item.Package.Shown)
			item.addName(key.ID)
		}
	}
}

// V1Dir is the folder that V1 installs a spec into.
func (p *Package) V1Dir(dirs Dirs) string {
	key := p.Spec
	if p.Spec == p.Name && !p.Lazy {
		key += "@latest"
	}
	return filepath.Join(dirs.Cache, "packages", legalPath(key))
}

// V1Dirs is V1Dir and, for a bare name, the folder without "@latest": the V2 loader inside V1 installs
// a second copy there at the first prompt, and runs it too.
func (p *Package) V1Dirs(dirs Dirs) []string {
	return slices.Compact([]string{p.V1Dir(dirs), filepath.Join(dirs.Cache, "packages", legalPath(p.Spec))})
}

// V2Dir is the folder that holds V2's generations of a spec.
func (p *Package) V2Dir(dirs Dirs) string {
	key := p.Spec
	switch _, rest := SplitSpec(p.Spec); {
	case p.Spec == p.Name:
		key += "@latest"
	case p.Spec == p.Name+"@":
		key += "*"
	case IsGit(rest):
		address, _, _ := strings.Cut(rest, "#")
		repo := strings.TrimSuffix(address[strings.LastIndexAny(address, "/:")+1:], ".git")
		sum := sha256.Sum256([]byte(p.Spec))
		key = "git-" + regexp.MustCompile(`[^A-Za-z0-9._-]+`).ReplaceAllString(repo, "-") + "-" + hex.EncodeToString(sum[:6])
	}
	return filepath.Join(dirs.Cache, "npm", legalPath(key))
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

// Generation returns the name of the generation that V2 would load from a folder, or "".
func Generation(t *tree.Tree, dir tree.Place) (highest string) {
	value := func(digits string) string { return strings.TrimLeft(digits, "0") }
	for _, entry := range t.List(dir) {
		name := entry.Name
		if strings.Trim(name, "0123456789") == "" && t.Is(dir.Child(name), tree.Dir) &&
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
	if generation := Generation(t, place(p.V2Dir(dirs))); generation != "" {
		caches = append(caches, Cache{lockfile.HostV2, filepath.Join(p.V2Dir(dirs), generation)})
	}
	for _, dir := range p.V1Dirs(dirs) {
		caches = append(caches, Cache{lockfile.HostV1, dir})
	}
	return slices.DeleteFunc(caches, func(c Cache) bool { return len(t.List(place(c.Dir).Child("node_modules"))) == 0 })
}
