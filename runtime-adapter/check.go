package adapter

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/settings/rule"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// checkResult is what one check found, arranged for the questions that hooks ask. It never changes.
type checkResult struct {
	began time.Time
	// directory is the folder that OpenCode is opened in, and root the project around it.
	directory, root string
	settings        settings.Settings
	// hadLock says that this check, or an earlier one, found a lock in the project.
	hadLock bool
	// lastLocks are, by its folder, the last readable lock of the project and of the user.
	lastLocks map[string]*lockfile.Lock
	// results are the project's, those of its folders with their own lock, and the user's if they keep a lock.
	results []*audit.Result
	// problems are why something could not be compared. With failed, not even what there is could be told.
	problems []error
	failed   bool
	warnings []string
	// tracePath is the absolute path of the trace, if the user has asked for one.
	tracePath string
	// protected are the files that only a person may change.
	protected []string

	// assets are by each name that OpenCode may know them by, and instruction files by their path.
	assets       map[lockfile.Key][]*assetState
	pluginAssets []*assetState
	// globalItems are what reaches the project from outside it, locked or not.
	globalItems func() []*asset.Item
	// approvedTexts are, by path, the locked texts of the instruction files that are held back. rulesKept has their ids.
	approvedTexts map[string]string
	rulesKept     map[string]bool
	// run is state.Run.
	run map[string][]string
	// unlocked are the kinds of which a changed config may have OpenCode fetch more from a URL.
	unlocked map[lockfile.Kind]bool
	dirs     opencode.Dirs
}

// assetState is an asset of one lock.
type assetState struct {
	*snapshot.Asset
	result *audit.Result
	// drifted says that it differs from a lock that there is, and held that the mode keeps it from OpenCode.
	drifted, held bool
}

func newCheckResult(directory string) *checkResult {
	return &checkResult{
		began: time.Now(), directory: directory, assets: map[lockfile.Key][]*assetState{}, unlocked: map[lockfile.Kind]bool{},
		approvedTexts: map[string]string{}, rulesKept: map[string]bool{}, lastLocks: map[string]*lockfile.Lock{},
	}
}

// runCheck checks the project and the user's own lock. It fails only if not even the settings can be read.
func (c *child) runCheck(checks audit.Options, last *checkResult) (*checkResult, error) {
	options := project.Options{Directory: c.directory, IsAdapter: IsPlugin, OpenCodeOnly: true, RememberIndex: c.index.remember}
	r := newCheckResult(c.directory)
	if last != nil {
		maps.Copy(r.lastLocks, last.lastLocks)
	}
	// Most users keep no lock of their own, and finding that out need not add to the wait.
	personal := options
	personal.Global = true
	openUser := sync.OnceValues(func() (*project.Project, error) { return project.Open(personal) })
	go func() { _, _ = openUser() }() // it is in no repository, so there is nothing to close on an early return
	p, err := project.Open(options)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	r.root, r.settings = p.Tree.Root, tightened(p.Settings, c.given)
	r.globalItems = sync.OnceValue(func() []*asset.Item {
		items, _ := p.GlobalItems() // the check warns of an error
		return items
	})
	// Breaking or deleting the lock must not switch off what it had switched on.
	if last != nil && p.Locked == nil && (last.hadLock || last.enforces()) {
		r.settings.Mode = settings.Stricter(r.settings.Mode, last.settings.Mode)
	}
	r.hadLock = p.HasLock() || last != nil && last.hadLock
	if last != nil && r.hadLock && p.Locked == nil && last.gated() {
		kept := last.settings
		r.settings.Allow, r.settings.Deny, r.settings.Allowlist, r.settings.Guard = kept.Allow, kept.Deny, kept.Allowlist, kept.Guard
	}
	r.dirs = opencode.UserDirs(p.Tree.Home, p.Tree.Env)
	if name := r.settings.Trace; name != "" {
		r.tracePath = p.Tree.Locate(p.Tree.Outside(r.dirs.Config), name, name).Path
	}
	r.add(p, checks, &c.rules)
	r.protect(p)

	if user, err := openUser(); err != nil {
		r.problems, r.failed = append(r.problems, err), true
	} else {
		defer user.Close()
		r.protected = append(r.protected, user.LockPlace.Path)
		if r.withLastLock(user).HasLock() {
			r.add(user, checks, &c.rules)
		}
	}
	return r, nil
}

// tightened adds the options that OpenCode gave the plugin. Those in a locked config are in base
// already; any others are unreviewed, and so may switch things on but not off.
func tightened(base settings.Settings, given settings.Layer) settings.Settings {
	extra := settings.Resolve(settings.Layer{}, given, settings.Layer{})
	base.Mode = settings.Stricter(base.Mode, given.Mode)
	if !base.Allowlist && extra.Allowlist {
		// An exact rule would lift a guard that is on already.
		base.Allowlist, base.Allow = true, slices.DeleteFunc(slices.Clone(extra.Allow), func(text string) bool {
			r, _ := rule.Parse(text)
			return base.Guard && r.IsExact() && !slices.Contains(base.Allow, text)
		})
	}
	base.Guard = base.Guard || extra.Guard
	for _, text := range extra.Deny {
		if !slices.Contains(base.Deny, text) {
			base.Deny = append(slices.Clip(base.Deny), text)
		}
	}
	return base
}

// withLastLock stands in for a lock that has vanished, so that removing it releases nothing.
func (r *checkResult) withLastLock(p *project.Project) *project.Project {
	switch last := r.lastLocks[p.Tree.Root]; {
	case p.HasLock():
	case last != nil:
		return p.WithLock(last)
	case r.hadLock && !p.Tree.Personal: // It was never readable, or it was what made an inner folder the project.
		return p.WithLock(&lockfile.Lock{})
	}
	return p
}

