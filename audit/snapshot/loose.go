package snapshot

import (
	"slices"

	"integrity/audit/tree"
	"integrity/lockfile"
)

func isLoose(a *Asset) bool { return a.Kind == lockfile.File }

// dropReached takes out of the assets of the class `files` what the others turned out to hold, such as a plugin's imports.
// An asset that a clone may lack does not count, or the clone would find those files loose. Nor does another agent's,
// which the adapter does not look at.
func (r *reader) dropReached(loose, others Assets, leftOut []*lockfile.Asset) {
	if len(loose) == 0 {
		return
	}
	held := map[string]bool{}
	for _, a := range loose {
		for _, file := range slices.Concat(a.Item.Content, a.Item.Links) {
			held[file.Name] = false
		}
	}
	hold := func(name string, always bool) {
		if _, wanted := held[name]; wanted && (always || !r.Tracked(r.Named(name))) {
			held[name] = true
		}
	}
	for _, a := range others {
		files := a.Content.Files[a.Content.Own:]
		if len(a.Absent) > 0 { // discovery may not have known its folder for an asset
			files = a.Content.Files
		}
		if len(files)+len(a.Content.Links) == 0 || a.Kind == lockfile.Other {
			continue
		}
		always := !a.WhollyAbsent(distinct(a.Content.Installed))
		for _, file := range files {
			hold(file.Name, always)
		}
		for _, link := range a.Content.Links {
			hold(link.Name, always)
		}
	}
	for _, old := range leftOut {
		if old.Kind == lockfile.Other {
			continue
		}
		always := !old.WhollyAbsent(old.Installed)
		for _, file := range old.Files {
			hold(file.Path, always)
		}
		for name := range old.Links {
			hold(name, always)
		}
	}
	isHeld := func(place tree.Place) bool { return held[place.Name] }
	for _, a := range loose {
		item := *a.Item
		item.Content, item.Links = slices.DeleteFunc(slices.Clone(item.Content), isHeld), slices.DeleteFunc(slices.Clone(item.Links), isHeld)
		a.Item = &item
	}
}

// isEmptied holds for an asset of the class `files` of which nothing is left.
func isEmptied(a *Asset) bool { return isLoose(a) && len(a.Files)+len(a.Links)+len(a.Packages) == 0 }
