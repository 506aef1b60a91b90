package opencode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/ini"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// sdk is the package that V1 installs into every config folder, at its own version.
const sdk = "@opencode-ai/plugin"

// suppliedPackages are the packages that come with the SDK, or that V2 and the terminal hand to a plugin.
var suppliedPackages = []string{sdk, "@opencode-ai/sdk", "@opencode/plugin", "effect", "zod", "solid-js", "@opentui/core", "@opentui/solid",
	"@opentui/keymap"}

// OwnFiles are the paths that V1 creates in the config folder of a project.
func OwnFiles(root string) (paths []string) {
	for _, name := range []string{".gitignore", "node_modules", "package.json", "package-lock.json", "bun.lock"} {
		paths = append(paths, filepath.Join(root, ".opencode", name))
	}
	return paths
}

// installKeys are the parts of a manifest that decide what V1 installs beside it.
var installKeys = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "workspaces"}

// dependencies locks what the user has V1 install into a config folder, and from where.
func (d *discovery) dependencies(dir tree.Place) {
	var own []string
	d.eachSpelling(dir, "package.json", func(file tree.Place) {
		config := d.manifestFile(file)
		if config == nil {
			return
		}
		for _, table := range config.Doc.Root.Members {
			if !slices.Contains(installKeys, table.Key) {
				continue
			}
			if !table.Value.Is(jsonc.Object) {
				d.manifestPart(config, table.Start, table.Value, table.Key)
			}
			for _, member := range table.Value.Entries() {
				if member.Key != sdk || !isVersion(member.Value) || table.Key == "overrides" {
					own = append(own, member.Key)
					d.manifestPart(config, member.Start, member.Value, table.Key, member.Key)
				}
			}
		}
	})
	// V1 writes this file too, so it counts in full only if it is committed, or is about to be.
	d.eachSpelling(dir, "package-lock.json", func(lock tree.Place) {
		if d.InIndex(d.Resolve(lock).Real) || d.InCommit(lock) {
			d.npmLock(d.manifestFile(lock), own, true)
		} else if manifest := d.resolver.Manifest(lock); manifest != nil && manifest.Doc != nil {
			d.npmLock(&asset.Config{Place: lock, Doc: manifest.Doc}, own, false)
		}
	})
	d.eachSpelling(dir, "npm-shrinkwrap.json", func(lock tree.Place) { d.npmLock(d.manifestFile(lock), own, true) })
	d.eachSpelling(dir, ".npmrc", func(file tree.Place) { d.npmrc(file, func(ini.Setting) bool { return true }) })
	// npm also reads the one of the project around the folder. Which that is depends on what is installed, so all count.
	if !d.Personal && d.Project().Contains(dir) && d.Tracked(dir) && !d.EmptyToGit(dir) {
		for outer := range d.UpToTop(d.Parent(dir)) {
			d.eachSpelling(outer, ".npmrc", func(file tree.Place) { d.npmrc(file, ini.Setting.SteersNPM) })
		}
	}
}

