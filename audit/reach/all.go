package reach

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
)

// All follows each item. supplied says which packages the agent brings to the code that runs inside it.
func All(t *tree.Tree, resolver *imports.Resolver, items []*asset.Item, supplied func(string, tree.Place) bool) []Reach {
	reached := make([]Reach, len(items))
	parallel.Each(items, func(i int, item *asset.Item) {
		r := Of(t, resolver, item, ImportOptions(item, supplied))
		slices.Sort(r.Missing)
		r.Missing = slices.Compact(r.Missing)
		reached[i] = r
	})
	return reached
}

// ImportOptions say how the imports of an item are resolved.
func ImportOptions(item *asset.Item, supplied func(string, tree.Place) bool) imports.Options {
	if item.Hosted {
		return imports.Options{Supplied: supplied}
	}
	return imports.Options{}
}
