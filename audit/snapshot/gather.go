package snapshot

import (
	"cmp"
	"slices"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// gather lists the files of an asset, without reading them.
func (r *reader) gather(a *Asset) {
	t, item := r.Tree, a.Item
	skip := func(place tree.Place) bool {
		skipped := r.skips(place) && (!r.Apart || !slices.Contains(item.Content, place))
		if skipped {
			a.Skipped = append(a.Skipped, place.Name)
		}
		return skipped
	}
	old := cmp.Or(a.Old, &lockfile.Asset{})
	a.Content = t.NewContent(tree.Rules{Skip: skip, KeepBytecode: r.KeepBytecode, Whole: func(name string, tracked bool) bool {
		// A package keeps the form that it was locked in, so that committing it is not drift.
		_, locked := old.Packages[name]
		_, loose := old.Files.Find(name)
		return locked || !tracked && !loose && (len(old.Files.Below(name)) == 0 || hasIsolated(old, name))
	}})
	content := a.Content
	for _, source := range item.Sources {
		if !source.Link && !t.Tracked(source.Place) {
			content.Installed = append(content.Installed, source.Name)
		}
	}
	for _, place := range item.Content {
		content.Add(place)
	}
	content.Own = len(content.Files)
	for _, document := range item.Documents {
		if !content.Has(document) { // it is a link out of the project, which OpenCode follows
			content.Add(document)
		}
	}
	for _, file := range slices.Concat(item.Mentioned, a.Reach.Files) {
		if !content.Has(file) {
			content.Add(file)
		}
	}
	for _, pkg := range a.Reach.Packages {
		content.AddPackage(pkg)
	}
	links := a.Reach.Links
	if isLoose(a) {
		links = item.Links // less those that other assets hold
	}
	for _, link := range links {
		content.AddLink(link)
	}
	for _, steer := range a.Reach.Steering {
		a.steer(t, steer)
	}
	for _, name := range old.Installed {
		if t.Committed(t.Named(name)) && !r.Scope.IgnoresPath(name) && !slices.Contains(content.Installed, name) {
			a.Committed = append(a.Committed, name)
		}
	}
	// A name with {file:} in it leads somewhere only from its own config, and discovery has followed it.
	absent := slices.DeleteFunc(r.absentOf(a.Old), func(name string) bool {
		return len(jsonc.FileReferences(name)) > 0 && slices.Contains(content.Installed, name)
	})
	if len(absent) > 0 && (!r.Approving || !a.noLongerImports(absent)) {
		a.Absent = absent
		r.gatherByName(a)
	}
	r.takeDigests(a)
	a.Bytecode = slices.DeleteFunc(content.Bytecode(), r.Scope.IgnoresPath)
	if item.Package != nil {
		for _, cache := range opencode.Caches(item.Package, t) {
			a.Copies = append(a.Copies, gatherCopy(t, cache, item.Package))
		}
	}
}

// steer records an entry of a manifest, unless the asset holds the whole file.
func (a *Asset) steer(t *tree.Tree, steer asset.Steer) {
	if a.Content.Has(steer.Source) {
		return
	}
	a.Steering.Set(steer.Source.Name, steer.Name, steer.Digest)
	if !t.Tracked(steer.Source) {
		a.Content.Installed = append(a.Content.Installed, steer.Source.Name)
	}
}
