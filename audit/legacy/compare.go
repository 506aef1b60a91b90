package legacy

import (
	"maps"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Input is a project as it is now, and the text of its lock.
type Input struct {
	Tree     *tree.Tree
	Lock     tree.Place
	LockText string
	// Items are all that discovery found: that lock holds no settings, so they cannot be trusted to hide what it recorded.
	Items []*asset.Item
	// Assets and Unverified are those of a comparison with no lock.
	Assets     snapshot.Assets
	Unverified []compare.Unverified
	Narrow     settings.Filter
}

// Warning says what such a lock leaves out.
const Warning = "a schemaVersion 1 lock does not cover plugin options, imports and dependencies, the code and tools of servers, " +
	"skills outside .opencode/skills, agents, commands, tools, instructions or other config; `integrity lock` upgrades it"

// comparison adds to its copy of Unverified.
type comparison struct{ Input }

// Compare verifies what the lock recorded, so that nothing changes unseen on the way to today's lock.
// Its error wraps lockfile.ErrCorrupt; those of reading are kept by the tree.
func Compare(in Input) (drift []compare.Drift, unverified []compare.Unverified, err error) {
	entries, err := parse(in.LockText)
	if err != nil {
		return nil, nil, err
	}
	in.Unverified = slices.Clone(in.Unverified)
	c, recorded := &comparison{in}, map[lockfile.Key]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(entries), lockfile.Key.Compare) {
		item := c.item(key, entries[key])
		a := &snapshot.Asset{Asset: &lockfile.Asset{Key: key, Sources: []string{c.Lock.Name}}}
		if item != nil {
			a, recorded[item.Key] = &snapshot.Asset{Asset: snapshot.Describe(item), Item: item}, true
		}
		if c.Narrow.Excludes(a.Asset) {
			continue
		} else if item == nil {
			drift = append(drift, compare.New(a, lockfile.Removed, ""))
		} else if field := c.difference(a, entries[key]); field != "" {
			d := compare.New(a, lockfile.Changed, field)
			d.Field = field
			drift = append(drift, d)
		}
	}
	for _, a := range c.Assets {
		listed := func(u compare.Unverified) bool {
			return u.Kind == a.Kind && u.ID == a.ID && u.Reason == compare.NoDigest
		}
		switch {
		case recorded[a.Key]:
		case wouldRecord(a):
			drift = append(drift, compare.Whole(a, lockfile.Added))
		case !slices.ContainsFunc(c.Unverified, listed):
			c.noDigest(a, "a schemaVersion 1 lock does not cover it")
		}
	}
	return drift, c.Unverified, nil
}

func (c *comparison) noDigest(a *snapshot.Asset, why string) {
	c.Unverified = append(c.Unverified, compare.Because(a, compare.NoDigest, "%s", why))
}

// item finds what an entry was about. That tool named a plugin by its spec, and a skill by its frontmatter.
func (c *comparison) item(key lockfile.Key, entry record) *asset.Item {
	for _, item := range c.Items {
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

// wouldRecord reports whether that tool would have locked an asset, had it been there.
func wouldRecord(a *snapshot.Asset) bool {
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

// difference names what differs from an entry, or returns "".
func (c *comparison) difference(a *snapshot.Asset, entry record) string {
	t := c.Tree
	switch a.Kind {
	case lockfile.MCP:
		// Of several declarations the last is the one that runs.
		decl := a.Item.Declarations[len(a.Item.Declarations)-1]
		asWritten := func(text string) string { return text }
		if serverHash(decl.Value, asWritten) != entry.ConfigHash && serverHash(decl.Value, decl.Config.Expand) != entry.ConfigHash {
			return "config"
		}
	case lockfile.Skill:
		doc := t.Named(strings.ReplaceAll(entry.Path, `\`, "/"))
		if !fileMatches(t, doc, entry.ContentHash) {
			return "SKILL.md"
		} else if !c.truncated(a, entry) && !treeMatches(t, t.Parent(doc), entry.DirectoryHash) {
			return "files"
		}
	default:
		return c.pluginDifference(a, entry)
	}
	return ""
}

func (c *comparison) truncated(a *snapshot.Asset, entry record) bool {
	if entry.Truncated {
		c.noDigest(a, "opencode-integrity stopped reading its files at 5,000")
	}
	return entry.Truncated
}

func (c *comparison) pluginDifference(a *snapshot.Asset, entry record) string {
	t, item := c.Tree, a.Item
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
		if treeMatches(t, file, entry.ContentHash) {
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
	if len(folders) == 0 || folders[0].Contains(c.Lock) {
		c.noDigest(a, "what the schemaVersion 1 lock recorded of it is not here, or took in that lock itself")
		return ""
	}
	truncated := c.truncated(a, entry)
	for _, folder := range folders {
		if truncated && manifestHash(t, folder) != entry.PackageHash {
			return "package.json"
		} else if !truncated && !treeMatches(t, folder, entry.ContentHash) {
			return "files"
		}
	}
	return ""
}
