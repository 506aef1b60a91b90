package audit

// This file verifies what a schemaVersion 1 lock of opencode-integrity recorded,
// so that nothing changes unseen on the way to today's lock.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/legacy"
	"integrity/audit/tree"
	"integrity/lockfile"
)

func (p *Project) hasOlderLock() bool { return errors.Is(p.LockErr, lockfile.ErrOlder) }

// CheckCurrent is Check for those who act on what a lock holds. It refuses an older lock, nested or not, which leaves out too much.
func (p *Project) CheckCurrent() (*Result, error) {
	if p.LockErr != nil {
		return nil, p.LockErr
	}
	r, err := p.Check()
	if err != nil {
		return nil, err
	}
	for _, nested := range r.WithNested() {
		if nested.Older {
			return nil, &NestedError{r.FolderOf(nested), nested.Project.LockErr}
		}
	}
	return r, nil
}

// compareOlder turns a look that had no lock into a comparison with the older one.
func (r *Result) compareOlder() error {
	entries, err := legacy.Parse(r.Project.LockText)
	if err != nil {
		return &LockError{r.Project.LockPlace.Name, err}
	}
	r.Locked, r.Older, r.Drift = true, true, nil
	recorded := map[lockfile.Key]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(entries), lockfile.Key.Compare) {
		// That lock holds no settings, so they cannot be trusted to hide what it recorded.
		item := r.olderItem(key, entries[key])
		a := &Asset{Asset: &lockfile.Asset{Key: key, Sources: []string{r.Project.LockPlace.Name}}}
		if item != nil {
			a, recorded[item.Key] = &Asset{Asset: describe(item), Item: item}, true
		}
		if r.Project.options.Narrow.Excludes(a.Asset) {
			continue
		} else if item == nil {
			r.Drift = append(r.Drift, newDrift(a, lockfile.Removed, ""))
		} else if field := r.olderDifference(a, entries[key]); field != "" {
			d := newDrift(a, lockfile.Changed, field)
			d.Field = field
			r.Drift = append(r.Drift, d)
		}
	}
	for _, a := range r.Assets {
		listed := slices.ContainsFunc(r.Unverified, func(u Unverified) bool { return u.Kind == a.Kind && u.ID == a.ID && u.Reason == NoDigest })
		switch {
		case recorded[a.Key]:
		case olderWouldRecord(a):
			r.Drift = append(r.Drift, whole(a, lockfile.Added))
		case !listed:
			r.unverified(a, NoDigest, "a schemaVersion 1 lock does not cover it")
		}
	}
	r.Drift = append(r.Drift, r.injections()...)
	for i := range r.Drift {
		r.Drift[i].Older = true
	}
	slices.SortStableFunc(r.Drift, func(a, b Drift) int { return a.Key().Compare(b.Key()) })
	r.Warnings = append(r.Warnings, Warning{Path: r.Project.LockPlace.Name, Message: "a schemaVersion 1 lock does not cover plugin options, " +
		"imports and dependencies, the code and tools of servers, skills outside .opencode/skills, agents, commands, tools, instructions or other config; " +
		"`integrity lock` upgrades it"})
	return r.Project.Tree.Err()
}