// isVersion tells a version, range or tag from an address, which would fetch other code under the SDK's name.
func isVersion(value *jsonc.Value) bool {
	return value.Is(jsonc.String) && !strings.ContainsAny(value.Text, `:/\`) && !strings.HasPrefix(value.Text, ".") &&
		!store.IsTarball(value.Text)
}

func (d *discovery) manifestFile(place tree.Place) *asset.Config {
	if text, ok := d.configText(place); ok {
		return d.parse(place, forAgent, text)
	}
	return nil
}

func (d *discovery) manifestPart(config *asset.Config, offset int, value *jsonc.Value, path ...string) {
	line := config.Doc.Line(offset)
	item := d.item(lockfile.Config, config.Name)
	item.AddSource(asset.Source{Place: config.Place, Line: line})
	item.Fields = append(item.Fields, schema.AddressField(config, asset.FieldName(path), path[len(path)-1], line, value))
}

// npmLock locks the entries of the user's own dependencies, and any entry of the SDK's that is not its package's tarball in a registry.
// Without inFull, it locks only an entry of the SDK's that is an alias for another package, which V1 never writes.
func (d *discovery) npmLock(config *asset.Config, direct []string, inFull bool) {
	if config == nil {
		return
	}
	packages, origins := config.Doc.Root.Get("packages"), map[string]bool{}
	byPath := map[string]*jsonc.Value{}
	for _, member := range slices.Backward(packages.Entries()) {
		byPath[member.Key] = member.Value
	}
	own := withDependencies(direct, func(name string) *jsonc.Value { return byPath["node_modules/"+name].Get("dependencies") })
	if legacy := config.Doc.Root.Get("dependencies"); packages == nil && legacy != nil { // npm's first format
		d.manifestPart(config, legacy.Start, legacy, "dependencies")
	}
	for _, member := range packages.Entries() {
		name, resolved := lockfile.PackageName(member.Key), member.Value.Get("resolved")
		isAlias := member.Key != "" && cmp.Or(member.Value.Get("name").Str(), name) != name
		if !inFull && (!isAlias || len(own) > 0 && !slices.Contains(suppliedPackages, name) || own[name]) {
			continue
		}
		version := member.Value.Get("version")
		if own[name] || isAlias || version != nil && !isVersion(version) ||
			resolved != nil && !isTarballOf(name, resolved.Str()) {
			d.manifestPart(config, member.Start, member.Value, "packages", member.Key)
		} else if origin := secret.Origin(resolved.Str()); resolved != nil && !origins[origin] {
			origins[origin] = true
			d.manifestPart(config, member.Start, &jsonc.Value{Kind: jsonc.String, Text: origin}, "registry", origin)
		}
	}
}

// isTarballOf holds for an address that ends as a registry's does for that package.
func isTarballOf(name, address string) bool {
	_, file, found := strings.Cut(address, "/"+name+"/-/")
	return found && !strings.ContainsAny(address, `?#\%`) && !strings.Contains(file, "..")
}

// npmrc locks each wanted setting by itself, so that a token can be left out.
func (d *discovery) npmrc(place tree.Place, wanted func(ini.Setting) bool) {
	text, ok := d.configText(place)
	if !ok {
		return
	}
	config, repeats := &asset.Config{Place: place}, map[string]int{}
	for _, line := range ini.Settings(text) {
		if !wanted(line) {
			continue
		}
		key := line.Key
		name := asset.FieldName([]string{npmrcName(key)})
		setting := strings.Replace(key[strings.LastIndex(key, ":")+1:], "_auth", "auth_token", 1)
		if repeats[key]++; repeats[key] > 1 {
			name += strings.Repeat("+", min(repeats[key]-1, 99))
		}
		item := d.item(lockfile.Config, place.Name)
		item.AddSource(asset.Source{Place: place, Line: line.Line})
		text := &jsonc.Value{Kind: jsonc.String, Text: line.Value}
		item.Fields = append(item.Fields, schema.ValueField(config, name, setting, line.Line, text))
	}
}

// npmrcName names a setting. A line that is none may be a token that was pasted alone, so only its digest is shown.
func npmrcName(key string) string {
	setting := key
	if strings.HasPrefix(key, "//") || strings.HasPrefix(key, "@") {
		setting = key[strings.LastIndex(key, ":")+1:]
	}
	if setting != "_authToken" && strings.Trim(setting, "abcdefghijklmnopqrstuvwxyz-_[]") != "" {
		return "…" + hash.Bytes([]byte(key)).Short()
	}
	return strings.Replace(key, "//", "registry://", 1) // a key such as //host/path/:_authToken holds an address
}

// supplied reports whether a package that a plugin imports is OpenCode's own, and so changes with OpenCode's version.
func (d *discovery) supplied(name string, at tree.Place) bool {
	if at == (tree.Place{}) {
		return slices.Contains(suppliedPackages, name)
	}
	for _, dir := range d.configDirs {
		modules := d.Real(dir).Child("node_modules")
		if !modules.Contains(at) {
			continue
		}
		manifest := d.resolver.Manifest(dir.Child("package.json"))
		own := name != sdk && (slices.Contains(manifest.Dependencies(), name) || manifest.Get("devDependencies", name) != nil)
		return !own && (slices.Contains(suppliedPackages, name) || d.neededBySDK(modules)[name]) && !d.PackageInCommit(at)
	}
	return name == "@opencode/plugin" && !d.PackageInCommit(at)
}

func (d *discovery) neededBySDK(modules tree.Place) map[string]bool {
	return withDependencies([]string{sdk}, func(name string) *jsonc.Value {
		return d.resolver.Manifest(d.Join(modules, name+"/package.json")).Get("dependencies")
	})
}

// withDependencies is the set of some packages and all that they need. table gives the `dependencies` of one.
func withDependencies(names []string, table func(name string) *jsonc.Value) map[string]bool {
	all := map[string]bool{}
	for names = slices.Clip(names); len(names) > 0; names = names[1:] {
		if !all[names[0]] {
			all[names[0]] = true
			for _, member := range table(names[0]).Entries() {
				names = append(names, member.Key)
			}
		}
	}
	return all
}
