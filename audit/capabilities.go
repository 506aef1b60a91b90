package audit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/reach/imports"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/capability"
)

// Use is a capability, with the first place that shows it. Path is empty where only a lock tells of it.
type Use struct {
	Capability string `json:"capability"`
	Path       string `json:"path,omitempty"`
	Line       int    `json:"line,omitempty"`
	// Cached says that Path starts from a folder of OpenCode's cache, not from the project.
	Cached bool `json:"-"`
}

// reading is what one file of code holds.
type reading struct {
	capability.Report
	hits []scan.Hit
}

// code reads all that the asset's entry points reach, in the project and in each of OpenCode's caches that differs.
func (e *examiner) code() {
	t, resolver := e.Project.Tree, e.resolver
	e.reached(e.a.Closure.Entries, "")
	for i, c := range e.a.Copies {
		if !slices.ContainsFunc(e.a.Copies[:i], func(earlier *Copy) bool { return len(lockfile.DiffPackages(earlier.Tree, c.Tree)) == 0 }) {
			wrapper := t.Real(tree.Place{Name: ".", Path: c.Dir})
			e.reached(opencode.EntryPoints(t, resolver, t.Join(wrapper, c.Root), nil), wrapper.Path)
		}
	}
	slices.SortFunc(e.a.Uses, func(a, b Use) int { return strings.Compare(a.Capability, b.Capability) })
	var names []string
	for _, use := range e.a.Uses {
		names = append(names, use.Capability)
	}
	if len(e.a.absent) > 0 || len(e.a.Tree) > 0 && len(e.a.Copies) == 0 { // what is absent keeps what the lock says of it
		names = distinct(append(names, e.a.Capabilities...))
	}
	e.a.Capabilities = names
}

// reached reads the code behind some entries. cache is the folder that they are in, if they are not the project's.
func (e *examiner) reached(entries []tree.Place, cache string) {
	cached := cache != ""
	options := e.importOptions(e.a.Item)
	options.IntoPackages = true
	closure := e.resolver.Closure(entries, options)
	files := closure.Code
	if !cached {
		// A server's script may be Python or shell, whose imports discovery has followed.
		for _, file := range e.a.Content.Files {
			if !imports.IsCode(file.Name) && e.runs(file.Place) && !slices.Contains(closure.Code, file.Place) {
				files = append(files, file.Place)
			}
		}
	}
	readings := make([]reading, len(files))
	inParallel(len(files), 1, func() func(int) {
		return func(i int) {
			if data, whole := e.Project.Tree.Read(files[i], scan.MaxSize); whole {
				readings[i] = reading{capability.Of(files[i].Name, data), scan.Program(files[i].Name, data)}
			}
		}
	})
	for i, file := range files {
		if name, err := filepath.Rel(cache, file.Path); cached && err == nil {
			file.Name = filepath.ToSlash(name)
		}
		for _, use := range readings[i].Uses {
			if !slices.ContainsFunc(e.a.Uses, func(u Use) bool { return u.Capability == use.Capability }) {
				e.a.Uses = append(e.a.Uses, Use{use.Capability, file.Name, use.Line, cached})
			}
		}
		hits := append(readings[i].hits, e.reservedIDs(file, readings[i].PluginIDs)...)
		if cached {
			e.addCached(file.Name, hits)
		} else {
			e.add(file.Name, hits...)
		}
	}
}

// runs reports whether a file that is not JavaScript is one that the asset executes.
func (e *examiner) runs(file tree.Place) bool {
	return slices.Contains(e.a.Closure.Entries, file) || e.a.Kind == lockfile.MCP && !slices.Contains(e.a.Item.Private, file.Name) && strings.HasSuffix(file.Name, ".py")
}

func (e *examiner) reservedIDs(file tree.Place, ids []capability.PluginID) (hits []scan.Hit) {
	for _, id := range ids {
		if e.a.Kind == lockfile.Plugin && opencode.IsReservedID(id.Value) && (id.Value != opencode.AdapterID || !e.isAdapter(file)) {
			hit := scan.NewHit(scan.ReservedPluginID, id.Value)
			hit.Line = id.Line
			hits = append(hits, hit)
		}
	}
	return hits
}

// isAdapter reports whether a file is integrity's own plugin: from its package, as this
// program would install it, or as an earlier version did when it was locked.
func (e *examiner) isAdapter(file tree.Place) bool {
	if pkg := e.a.Item.Package; pkg != nil {
		_, version := store.SplitSpec(pkg.Spec)
		return pkg.Name == opencode.AdapterPackage && !strings.ContainsAny(version, ":/")
	}
	if e.a.Old != nil && !slices.ContainsFunc(e.a.Old.Accepted, func(a lockfile.Accepted) bool { return a.Rule == scan.ReservedPluginID }) &&
		len(lockfile.Diff(e.a.Old, e.a.Asset).Files) == 0 {
		return true
	}
	return e.Project.IsAdapter(file)
}

// noteGains says, on the first entry of an asset's drift, which capabilities the lock does not know of.
func (d *Drift) noteGains(old *lockfile.Asset, a *Asset) {
	var names []string
	for _, name := range a.Capabilities {
		if old == nil || !slices.Contains(old.Capabilities, name) {
			use := Use{Capability: name}
			if i := slices.IndexFunc(a.Uses, func(u Use) bool { return u.Capability == name }); i >= 0 {
				use = a.Uses[i]
			}
			d.Gained, names = append(d.Gained, use), append(names, name)
		}
	}
	if len(names) > 0 && old != nil {
		d.Message += fmt.Sprintf("; now uses %s", strings.Join(names, ", "))
	}
}

// Place is where the capability shows, as path:line.
func (u Use) Place() string {
	if u.Path == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", u.Path, cmp.Or(u.Line, 1))
}