// olderItem finds what an entry was about. That tool named a plugin by its spec, and a skill by its frontmatter.
func (r *Result) olderItem(key lockfile.Key, entry legacy.Entry) *asset.Item {
	for _, item := range r.Inventory.Items {
		declares := func(decl asset.Declaration) bool {
			spec, _ := opencode.PluginEntry(decl.Value)
			return key.Kind == lockfile.Plugin && spec != "" && spec == entry.Source
		}
		switch {
		case item.Kind != key.Kind:
		case key.Kind == lockfile.Skill:
			if slices.ContainsFunc(item.Documents, func(doc tree.Place) bool { return doc.Name == strings.ReplaceAll(entry.Path, `\`, "/") }) {
				return item
			}
		case item.ID == key.ID || slices.Contains(item.Names, key.ID) || slices.ContainsFunc(item.Declarations, declares):
			return item
		}
	}
	return nil
}

// olderWouldRecord reports whether that tool would have locked an asset, had it been there.
func olderWouldRecord(a *Asset) bool {
	if a.Item == nil {
		return false
	}
	switch a.Kind {
	case lockfile.Plugin:
		return len(a.Item.Declarations) > 0 && len(a.Files)+len(a.Copies) > 0
	case lockfile.MCP:
		return slices.ContainsFunc(a.Item.Declarations, func(decl asset.Declaration) bool { return !switchedOff(decl) })
	case lockfile.Skill:
		return slices.ContainsFunc(a.Item.Documents, func(doc tree.Place) bool {
			return strings.HasPrefix(doc.Name, ".opencode/skills/") && doc.Base() == "SKILL.md"
		})
	default:
		return false
	}
}

func switchedOff(decl asset.Declaration) bool {
	return decl.Value.Get("disabled").Plain() == true || decl.Value.Get("enabled").Plain() == false
}

// olderDifference names what differs from an entry, or returns "".
func (r *Result) olderDifference(a *Asset, entry legacy.Entry) string {
	t := r.Project.Tree
	switch a.Kind {
	case lockfile.MCP:
		// Of several declarations the last is the one that runs.
		decl := a.Item.Declarations[len(a.Item.Declarations)-1]
		asWritten := func(text string) string { return text }
		if legacy.ServerHash(decl.Value, asWritten) != entry.ConfigHash && legacy.ServerHash(decl.Value, decl.Config.Expand) != entry.ConfigHash {
			return "config"
		}
	case lockfile.Skill:
		doc := t.Named(strings.ReplaceAll(entry.Path, `\`, "/"))
		if !legacy.FileMatches(t, doc, entry.ContentHash) {
			return "SKILL.md"
		} else if !r.olderTruncated(a, entry) && !legacy.TreeMatches(t, t.Parent(doc), entry.DirectoryHash) {
			return "files"
		}
	default:
		return r.olderPluginDifference(a, entry)
	}
	return ""
}

func (r *Result) olderTruncated(a *Asset, entry legacy.Entry) bool {
	if entry.Truncated {
		r.unverified(a, NoDigest, "opencode-integrity stopped reading its files at 5,000")
	}
	return entry.Truncated
}

func (r *Result) olderPluginDifference(a *Asset, entry legacy.Entry) string {
	t, item := r.Project.Tree, a.Item
	var folders []tree.Place
	switch {
	case item.Package != nil && item.Package.Name != "":
		for _, cache := range opencode.Caches(item.Package, t) {
			folders = append(folders, t.Join(tree.Place{Name: ".", Path: cache.Dir}, "node_modules/"+item.Package.Name))
		}
		if local := t.Join(t.Project(), "node_modules/"+item.Package.Name); len(folders) == 0 && t.Is(local, tree.Dir) {
			folders = append(folders, local)
		}
	case len(item.Content) > 0:
		folders = item.Content[:1]
	case len(item.Entries) > 0:
		// That tool took a single file for part of the nearest package, if there was one.
		file, dir := item.Entries[0], t.Parent(item.Entries[0])
		if legacy.TreeMatches(t, file, entry.ContentHash) {
			return ""
		}
		folders = []tree.Place{dir}
		for ; t.Project().Contains(dir) && dir.Path != t.Parent(dir).Path; dir = t.Parent(dir) {
			if t.Is(dir.Child("package.json"), tree.File) {
				folders[0] = dir
				break
			}
		}
	case item.Package == nil:
		return "files" // they are gone
	}
	if len(folders) == 0 || folders[0].Contains(r.Project.LockPlace) {
		r.unverified(a, NoDigest, "what the schemaVersion 1 lock recorded of it is not here, or took in that lock itself")
		return ""
	}
	truncated := r.olderTruncated(a, entry)
	for _, folder := range folders {
		if truncated && legacy.ManifestHash(t, folder) != entry.PackageHash {
			return "package.json"
		} else if !truncated && !legacy.TreeMatches(t, folder, entry.ContentHash) {
			return "files"
		}
	}
	return ""
}

// changedSinceOlder is for a Lock that replaces the older lock: it returns how the assets differ from that one.
func (r *Result) changedSinceOlder(options LockOptions) ([]Drift, error) {
	if narrow := r.Project.options.Narrow; len(options.Selectors)+len(narrow.Ignore)+len(narrow.Include) > 0 {
		return nil, fmt.Errorf("%s has schemaVersion 1, and can only be upgraded whole; run `integrity lock` with no selector, --include or --ignore", r.Project.LockPlace.Name)
	}
	compared := *r
	compared.Unverified, compared.Warnings = nil, nil
	if err := compared.compareOlder(); err != nil && !options.Force {
		return nil, err
	}
	return append([]Drift{}, compared.Drift...), nil
}
