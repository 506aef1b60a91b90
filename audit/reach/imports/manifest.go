package imports

import (
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
)

// Manifest is a package.json or a tsconfig.
type Manifest struct {
	tree.Place
	// Doc is nil if the file does not parse.
	Doc *jsonc.Document
}

// Get follows keys down from the manifest's root. It accepts a nil Manifest.
func (m *Manifest) Get(keys ...string) *jsonc.Value {
	if m == nil || m.Doc == nil {
		return nil
	}
	return m.Doc.Root.Get(keys...)
}

// Manifest reads the JSON file at a place, once. It returns nil if there is none.
func (r *Resolver) Manifest(place tree.Place) *Manifest {
	if known, ok := r.manifests.Load(place); ok {
		return known.(*Manifest)
	}
	var m *Manifest
	if r.tree.Is(place, tree.File) {
		m = &Manifest{Place: place}
		if text, whole := r.tree.Read(place, jsonc.MaxSize); whole {
			m.Doc, _ = jsonc.ParseObject(text) // a nil Doc is reported by whoever needs the manifest
		}
	}
	r.manifests.Store(place, m)
	return m
}

// ExportTargets returns what a package's `exports` offers for a subpath such as "." or "./server".
func ExportTargets(exports *jsonc.Value, subpath string) (targets []string, entry *jsonc.Value) {
	if members := exports.Entries(); len(members) > 0 && strings.HasPrefix(members[0].Key, ".") {
		return mapTargets(exports, subpath)
	}
	if subpath != "." {
		return nil, nil
	}
	return leaves(exports), exports
}

// mapTargets looks a specifier up in `exports`, `imports` or `paths`, whose keys may hold one "*".
func mapTargets(table *jsonc.Value, specifier string) (targets []string, entry *jsonc.Value) {
	if exact := table.Get(specifier); exact != nil {
		return leaves(exact), exact
	}
	longest, star := -1, ""
	for _, member := range table.Entries() {
		prefix, suffix, ok := strings.Cut(member.Key, "*")
		if ok && len(prefix) > longest && strings.HasPrefix(specifier, prefix) && strings.HasSuffix(specifier[len(prefix):], suffix) {
			longest, star, entry = len(prefix), specifier[len(prefix):len(specifier)-len(suffix)], member.Value
		}
	}
	for _, target := range leaves(entry) {
		targets = append(targets, strings.ReplaceAll(target, "*", star))
	}
	return targets, entry
}

// leaves returns the targets under every condition that a run could meet, since V1, V2 and Node meet different ones.
func leaves(value *jsonc.Value) (targets []string) {
	if value.Is(jsonc.String) {
		return []string{value.Text}
	}
	for _, item := range value.List() {
		targets = append(targets, leaves(item)...)
	}
	for _, member := range value.Entries() {
		if member.Key != "types" && member.Key != "browser" {
			targets = append(targets, leaves(member.Value)...)
		}
	}
	return targets
}

// inOrder is a value as a list of its keys and leaves, because the order of conditions decides.
func inOrder(value *jsonc.Value) any {
	var parts []any
	for _, item := range value.List() {
		parts = append(parts, inOrder(item))
	}
	for _, member := range value.Entries() {
		if member.Key != "types" {
			parts = append(parts, member.Key, inOrder(member.Value))
		}
	}
	if parts == nil {
		return value.Plain()
	}
	return parts
}

// tsconfigs returns the configs that apply in a folder: the nearest one, and then those that it extends.
func (r *Resolver) tsconfigs(dir tree.Place) []*Manifest {
	if known, ok := r.configs.Load(dir); ok {
		return known.([]*Manifest)
	}
	var chain []*Manifest
	for _, name := range []string{"tsconfig.json", "jsconfig.json"} {
		if chain == nil {
			chain = r.extend(nil, r.Manifest(dir.Child(name)))
		}
	}
	if parent := r.tree.Parent(dir); chain == nil && parent.Path != dir.Path {
		chain = r.tsconfigs(parent)
	}
	r.configs.Store(dir, chain)
	return chain
}

func (r *Resolver) extend(chain []*Manifest, config *Manifest) []*Manifest {
	const longestChain = 32
	if config == nil || len(chain) >= longestChain {
		return chain
	}
	chain = append(chain, config)
	dir, bases := r.tree.Parent(config.Place), leaves(config.Get("extends"))
	for i := len(bases) - 1; i >= 0; i-- { // the last one wins
		base := r.tree.Join(dir, bases[i])
		if !isPath(bases[i]) {
			name, subpath := splitPackage(bases[i])
			pkg, found := r.findPackage(dir, name, func(tree.Place) bool { return true })
			if !found {
				continue
			}
			base = r.tree.Join(pkg, subpath)
		}
		for _, place := range []tree.Place{base, withSuffix(base, ".json"), base.Child("tsconfig.json")} {
			if found := r.Manifest(place); found != nil {
				chain = r.extend(chain, found)
				break
			}
		}
	}
	return chain
}

// option returns a compiler option, with the config in the chain that sets it.
func option(chain []*Manifest, name string) (*jsonc.Value, *Manifest) {
	for _, config := range chain {
		if value := config.Get("compilerOptions", name); value != nil {
			return value, config
		}
	}
	return nil, nil
}
