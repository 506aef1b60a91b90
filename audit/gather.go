package audit

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// inParallel calls a worker's function for each index below n, with one worker per core.
// Workers take `batch` indices at a time.
func inParallel(n, batch int, newWorker func() func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+batch-1)/batch) {
		workers.Go(func() {
			work := newWorker()
			for start := 0; start < n; {
				start = int(next.Add(int64(batch))) - batch
				for i := start; i < min(start+batch, n); i++ {
					work(i)
				}
			}
		})
	}
	workers.Wait()
}

// eachAsset calls work for every asset, concurrently.
func (r *Result) eachAsset(work func(i int, a *Asset)) {
	inParallel(len(r.Assets), 1, func() func(int) { return func(i int) { work(i, r.Assets[i]) } })
}

// choose turns the items that the view takes in into assets, and sets aside the locked ones that it leaves out.
func (r *Result) choose(v view) {
	covered := v.layer.Filter()
	for _, item := range r.withSettings() {
		a := &Asset{Asset: describe(item), Item: item, Old: r.baseline.Find(item.Key)}
		if a.Key == SettingsKey {
			a.Settings = r.Project.layers.stored()
			r.Assets = append(r.Assets, a)
			continue
		}
		// Judged by its locked names, so that an edit cannot move an asset under an `ignore`.
		judged := *a.Asset
		if a.Old != nil {
			judged.Names = a.Old.Names
		}
		switch {
		case covered.Excludes(&judged) || v.approving && covered.Excludes(a.Asset):
		case !v.narrowsOut(&judged):
			r.Assets = append(r.Assets, a)
		case a.Old != nil:
			r.leftOut = append(r.leftOut, a.Old)
		}
	}
	found := map[lockfile.Key]bool{}
	for _, item := range r.Inventory.Items {
		found[item.Key] = true
	}
	var absentees []*Asset
	for _, old := range r.baseline.All() {
		if found[old.Key] || r.Find(old.Key) != nil || covered.Excludes(old) && old.Key != SettingsKey {
			continue
		}
		if absent := r.absentOf(old); v.narrowsOut(old) && old.Key != SettingsKey {
			r.leftOut = append(r.leftOut, old)
		} else if old.WhollyAbsent(absent) {
			absentees = append(absentees, &Asset{Asset: old, Old: old, absent: absent})
		} else if item := opencode.Unbuilt(r.Project.Tree, old, absent); item != nil {
			absentees = append(absentees, &Asset{Asset: describe(item), Item: item, Old: old})
		}
	}
	r.Assets = append(r.Assets, absentees...)
	slices.SortFunc(r.Assets, func(a, b *Asset) int { return a.Compare(b.Key) })
}

// withSettings returns the items, and among them one for the project's settings if it has any.
func (r *Result) withSettings() []*asset.Item {
	items, layers := r.Inventory.Items, r.Project.layers
	at, exists := slices.BinarySearchFunc(items, SettingsKey, func(item *asset.Item, key lockfile.Key) int { return item.Compare(key) })
	if exists || layers.stored() == nil {
		return items
	}
	item := &asset.Item{Key: SettingsKey, Names: []string{"settings"}}
	for _, source := range layers.sources {
		item.Sources = append(item.Sources, asset.Source{Place: source})
	}
	return slices.Insert(slices.Clone(items), at, item)
}

