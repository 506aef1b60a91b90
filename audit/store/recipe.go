package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"integrity/audit/asset"
	"integrity/lockfile"
	"integrity/scan/secret"
)

var (
	packageName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(@[A-Za-z0-9_][\w.~-]*/)?[A-Za-z0-9_][\w.~-]*$`)
	})
	// remoteAddress matches what npm takes for a URL or a repository, and neither it nor git for a flag or a file.
	remoteAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(https?://|git://|(git\+)?ssh://|git\+https?://|git\+file:///|git@|` +
			`(github|gitlab|bitbucket|gist):)[^\s-]\S*$|^\w[\w.-]*/[\w.-]+(#\S*)?$`)
	})
)

var edgeTables = []string{"dependencies", "optionalDependencies", "peerDependencies"}

// recipe is a tree as npm needs it told. It takes from the lock, which anyone may have written, only the
// packages that the roots depend on, and of those only members that are known and well-formed.
type recipe struct {
	roots roots
	// entries are those of an npm lock, by install path.
	entries map[string]map[string]any
	tree    lockfile.Packages
}

// root is a package that is asked for, with the name of its folder in node_modules.
type root struct {
	*asset.Package
	name string
}

type roots []root

// dependencies are those of the wrapper's manifest.
func (all roots) dependencies() map[string]string {
	specs := map[string]string{}
	for _, one := range all {
		specs[one.name] = Wanted(one.Package)
	}
	return specs
}

