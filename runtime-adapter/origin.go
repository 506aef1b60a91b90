package adapter

import (
	"slices"

	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/asset"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// coverage is how much the locks know of a server that runs, or a skill that is loaded.
type coverage int

const (
	// ignored is left out by the settings, and so left alone.
	ignored coverage = iota
	// captured has its lists in a lock. All the rest are compared with what this user first saw of them.
	captured
	// uncaptured has only its declaration in a lock.
	uncaptured
	// inUnlockedProject and inUnlockedGlobal are declared where there is no lock.
	inUnlockedProject
	inUnlockedGlobal
	// atRunTime is declared nowhere: a plugin has added it.
	atRunTime
)

// origin is where a server or a skill comes from.
type origin struct {
	approval.Subject
	coverage coverage
	// asset is a stand-in where no check has one. result is the check that has it, or else the project's.
	asset  *snapshot.Asset
	result *audit.Result
	// folder is that of the lock which has it, from the project's root, if that is a nested one.
	folder string
	// source is the digest of what it comes from, and approved says that a lock holds that.
	source   hash.Digest
	approved bool
	// plugins is, for a server, the digest of the plugins at the time. Only another set of them can take over its name.
	plugins hash.Digest
}

func (o *origin) inLock() bool { return o.coverage == captured || o.coverage == uncaptured }

// global says that it is the user's own lock which has it, or could.
func (o *origin) global() bool { return o.Project == "" }

// server returns the asset behind a server's name: of several locks that have one, the nearest to the opened folder.
func (r *checkResult) server(name string) (nearest *assetState) {
	for _, e := range r.find(lockfile.MCP, name) {
		t := e.result.Project.Tree
		if t.Personal && nearest == nil || !t.Personal && tree.Within(r.directory, t.Root) {
			nearest = e
		}
	}
	return nearest
}

// serverOrigin takes how OpenCode says that it starts the server, which is all that is known of one that a plugin adds.
func (r *checkResult) serverOrigin(name string, declared []asset.Server) *origin {
	key := lockfile.Key{Kind: lockfile.MCP, ID: name}
	if e := r.server(name); e != nil {
		o := &origin{Subject: approval.Subject{Kind: key.Kind, Name: name}, coverage: captured, asset: e.Asset, result: e.result}
		if t := e.result.Project.Tree; !t.Personal {
			o.Project = t.Root
			if t.Root != r.root {
				o.folder = r.results[0].Project.FolderOf(e.result.Project)
			}
		}
		if e.Captured == nil {
			o.coverage, o.source, o.approved = inUnlockedProject, e.Digest(), e.result.Locked && !e.drifted
			if e.result.Locked {
				o.coverage = uncaptured
			}
		}
		return o
	}
	o := r.runTimeOrigin(&asset.Item{Key: key, Servers: declared})
	isServer := func(item *asset.Item) bool {
		return item.Kind == key.Kind && (item.ID == name || slices.Contains(item.Names, name))
	}
	if o.coverage == ignored || slices.ContainsFunc(r.discovered(), isServer) {
		o.coverage = ignored
	} else if i := slices.IndexFunc(r.globalItems(), isServer); i >= 0 {
		o.coverage, o.Project, o.source, o.approved = inUnlockedGlobal, "", hash.Digest{}, false
		o.asset = &snapshot.Asset{Asset: snapshot.Describe(r.globalItems()[i]), Item: r.globalItems()[i]}
		if o.result.Project.Layers.User.Filter().Excludes(o.asset.Asset) {
			o.coverage = ignored
		}
	}
	return o
}

// runTimeOrigin is that of something which a plugin has added. OpenCode does not say which one, so all of them are its source.
func (r *checkResult) runTimeOrigin(item *asset.Item) *origin {
	o := &origin{Subject: approval.Subject{Project: r.root, Kind: item.Kind, Name: item.ID}}
	o.asset = &snapshot.Asset{Asset: &lockfile.Asset{Key: item.Key, Sources: []string{"(added at run time)"}}, Item: item}
	if r.failed {
		return o
	}
	o.result = r.results[0]
	o.source, o.approved = r.plugins()
	leavesOut := func(f settings.Filter) bool { return !f.Includes(item.Kind) || f.Ignore.Asset(item.Key, nil) }
	if !leavesOut(o.result.Scope.Covered) && !slices.ContainsFunc(o.result.Scope.Narrow, leavesOut) {
		o.coverage = atRunTime
	}
	return o
}

// plugins sums up the plugins, and reports whether each is as a lock has it.
func (r *checkResult) plugins() (digest hash.Digest, approved bool) {
	sum, approved := hash.NewTree(), true
	for _, e := range r.pluginAssets {
		sum.File(e.ID, e.Digest())
		approved = approved && e.result.Locked && !e.drifted
	}
	return sum.Sum(), approved
}

// sources are the digests of all that a server or a skill can come from.
func (r *checkResult) sources() map[hash.Digest]bool {
	plugins, _ := r.plugins()
	sources := map[hash.Digest]bool{plugins: true}
	for key, entries := range r.assets {
		for _, e := range entries {
			if key.Kind == lockfile.MCP {
				sources[e.Digest()] = true
			}
		}
	}
	return sources
}

// discovered lists what the checks found, with all that their settings then left out.
func (r *checkResult) discovered() (items []*asset.Item) {
	for _, outer := range r.results {
		for _, result := range outer.WithNested() {
			if t := result.Project.Tree; t.Personal || tree.Within(r.directory, t.Root) {
				items = append(items, result.Inventory.Items...)
			}
		}
	}
	return items
}