// describe copies what is known of an item without reading its files.
func describe(item *asset.Item) *lockfile.Asset {
	a := &lockfile.Asset{Key: item.Key, Names: distinct(item.Names), Order: item.Order, Origin: item.Origin, Program: item.Program}
	for _, source := range item.Sources {
		a.Sources = append(a.Sources, source.Name)
	}
	a.Sources = distinct(a.Sources)
	for _, field := range item.Fields {
		a.Fields.Set(field.Source, field.Name, field.Digest)
	}
	if item.Package != nil {
		a.Spec = item.Package.Shown
	}
	return a
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// gather lists the files of every asset.
func (r *Result) gather(v view) {
	skip := r.skipper(v)
	r.eachAsset(func(_ int, a *Asset) {
		if a.Item != nil {
			r.gatherLocal(a, func(place tree.Place) bool {
				skipped := skip(place)
				if skipped {
					a.skipped = append(a.skipped, place.Name)
				}
				return skipped
			})
			r.gatherCaches(a)
		}
	})
}

// skipper leaves out ignored paths, and what would otherwise make a lock depend on itself or on OpenCode's own writes.
func (r *Result) skipper(v view) func(tree.Place) bool {
	t, lock, hasPaths := r.Project.Tree, r.Project.LockPlace.Path, v.hasPaths()
	own := map[string]bool{lock: true, lockfile.Temporary(lock): true, filepath.Join(t.Root, SettingsID): true}
	for _, config := range r.Inventory.Configs {
		if config.Folder.Path == t.Root {
			own[config.Path] = true // locked by value
		}
	}
	for _, name := range opencode.WrittenByOpenCode {
		own[filepath.Join(t.Root, ".opencode", name)] = true
	}
	longest := len(slices.MaxFunc(slices.Collect(maps.Keys(own)), func(a, b string) int { return len(a) - len(b) }))
	return func(place tree.Place) bool {
		return len(place.Path) <= longest && own[place.Path] || hasPaths && v.ignoresPath(place.Name)
	}
}

func (r *Result) gatherLocal(a *Asset, skip func(tree.Place) bool) {
	t, item := r.Project.Tree, a.Item
	old := cmp.Or(a.Old, &lockfile.Asset{})
	a.Content = t.NewContent(tree.Rules{Skip: skip, Whole: func(name string, tracked bool) bool {
		// A package keeps the form that it was locked in, so that committing it is not drift.
		_, locked := old.Packages[name]
		_, loose := old.Files.Find(name)
		return locked || !tracked && !loose && len(old.Files.Below(name)) == 0
	}})
	content := a.Content
	for _, source := range item.Sources {
		if !source.Link && !t.Carries(source.Place) {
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
	a.Closure = reach.Of(t, r.resolver, item, r.importOptions(item))
	for _, file := range a.Closure.Files {
		if !content.Has(file) {
			content.Add(file)
		}
	}
	for _, pkg := range a.Closure.Packages {
		content.AddPackage(pkg)
	}
	for _, link := range a.Closure.Links {
		content.AddLink(link)
	}
	for _, steer := range a.Closure.Steering {
		a.steer(t, steer)
	}
	// A name with {file:} in it leads somewhere only from its own config, and discovery has followed it.
	absent := slices.DeleteFunc(r.absentOf(a.Old), func(name string) bool {
		return len(jsonc.FileReferences(name)) > 0 && slices.Contains(content.Installed, name)
	})
	if len(absent) > 0 && (!r.view.approving || !a.outgrew(absent)) {
		a.absent = absent
		r.gatherBehindAbsent(a)
	}
}

// steer records an entry of a manifest, unless the asset holds the whole file.
func (a *Asset) steer(t *tree.Tree, steer asset.Steer) {
	if a.Content.Has(steer.Source) {
		return
	}
	a.Steering.Set(steer.Source.Name, steer.Name, steer.Digest)
	if !t.Carries(steer.Source) {
		a.Content.Installed = append(a.Content.Installed, steer.Source.Name)
	}
}

func (r *Result) importOptions(item *asset.Item) imports.Options {
	if item.Hosted {
		return imports.Options{Supplied: r.Inventory.Supplied}
	}
	return imports.Options{}
}

func (r *Result) gatherCaches(a *Asset) {
	if a.Item.Package == nil {
		return
	}
	for _, cache := range opencode.Caches(a.Item.Package, r.Project.Tree) {
		a.Copies = append(a.Copies, gatherCopy(r.Project.Tree, cache, a.Item.Package))
	}
}