func (r *checkResult) add(p *project.Project, options audit.Options, rules *ruleTexts) {
	broken, last := p.LockErr != nil, r.lastLocks[p.Tree.Root]
	switch {
	case p.Locked != nil:
		r.lastLocks[p.Tree.Root] = p.Locked
	case broken && last != nil && !r.enforces():
		// Only against a lock can a text be told to have changed, and so stay held back.
		r.problems, p = append(r.problems, p.LockErr), p.WithLock(last)
	case broken:
		// Compared with no lock at all, the assets are still named, and so only they are held back.
		r.problems, p = append(r.problems, p.LockErr), p.WithoutLock()
	default:
		if p = r.withLastLock(p); p.HasLock() {
			r.warnings = append(r.warnings, p.LockPlace.Name+" is gone, which releases nothing until OpenCode restarts; "+
				"restore it, or write it again with "+approveCommand(p.Tree.Personal, ""))
		}
	}
	result, err := audit.CheckCurrent(p, options)
	if err != nil {
		r.problems, r.failed = append(r.problems, err), true
		return
	}
	r.results = append(r.results, result)
	rules.keep(result)
	r.index(result, broken, rules)
}

// index takes a result whose lock, if it is broken, has been set aside or stood in for. A broken lock vouches for nothing.
func (r *checkResult) index(result *audit.Result, broken bool, rules *ruleTexts) {
	drifted := map[lockfile.Key]bool{}
	for _, drift := range result.Drift {
		if drift.Project != "" {
			continue
		}
		drifted[drift.Key()] = true
		if kind, ok := lockfile.KindOf(drift.ID); ok && drift.Kind == lockfile.Config && drift.Change != lockfile.Removed {
			r.unlocked[kind] = true
		}
		report := result.Reports[result.Assets.Find(drift.Key())]
		if drift.Kind == lockfile.Instruction && r.holdsChange(drift.Kind, report.Findings.Unaccepted()) {
			texts := rules.approved(result, drift)
			maps.Copy(r.approvedTexts, texts)
			r.rulesKept[drift.ID] = len(texts) > 0
		}
	}
	// What a variable pastes into a config is in no lock, and may be a whole server.
	if len(result.Inventory.Injections) > 0 {
		r.problems, r.failed = append(r.problems, errInjected), true
	}
	for _, a := range result.Assets {
		if a.Item == nil {
			continue
		}
		// With no lock at all, only enforce holds anything back for that.
		e := &assetState{Asset: a, result: result, drifted: broken || drifted[a.Key] && (result.Locked || r.enforces())}
		e.held = e.drifted && r.holdsChange(a.Kind, result.Reports[a].Findings.Unaccepted())
		if a.Kind == lockfile.Plugin {
			r.pluginAssets = append(r.pluginAssets, e)
		}
		for _, name := range e.names() {
			key := lockfile.Key{Kind: a.Kind, ID: name}
			r.assets[key] = append(r.assets[key], e)
		}
	}
	for _, nested := range result.Nested {
		r.protected = append(r.protected, nested.Project.LockPlace.Path)
		r.index(nested, false, rules)
	}
}

var errInjected = errors.New("a variable's value changes the keys of a config, which no lock can approve; see /integrity check")

// names are what OpenCode may call the asset.
func (e *assetState) names() []string {
	names := append([]string{e.ID}, e.Names...)
	for _, declaration := range e.Item.Declarations {
		// An id keeps a reference as it is written.
		names = append(names, declaration.Config.Expand(e.ID))
	}
	places := e.Item.Documents
	if e.Kind == lockfile.Instruction {
		names, places = nil, e.Item.Content
	}
	if e.Kind == lockfile.Instruction || e.Kind == lockfile.Skill {
		for _, place := range places {
			names = append(names, place.Path)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *checkResult) protect(p *project.Project) {
	r.protected = append(r.protected, p.LockPlace.Path, filepath.Join(r.dirs.Config, settings.FileName),
		pluginIn(r.dirs.Config), terminalPluginBy(pluginIn(r.dirs.Config)), filepath.Join(r.dirs.State, "integrity")) // with the approvals
	for _, config := range p.Layers.AdapterConfigs {
		r.protected = append(r.protected, config.Path)
	}
	// A new lock in a folder between here and the root would take over from the root's.
	for folder := r.directory; tree.Within(folder, r.root); folder = filepath.Dir(folder) {
		plugin := pluginIn(filepath.Join(folder, ".opencode"))
		r.protected = append(r.protected, filepath.Join(folder, lockfile.FileName), filepath.Join(folder, settings.ProjectFile),
			plugin, terminalPluginBy(plugin))
		if r.settings.Guard {
			r.protected = append(r.protected, filepath.Join(folder, ".dcg.toml"))
		}
		if folder == r.root {
			break
		}
	}
}

// find returns the assets that OpenCode knows by a name.
func (r *checkResult) find(kind lockfile.Kind, name string) []*assetState {
	return r.assets[lockfile.Key{Kind: kind, ID: name}]
}

// unchanged reports whether the files of the assets of a name are as this check saw them.
// Installed packages are left to the check before each turn, so that a call's cost does not grow with them.
func (r *checkResult) unchanged(kind lockfile.Kind, name string) bool {
	unchanged := unchangedFiles{since: r.began, root: r.root}
	for _, e := range r.find(kind, name) {
		for _, source := range e.Item.Sources {
			if source.Name[0] != '{' && !unchanged.covers(source.Path) { // a config in a variable is no file
				return false
			}
		}
		for _, file := range e.Content.Files {
			if file.Package == "" && !unchanged.covers(file.Path) {
				return false
			}
		}
	}
	return true
}
