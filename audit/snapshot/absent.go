package snapshot

import (
	"maps"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// absentees returns the locked assets that discovery missed only because this machine lacks their content.
func (r *reader) absentees(undiscovered []*lockfile.Asset) (assets Assets) {
	for _, old := range undiscovered {
		if r.Repo == nil && old.Commit != "" { // a source archive has an empty folder for a submodule
			assets = append(assets, &Asset{Asset: old, Old: old, Absent: old.Sources})
		} else if absent := r.absentOf(old); old.WhollyAbsent(absent) {
			assets = append(assets, &Asset{Asset: old, Old: old, Absent: absent})
		} else if item := opencode.ItemWithAbsentEntry(r.Tree, old, absent); item != nil {
			assets = append(assets, &Asset{Asset: Describe(item), Item: item, Old: old})
		} else if item := r.stillImported(old); item != nil {
			assets = append(assets, &Asset{Asset: Describe(item), Item: item, Old: old})
		}
	}
	return assets
}

// stillImported returns the item for a file of the class `others`, if a sparse checkout may have left out only the text that imports it.
func (r *reader) stillImported(old *lockfile.Asset) *asset.Item {
	if old.Kind != lockfile.Other || len(old.Files) != 1 || old.Files[0].Path != old.ID || !r.Is(r.Named(old.ID), tree.File) ||
		!r.lacksImporter() {
		return nil
	}
	file := r.Named(old.ID)
	return &asset.Item{Key: old.Key, Sources: []asset.Source{{Place: file}}, Content: []tree.Place{file}}
}

func (r *reader) lacksImporter() bool {
	return slices.ContainsFunc(r.Lock.All(), func(a *lockfile.Asset) bool {
		return (a.Kind == lockfile.Other || a.Kind == lockfile.Instruction) && r.OutsideCheckout(a.ID)
	})
}

// absentOf lists the installed content that the lock has for an asset, that this machine lacks, and that is to be kept.
func (r *reader) absentOf(old *lockfile.Asset) []string {
	t := r.Tree
	if old == nil {
		return nil
	} else if r.Prunes != nil && r.Prunes(old) {
		return t.Absent(old, func(string) bool { return true }) // what is outside a sparse checkout is not gone
	}
	return t.Absent(old, func(name string) bool { return t.Present(name) || isDeletedLink(t, old, name) })
}

// isDeletedLink tells a committed link inside an asset that is gone from one whose end is merely not installed.
func isDeletedLink(t *tree.Tree, old *lockfile.Asset, name string) bool {
	if target := old.Links[name]; target == "" || target == tree.SpecialTarget || old.Kind == lockfile.Config {
		return false
	}
	place := t.Named(name)
	_, isLink := t.LinkTarget(place)
	return !isLink && !t.OutsideCheckout(name) && t.TrackedLink(place) && t.InIndex(t.Resolve(t.Parent(place)).Real)
}

// noLongerImports reports whether all that is absent is packages which a plugin's code, read in full, no longer asks for.
func (a *Asset) noLongerImports(absent []string) bool {
	item := a.Item
	if !item.Hosted || len(item.Unlockable)+len(a.Reach.Missing)+len(a.Reach.Problems) > 0 {
		return false
	}
	return !slices.ContainsFunc(absent, func(path string) bool {
		_, isPackage := a.Old.Packages[path]
		found, asked := a.Reach.Asked[lockfile.PackageName(path)]
		// Another machine may have a package in a nearer node_modules. In a store such as .pnpm, another path is another version.
		wanted := asked && (!found || !strings.Contains(path, "node_modules/."))
		return !isPackage || wanted ||
			slices.ContainsFunc(item.Content, func(own tree.Place) bool { return lockfile.Within(path, own.Name) })
	})
}

// gatherByName adds what the lock lists and no import led to. It may be what the absent code imports, so it is read by name.
func (r *reader) gatherByName(a *Asset) {
	t, content := r.Tree, a.Content
	have := map[string]bool{}
	for _, file := range content.Files {
		have[file.Name], have[file.Package] = true, true
	}
	for _, link := range content.Links {
		have[link.Name], have[link.Package] = true, true
	}
	for _, file := range a.Old.Files {
		if place := t.Named(file.Path); !have[file.Path] && t.Is(place, tree.File) {
			content.Add(place)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Old.Packages)) {
		if !have[name] && strings.Contains(name, "node_modules/") {
			content.AddPackage(t.Named(name))
		}
	}
	for name := range a.Old.Links {
		if !have[name] {
			content.AddLink(t.Named(name))
		}
	}
	for source, entries := range a.Old.Steering {
		for name := range entries {
			if steer, ok := r.resolver.SteerAgain(t.Named(source), name); ok {
				a.steer(t, steer)
			}
		}
	}
}

// outsideCheckout returns the locked assets of which a sparse checkout leaves something out. Their other files are still theirs.
func (r *reader) outsideCheckout(assets Assets) (locked []*lockfile.Asset) {
	for _, a := range assets {
		if !isLoose(a) && slices.ContainsFunc(a.Absent, r.OutsideCheckout) {
			locked = append(locked, a.Old)
		}
	}
	return locked
}
