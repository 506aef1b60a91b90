package imports

import (
	"integrity/audit/tree"
	"integrity/lockfile"
)

// dependency adds the package behind a bare specifier.
func (w *Walk) dependency(dir tree.Place, req request) {
	name, subpath := splitPackage(req.specifier)
	pkg, found, supplied := w.locate(dir, name)
	switch {
	case supplied && !found:
		w.Unknowns = append(w.Unknowns, Unknown{What: name + ", which OpenCode supplies", File: dir})
	case !found && req.static && !w.OwnOnly:
		w.Missing = append(w.Missing, name)
	case found:
		real, local := w.linked(pkg)
		if !local && !w.IntoPackages {
			w.pkg(real)
		} else if !w.exports(real, w.manifest(real.Child("package.json")), subpath) {
			w.path(w.tree.Join(real, subpath))
		}
	}
}

// locate passes over the copies that the host supplies, so that the result is
// the same before and after the host has installed them.
func (w *Walk) locate(dir tree.Place, name string) (pkg tree.Place, found, supplied bool) {
	isSupplied := func(at tree.Place) bool { return w.Supplied != nil && w.Supplied(name, at) }
	pkg, found = w.findPackage(dir, name, func(at tree.Place) bool {
		skip := isSupplied(at)
		supplied = supplied || skip
		return !skip
	})
	w.ask(name, found)
	return pkg, found, supplied || !found && isSupplied(tree.Place{})
}

func (w *Walk) ask(name string, found bool) {
	before, asked := w.Asked[name]
	w.Asked[name] = found && (before || !asked)
}

// linked resolves a package's place, and reports whether it is really local code that a workspace links in.
func (w *Walk) linked(pkg tree.Place) (real tree.Place, local bool) {
	real = w.tree.Real(pkg)
	_, inModules := lockfile.PackageOf(real.Name)
	if real != pkg && !inModules {
		w.Links = append(w.Links, pkg)
	} else if real != pkg {
		w.PackageLinks = append(w.PackageLinks, pkg)
	}
	return real, !inModules
}

// pkg adds a package and all that its manifest depends on.
func (w *Walk) pkg(real tree.Place) {
	if !w.first("package\x00"+real.Path) || w.OwnOnly && !w.tree.Tracked(real) {
		return
	}
	w.Packages = append(w.Packages, real)
	manifest := w.Manifest(real.Child("package.json"))
	for _, name := range manifest.Dependencies() {
		if !w.canGoOn() {
			return
		} else if dependency, found, supplied := w.locate(real, name); !found && !supplied {
			lacks := manifest.Lacks(name)
			w.search(manifest)
			w.Unknowns, w.work = append(w.Unknowns, lacks...), w.work-missingCost*len(lacks)
		} else if found {
			if real, local := w.linked(dependency); local {
				w.dependency(w.tree.Parent(dependency), request{specifier: name})
			} else {
				w.pkg(real)
			}
		}
	}
}

// Dependencies names the packages that a manifest needs at run time.
func (m *Manifest) Dependencies() (names []string) {
	for _, key := range []string{"dependencies", "optionalDependencies", "peerDependencies"} {
		for _, member := range m.Get(key).Entries() {
			names = append(names, member.Key)
		}
	}
	return names
}

// Lacks describes a dependency that is not installed, unless it is optional. Its import would find whatever lies further up.
func (m *Manifest) Lacks(name string) []Unknown {
	wanted := m.Get("dependencies", name)
	if wanted == nil || m.Get("optionalDependencies", name) != nil {
		return nil
	}
	return []Unknown{{"the missing dependency " + name, m.Place, m.Doc.Line(wanted.Start)}}
}
