package inspect

import (
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/snapshot"
	"integrity/audit/store"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/capability"
)

// reading is what one file holds.
type reading struct {
	capability.Report
	hits []scan.Hit
}

// code reads all that the asset's entry points reach, in the project, in the store, and in each of OpenCode's caches that differs.
func (in *inspection) code() {
	t, resolver := in.Tree, in.Resolver
	in.reached(in.a.Reach.Entries, "")
	for i, c := range in.a.Copies {
		same := func(earlier *snapshot.Copy) bool { return len(lockfile.DiffPackages(earlier.Tree, c.Tree)) == 0 }
		if !slices.ContainsFunc(in.a.Copies[:i], same) {
			wrapper := t.Real(tree.Place{Name: ".", Path: c.Dir})
			in.reached(opencode.EntryPoints(t, resolver, t.Join(wrapper, c.Root), nil), wrapper.Path)
		}
	}
	for _, launch := range in.a.Launches {
		if launch.Entry.Intact() && launch.Entry.Dir != "" {
			dir := t.Real(tree.Place{Name: ".", Path: launch.Entry.Dir})
			var entries []tree.Place
			for _, file := range pin.Code(launch.Command, in.a.Pins[launch.Key()], dir.Path) {
				entries = append(entries, tree.Place{Name: "the store's " + filepath.Base(file), Path: file})
			}
			in.reached(entries, dir.Path)
		}
	}
	slices.SortFunc(in.Uses, func(a, b asset.Use) int { return strings.Compare(a.Capability, b.Capability) })
	var names []string
	for _, use := range in.Uses {
		names = append(names, use.Capability)
	}
	if in.a.PartlyAbsent() { // what is absent keeps what the lock says of it
		names = slices.Compact(slices.Sorted(slices.Values(append(names, in.a.Capabilities...))))
	}
	in.Capabilities = names
}

// reached reads the code behind some entries. cache is the folder that they are in, if they are not the project's.
func (in *inspection) reached(entries []tree.Place, cache string) {
	cached := cache != ""
	options := reach.ImportOptions(in.a.Item, in.Supplied)
	options.IntoPackages = true
	closure := in.Resolver.Closure(entries, options)
	files := closure.Code
	for _, problem := range closure.Problems { // those of the asset's own code are findings already
		if problem.TooLarge && !slices.Contains(in.a.Reach.Problems, problem) {
			files = append(files, problem.File)
		}
	}
	for _, entry := range entries {
		if cached && !imports.IsCode(entry.Path) && in.Tree.Is(entry, tree.File) && !slices.Contains(files, entry) {
			files = append(files, entry) // Python, or a program with no extension
		}
	}
	if !cached {
		// A server's script may be Python or shell, whose imports discovery has followed.
		isEntry, parsed := setOf(in.a.Reach.Entries), setOf(closure.Code)
		for _, file := range in.a.Content.Files {
			runs := isEntry[file.Place] || in.a.Kind == lockfile.MCP && !in.roles.private[file.Name] && strings.HasSuffix(file.Name, ".py")
			if runs && !imports.IsCode(file.Name) && !parsed[file.Place] {
				files = append(files, file.Place)
			}
		}
	}
	readings := make([]reading, len(files))
	parallel.Batches(len(files), 1, func() func(int) {
		return func(i int) {
			in.Tree.View(files[i], scan.MaxSize+1, func(data []byte) {
				if len(data) > scan.MaxSize {
					readings[i].hits = tooLarge(in.digest(files[i]))
				} else {
					readings[i] = reading{capability.Of(files[i].Name, data), scan.NewFile(files[i].Name, data).AsProgram()}
				}
			})
		}
	})
	for i, file := range files {
		if name, err := filepath.Rel(cache, file.Path); cached && err == nil {
			file.Name = filepath.ToSlash(name)
		}
		in.addUses(file.Name, cached, readings[i].Uses)
		hits := append(readings[i].hits, in.reservedIDs(file, readings[i].PluginIDs)...)
		if cached {
			in.addCached(file.Name, hits)
		} else {
			in.add(file.Name, hits...)
		}
	}
}

func (in *inspection) digest(file tree.Place) (digest hash.Digest) {
	content, err := in.Tree.Open(in.Tree.Resolve(file).Real)
	if err == nil {
		defer content.Close() //nolint:errcheck // nothing was written
		digest, err = hash.NewHasher().File(file.Path, content)
	}
	if err != nil {
		in.Tree.Unreadable(file.Name, err)
	}
	return digest
}

func setOf(places []tree.Place) map[tree.Place]bool {
	set := make(map[tree.Place]bool, len(places))
	for _, place := range places {
		set[place] = true
	}
	return set
}

func (in *inspection) reservedIDs(file tree.Place, ids []capability.PluginID) (hits []scan.Hit) {
	for _, id := range ids {
		if in.a.Kind == lockfile.Plugin && opencode.IsReservedID(id.Value) && (id.Value != opencode.AdapterID || !in.isAdapter(file)) {
			hit := scan.NewHit(scan.ReservedPluginID, id.Value)
			hit.Line = id.Line
			hits = append(hits, hit)
		}
	}
	return hits
}

// isAdapter reports whether a file is integrity's own plugin: from its package, as this
// program would install it, or as an earlier version did when it was locked.
func (in *inspection) isAdapter(file tree.Place) bool {
	if pkg := in.a.Item.Package; pkg != nil {
		_, version := store.SplitSpec(pkg.Spec)
		return pkg.Name == opencode.AdapterPackage && !strings.ContainsAny(version, ":/")
	}
	tookReservedID := func(a lockfile.Accepted) bool { return a.Rule == scan.ReservedPluginID }
	if in.a.Old != nil && !slices.ContainsFunc(in.a.Old.Accepted, tookReservedID) && len(lockfile.Diff(in.a.Old, in.a.Asset).Files) == 0 {
		return true
	}
	return in.IsAdapter(file)
}
