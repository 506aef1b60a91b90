// Package snapshot reads and hashes items, and returns them as a lock would hold them.
package snapshot

import (
	"slices"
	"sync"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Options are the choices of one snapshot.
type Options struct {
	Hashing
	Scope settings.Scope
	// Lock holds what this machine may lack, and the form in which each package was locked. It may be nil.
	Lock *lockfile.Lock
	// Skip are the paths that an asset does not take in.
	// With Apart, an item does take in those that are its own Content.
	Skip  []string
	Apart bool
	// KeepBytecode is that of tree.Rules.
	KeepBytecode bool
	// Approving is set when the snapshot is for a new lock.
	Approving bool
	// Prunes, if set, picks the assets whose absent content counts as removed.
	Prunes func(*lockfile.Asset) bool
}

type reader struct {
	*tree.Tree
	resolver *imports.Resolver
	Options
	// skips is asked about every file.
	skips func(tree.Place) bool
	// entries holds those of the store that were read.
	entries sync.Map
}

// Take reads and hashes the selected items, given what each one reaches. Errors are kept by the tree.
// What the lock knows and this machine cannot show is copied in, so that comparing is all that is left to do.
func Take(t *tree.Tree, resolver *imports.Resolver, selection Selection, reached []reach.Reach, options Options) Assets {
	r := &reader{Tree: t, resolver: resolver, Options: options, skips: skipper(options)}
	assets := make(Assets, len(selection.Items))
	parallel.Each(selection.Items, func(i int, item *asset.Item) {
		assets[i] = &Asset{Asset: Describe(item), Item: item, Reach: reached[i], Old: r.Lock.Find(item.Key)}
	})
	if absentees := r.absentees(selection.Undiscovered); len(absentees) > 0 {
		assets = append(assets, absentees...)
		slices.SortFunc(assets, func(a, b *Asset) int { return a.Compare(b.Key) })
	}
	here := slices.DeleteFunc(slices.Clone(assets), func(a *Asset) bool { return a.Item == nil })
	others := slices.DeleteFunc(slices.Clone(here), isLoose)
	loose := slices.DeleteFunc(slices.Clone(here), func(a *Asset) bool { return !isLoose(a) })
	parallel.Each(others, func(_ int, a *Asset) { r.gather(a) })
	r.dropReached(loose, others, slices.Concat(selection.LeftOut, r.outsideCheckout(assets)))
	parallel.Each(loose, func(_ int, a *Asset) { r.gather(a) })
	var contents []*tree.Content
	for _, a := range here {
		contents = append(contents, a.Content)
		for _, c := range a.Copies {
			contents = append(contents, c.Content)
		}
	}
	hashContents(t, r.Hashing, contents...)
	suspects := make([][]suspect, len(here))
	parallel.Each(here, func(i int, a *Asset) {
		a.record(t)
		for _, c := range a.Copies {
			c.record(t)
		}
		r.noteMissingDependencies(a)
		suspects[i] = r.suspectsOf(a)
	})
	r.askAttributes(here, suspects)
	parallel.Each(here, func(i int, a *Asset) {
		r.undoCheckout(a, suspects[i])
		r.keepLayout(a)
		r.keepPlatformPackages(a)
		a.complete(r.Scope)
		r.gatherLaunches(a)
	})
	return slices.DeleteFunc(assets, isEmptied)
}

func skipper(options Options) func(tree.Place) bool {
	skip, longest, hasPaths := map[string]bool{}, 0, options.Scope.HasPaths()
	for _, path := range options.Skip {
		skip[path], longest = true, max(longest, len(path))
	}
	return func(place tree.Place) bool {
		return len(place.Path) <= longest && skip[place.Path] || hasPaths && options.Scope.IgnoresPath(place.Name)
	}
}

// complete adds what the lock knows of an asset and this run could not see.
func (a *Asset) complete(scope settings.Scope) {
	if a.Old != nil {
		a.Keep(a.Old, a.Absent)
		a.Accepted, a.Capabilities, a.Captured = a.Old.Accepted, a.Old.Capabilities, a.Old.Captured
	}
	if scope.HasPaths() && a.Key != settings.Key {
		a.Asset = a.With(a.Old, scope.NarrowsOutPath).With(nil, scope.Covered.Ignore.Path)
	}
	if a.Item.Package != nil {
		a.chooseTree()
	}
}

// OddFiles warns of what the assets hold and OpenCode cannot read, or another clone would not have alike.
func (list Assets) OddFiles() (warnings []asset.Warning) {
	for _, a := range list {
		if a.Item == nil {
			continue
		}
		warnings = append(append(warnings, a.Item.Warnings...), a.Warnings...)
		for _, link := range a.Content.Links {
			switch {
			case link.Package != "":
			case link.Target == tree.SpecialTarget:
				warnings = append(warnings, asset.Warning{Path: link.Name, Message: "not a regular file, so it is not opened"})
			case link.Dangling && !link.Escapes && !a.IsInstalled(link.Name):
				warnings = append(warnings, asset.Warning{Path: link.Name, Message: "the link leads nowhere"})
			}
		}
	}
	return warnings
}