// newRecipe follows the edges from the roots. addresses, which may be nil, are what npm itself resolved, by install path.
func newRecipe(all roots, tree lockfile.Packages, addresses map[string]string) (*recipe, error) {
	r := &recipe{roots: all, entries: map[string]map[string]any{}, tree: tree}
	type edge struct{ name, path, spec string }
	var queue []edge
	for _, one := range all {
		queue = append(queue, edge{one.name, "node_modules/" + one.name, Wanted(one.Package)})
	}
	for i := 0; i < len(queue); i++ {
		e := queue[i]
		if !packageName().MatchString(e.name) {
			return nil, errors.New("a name in its tree is not that of an npm package")
		}
		entry := gjson.ParseBytes(tree[e.path].Entry)
		if r.entries[e.path] == nil {
			members, err := npmEntry(entry)
			if err != nil {
				return nil, fmt.Errorf("%s %w", e.path, err)
			}
			r.entries[e.path] = members
			for _, table := range edgeTables {
				specs := entry.Get(table).Map()
				for _, name := range slices.Sorted(maps.Keys(specs)) {
					if path := r.find(e.path, name); path != "" {
						queue = append(queue, edge{name, path, specs[name].Str})
					}
				}
			}
		}
		if i < len(all) && all[i].Path != "" {
			r.entries[e.path]["resolved"] = e.spec
		} else if err := r.locate(e.path, entry, e.spec, addresses[e.path]); err != nil {
			return nil, fmt.Errorf("%s %w", e.path, err)
		}
	}
	for _, one := range all {
		if err := one.check(tree); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func npmEntry(entry gjson.Result) (map[string]any, error) {
	members := map[string]any{}
	for _, key := range kept {
		if value := entry.Get(key); value.Exists() {
			members[key] = value.Value()
		}
	}
	version, name := entry.Get("version"), entry.Get("name")
	// A version is all that says what to fetch from a registry; other packages need none.
	if version.Exists() && !IsExactVersion(version.Str) || name.Exists() && !packageName().MatchString(name.Str) {
		return nil, errors.New("has a name or a version that npm would not give it")
	}
	if !entry.Get("inBundle").Bool() && !entry.Get("commit").Exists() && !version.Exists() && !entry.Get("integrity").Exists() {
		return nil, errors.New("has no version, checksum or commit to fetch it by")
	}
	return members, nil
}

// find returns the install path at which the package at one path finds another, as Node would, or "".
func (r *recipe) find(from, name string) string {
	for dir := from + "/"; ; dir = dir[:strings.LastIndex("/"+dir, "/node_modules/")] {
		if pkg, listed := r.tree[dir+"node_modules/"+name]; listed && !isPlaceholder(pkg) {
			return dir + "node_modules/" + name
		}
		if dir == "" {
			return ""
		}
	}
}

// isPlaceholder holds for the bare entry that some installers leave for an optional dependency which the registry lacks.
func isPlaceholder(pkg lockfile.Package) bool {
	return pkg.Digest.IsZero() && pkg.Optional() && pkg.Version()+pkg.Checksum() == "" && !gjson.GetBytes(pkg.Entry, "commit").Exists()
}

// locate gives a package the address in an edge that leads to it, if there is one. A registry's packages need none.
func (r *recipe) locate(path string, entry gjson.Result, spec, resolved string) error {
	if r.entries[path]["resolved"] != nil || entry.Get("inBundle").Bool() || strings.HasPrefix(spec, "npm:") ||
		!strings.ContainsAny(spec, `:/\`) {
		return nil
	}
	address := cmp.Or(resolved, spec)
	if !remoteAddress().MatchString(address) || !IsGit(address) && secret.Origin(address) == "" {
		return errors.New("comes from a path or an address that cannot be installed again")
	}
	if IsGit(address) {
		commit := entry.Get("commit").Str
		if !IsCommit(commit) {
			return errors.New("comes from git and has no commit")
		}
		repository, ref, _ := strings.Cut(address, "#")
		address = repository + "#" + commit
		if _, folder, inFolder := strings.Cut(ref, "path:"); inFolder {
			address += "::path:" + folder
		}
	}
	r.entries[path]["resolved"] = address
	return nil
}

// check keeps a lock from filling the folder of one spec, which other projects share, with another package.
func (r root) check(tree lockfile.Packages) error {
	pkg, entry := r.Package, gjson.ParseBytes(tree["node_modules/"+r.name].Entry)
	name, wanted := Published(pkg)
	version, _, _ := strings.Cut(entry.Get("version").Str, "+")
	wanted, _, _ = strings.Cut(wanted, "+")
	_, ref, _ := strings.Cut(Wanted(pkg), "#")
	wanted = strings.TrimLeft(wanted, "v=")
	if !entry.Exists() || name != "" && cmp.Or(entry.Get("name").Str, r.name) != name || IsExactVersion(wanted) && version != wanted ||
		IsGit(Wanted(pkg)) && IsCommit(ref) && !strings.EqualFold(ref, entry.Get("commit").Str) {
		return errors.New("its tree holds another package than the spec asks for")
	}
	return nil
}

// loose returns the entries with every edge satisfied by whatever lies at its end.
// npm then has nothing left to resolve: not a tag, not a branch, not an address that lost its secret.
func (r *recipe) loose() map[string]map[string]any {
	entries := map[string]map[string]any{}
	for path, members := range r.entries {
		entries[path] = maps.Clone(members)
		for _, table := range edgeTables {
			edges, _ := members[table].(map[string]any)
			anything := map[string]string{}
			for name := range edges {
				if r.find(path, name) != "" {
					anything[name] = "*"
				}
			}
			entries[path][table] = anything
		}
	}
	return entries
}

// canLeaveOut reports whether some packages are optional to all the others, and none of the others is there only for their sake.
func (r *recipe) canLeaveOut(leftOut func(path string) bool) bool {
	needed := map[string]bool{}
	var visit func(path string) bool
	visit = func(path string) bool {
		if leftOut(path) || needed[path] {
			return needed[path]
		}
		needed[path] = true
		for _, table := range edgeTables {
			edges, _ := r.entries[path][table].(map[string]any)
			for name := range edges {
				if to := r.find(path, name); to != "" && (table != "optionalDependencies" || !leftOut(to)) && !visit(to) {
					return false
				}
			}
		}
		return true
	}
	return !slices.ContainsFunc(r.roots, func(one root) bool { return !visit("node_modules/" + one.name) }) &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(r.entries)), func(path string) bool { return !needed[path] && !leftOut(path) })
}

// repositories returns the address of each git package in every form that npm may give it.
func (r *recipe) repositories() (addresses []string) {
	for _, members := range r.entries {
		address, _ := members["resolved"].(string)
		if !IsGit(address) {
			continue
		}
		addresses = append(addresses, address)
		// npm rewrites the address of a repository on a host that it knows.
		repository, ref, _ := strings.Cut(address, "#")
		parts := strings.FieldsFunc(strings.TrimSuffix(repository, ".git"), func(r rune) bool { return r == '/' || r == ':' })
		if len(parts) >= 2 {
			tail := "/" + strings.Join(parts[len(parts)-2:], "/") + ".git#" + ref
			for _, host := range GitHosts {
				addresses = append(addresses, "git+ssh://git@"+host+tail, "git+https://"+host+tail)
			}
		}
	}
	return addresses
}
