package audit

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// What git ignores and the user's own `ignore` names is personal: it is that user's alone, and stays out of the project's lock.

// personalPaths picks the personal files. It is nil if the user's settings name no path.
func personalPaths(p *project.Project) func(name string) bool {
	own := p.Layers.User.Filter().Ignore
	if p.Tree.Personal || !own.HasPaths() {
		return nil
	}
	return func(name string) bool { return own.Path(name) && p.Tree.Ignores(p.Tree.Named(name)) }
}

// withoutPersonal drops the personal items. A check still compares one that the lock has.
func (ps pass) withoutPersonal(items []*asset.Item) []*asset.Item {
	t, own := ps.project.Tree, settings.Filter{Ignore: ps.project.Layers.User.Ignore}
	if t.Personal || len(own.Ignore) == 0 {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item *asset.Item) bool {
		named := &lockfile.Asset{Key: item.Key, Names: item.Names}
		for _, source := range item.Sources {
			named.Sources = append(named.Sources, source.Name)
		}
		return own.Excludes(named) && gitIgnores(t, item) && (ps.Approving || ps.Lock.Find(item.Key) == nil)
	})
}

// gitIgnores reports whether git ignores every reason to load an item. The settings are always the project's.
func gitIgnores(t *tree.Tree, item *asset.Item) bool {
	return item.Key != settings.Key && len(item.Sources) > 0 &&
		!slices.ContainsFunc(item.Sources, func(source asset.Source) bool { return !t.Ignores(source.Place) })
}

// ignoredAdditions points out the assets that a lock has just gained and that no clone will have.
func ignoredAdditions(u *Update) (warnings []asset.Warning) {
	for _, d := range u.Approved {
		if a := u.Assets.Find(d.Key()); d.Change == lockfile.Added && a != nil && a.Item != nil && gitIgnores(u.Project.Tree, a.Item) {
			warnings = append(warnings, a.Warning(`git ignores it, but it is now in the lock; if it is yours alone, add "`+a.Key.String()+
				`" to "ignore" in `+settings.FileName+" in OpenCode's global config folder, and lock again"))
		}
	}
	return warnings
}
