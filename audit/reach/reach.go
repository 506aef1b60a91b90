// Package reach works out what an item goes on to run or read: through its command lines, their scripts, and imports.
// It runs nothing.
package reach

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
)

// Reach is all that an item leads to, beside its own content.
type Reach struct {
	// Entries are the files and folders at which code starts to run.
	Entries []tree.Place
	// Closure takes in what the item and its command lines name, as well as what the entries import.
	imports.Closure
}

// Of follows an item's command lines and imports. Errors are kept by the tree.
func Of(t *tree.Tree, resolver *imports.Resolver, item *asset.Item, options imports.Options) Reach {
	r := Reach{Entries: slices.Clone(item.Entries)}
	for _, command := range item.Commands {
		follow(t, resolver, command, &r)
	}
	found := resolver.Closure(r.Entries, options)
	found.Files = append(r.Files, found.Files...)
	found.Packages = slices.Concat(item.Packages, r.Packages, found.Packages)
	found.Links = slices.Concat(item.Links, r.Links, found.Links)
	found.Steering = slices.Concat(item.Steering, r.Steering, found.Steering)
	found.Missing = slices.Concat(item.Missing, r.Missing, found.Missing)
	found.Unlockable = slices.Concat(item.Unlockable, r.Unlockable, found.Unlockable)
	return Reach{r.Entries, found}
}
