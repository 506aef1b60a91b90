package approval

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/agent/other"
	"integrity/audit/compare"
	"integrity/audit/git"
	"integrity/audit/project"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Launch is all that stands between a command line and its start. It must be closed.
type Launch struct {
	// Agent is the name of what the command is taken to start.
	Agent string
	// Dir is where the command starts, and Home its home folder.
	Dir, Home string
	// Results has one check for each lock that bears on the command, the user's own included. Nested locks are inside them.
	Results []*audit.Result
	// Failed are those of Results that have drift, and Unlocked those that have assets and no lock.
	Failed, Unlocked []*audit.Result
	// Gaps are the ways in which OpenCode would load what no lock holds, each with the way out.
	Gaps []string
	// Missing are the locked packages that OpenCode would fetch anew. Package install puts them in place.
	Missing []*snapshot.Asset
	// NotCovered counts the global assets, if the user has no lock of their own.
	NotCovered int

	options  audit.Options
	projects []*project.Project
}

// PrepareLaunch checks every lock that covers what a command would have OpenCode load.
func PrepareLaunch(options project.Options, checks audit.Options, command []string) (*Launch, error) {
	dir, err := project.RealDirectory(cmp.Or(options.Directory, "."))
	if err != nil {
		return nil, err
	}
	otherAgent := other.Launched(command)
	l := &Launch{Agent: cmp.Or(otherAgent, "OpenCode"), Dir: dir, Home: project.Machine(options).Home, options: checks}
	if opencode.LoadsNoProject(command) {
		return l, nil
	}
	folders := opencode.Opened(dir, command, func(arg string) (string, bool) {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(dir, arg)
		}
		real, err := project.RealDirectory(arg)
		return real, err == nil
	})
	l.options.Opened = slices.Compact(slices.Sorted(slices.Values(folders)))
	for _, folder := range l.options.Opened {
		if err := l.cover(options, folder); err != nil {
			l.Close()
			return nil, err
		}
	}
	for _, outer := range l.Results {
		switch {
		case mayStart(outer):
		case outer.Locked || slices.ContainsFunc(outer.Drift, func(d compare.Drift) bool { return d.Project != "" }):
			l.Failed = append(l.Failed, outer)
		default:
			l.Unlocked = append(l.Unlocked, outer)
		}
		for _, r := range outer.WithNested() {
			if r.Locked && otherAgent == "" {
				l.findFetches(r)
			}
		}
	}
	l.Gaps = slices.Compact(l.Gaps)
	return l, nil
}

// Close closes the projects that were checked.
func (l *Launch) Close() {
	for _, p := range l.projects {
		p.Close()
	}
}

func (l *Launch) open(options project.Options, dir string) (*project.Project, error) {
	options.Directory = dir
	p, err := project.Open(options)
	if err == nil {
		l.projects = append(l.projects, p)
	}
	return p, err
}

// check checks a project, unless an outer one has done so already.
func (l *Launch) check(p *project.Project) (*audit.Result, error) {
	for _, outer := range l.Results {
		for _, r := range outer.WithNested() {
			if r.Project.LockPlace.Path == p.LockPlace.Path && !p.Tree.Personal {
				return r, nil
			}
		}
	}
	r, err := audit.CheckCurrent(p, l.options)
	if err != nil {
		return nil, err
	}
	l.Results = append(l.Results, r)
	return r, nil
}

// cover checks the locks for one folder in which OpenCode opens. It loads from every folder above too,
// so those are the nearest lock, each lock around that one in the repository, and the user's own.
func (l *Launch) cover(options project.Options, dir string) error {
	inner, err := l.open(options, dir)
	if err != nil {
		return err
	}
	// The home folder is no project. What OpenCode loads there is the user's own, and it loads nothing of the projects below.
	if dir == l.Home && !inner.HasLock() {
		_, err := l.checkUser(options, dir)
		return err
	}
	chain, top := []*project.Project{inner}, git.FindRoot(dir)
	options.Lockfile, options.IncludeGlobal = "", nil
	for root := inner.Tree.Root; top != "" && len(root) > len(top); root = chain[len(chain)-1].Tree.Root {
		outer, err := l.open(options, filepath.Dir(root))
		if err != nil {
			return err
		} else if !outer.HasLock() {
			break
		}
		chain = append(chain, outer)
	}
	var outermost *audit.Result
	for _, p := range slices.Backward(chain) {
		r, err := l.check(p)
		if err != nil {
			return err
		}
		outermost = cmp.Or(outermost, r)
	}
	globalLocked, err := l.checkUser(options, dir)
	if err != nil {
		return err
	}
	if !globalLocked {
		l.NotCovered = max(l.NotCovered, outermost.NotCovered)
	}
	p := outermost.Project
	return l.findUncovered(p, chain, dir, globalLocked || p.IncludesGlobal(p.Layers.Locked))
}

// checkUser checks the user's own lock, if there is one, from the folder: what lies above a project is global.
func (l *Launch) checkUser(options project.Options, dir string) (locked bool, err error) {
	if l.Home == "" {
		return false, nil
	}
	options.Global = true
	user, err := l.open(options, dir)
	if err != nil || !user.HasLock() {
		return false, err
	}
	_, err = l.check(user)
	return true, err
}

// findUncovered looks, in the folder and above it, for configuration of the repository that no lock takes in.
func (l *Launch) findUncovered(outermost *project.Project, chain []*project.Project, dir string, globalLocked bool) error {
	t := outermost.Tree
	for top := t.Top(); top.Contains(tree.Place{Path: dir}); dir = filepath.Dir(dir) {
		folder := t.Move(t.Project(), dir)
		isRoot := slices.ContainsFunc(chain, func(p *project.Project) bool { return p.Tree.Root == dir })
		switch inside := t.Project().Contains(folder); {
		case inside && !isRoot:
			sources := opencode.SourcesIn(t, folder)
			if i := slices.IndexFunc(sources, t.Ignores); i >= 0 {
				l.gap("git ignores %s, so no lock covers it; stop ignoring it, or make its folder a repository and lock that", sources[i].Name)
			}
		case !inside && !globalLocked:
			if sources := opencode.SourcesIn(t, folder); len(sources) > 0 {
				l.gap("%s would load %s from above the project, and no lock covers it; run `integrity -C %s lock`",
					l.Agent, sources[0].Name, top.Name)
			}
		}
		if dir == top.Path {
			break
		}
	}
	return t.Err()
}

func (l *Launch) gap(format string, args ...any) {
	l.Gaps = append(l.Gaps, fmt.Sprintf(format, args...))
}

// mayStart reports whether all matches the lock. A folder needs none if it has nothing to lock but other locks.
func mayStart(r *audit.Result) bool {
	return r.OK() || !r.Locked && !slices.ContainsFunc(r.Drift, func(d compare.Drift) bool {
		return d.Project != "" || !slices.ContainsFunc(r.Inventory.NestedLocks, func(dir tree.Place) bool {
			return d.Key() == lockfile.Key{Kind: lockfile.Config, ID: dir.Child(lockfile.FileName).Name}
		})
	})
}

// findFetches looks for what OpenCode would download and then run, although the check passed.
func (l *Launch) findFetches(r *audit.Result) {
	t := r.Project.Tree
	folders := opencode.InstallFolders(t, r.Inventory)
	for _, a := range r.Assets {
		if a.Item == nil || !a.Item.Hosted {
			continue
		}
		for _, folder := range folders {
			modules := folder.Dir.Child("node_modules").Name
			inModules := func(name string) bool { return lockfile.Within(name, modules) }
			declared := func(name string) bool { return slices.Contains(folder.Names, lockfile.PackageName(name)) }
			if slices.ContainsFunc(a.Absent, inModules) || slices.ContainsFunc(a.Reach.Missing, declared) {
				l.gap("V1 would fetch the packages that %s %s imports; run `npm install --ignore-scripts` in %s first", a.Kind, a.ID, folder.Dir.Name)
			}
		}
		switch pkg := a.Item.Package; {
		case pkg == nil || strings.TrimSpace(pkg.Spec) == "":
		case len(a.LockedTree()) > 0:
			// Which OpenCode the command starts is not known, so every cache must have the package.
			if slices.ContainsFunc(opencode.Slots(pkg, opencode.UserDirs(t.Home, t.Env)), func(slot opencode.Cache) bool {
				c := a.CopyIn(slot)
				return c == nil || c.Refetched
			}) {
				l.Missing = append(l.Missing, a)
			}
		case !pkg.Lazy && len(a.Copies) == 0:
			command := "integrity"
			if t.Personal {
				command += " --global"
			}
			l.gap("the lock holds no bytes of %s %s, so OpenCode would run whatever it fetches; run `%s lock` with a network",
				a.Kind, a.ID, command)
		}
	}
}

// Unapproved returns the locks of a launch that differ from those that the user last approved. Their own needs no approval.
func (l *Launch) Unapproved() (approvals []*Approval, err error) {
	for _, outer := range l.Results {
		for _, r := range outer.WithNested() {
			if !r.Locked || r.Project.Tree.Personal {
				continue
			}
			if approval, err := pending(r); err != nil {
				return nil, err
			} else if approval != nil {
				approvals = append(approvals, approval)
			}
		}
	}
	return approvals, nil
}

// UnlockedDigest sums up the assets that no lock covers, so that a launch can be held to what the user was shown.
func (l *Launch) UnlockedDigest() hash.Digest {
	sum := hash.NewTree()
	for _, r := range l.Unlocked {
		for _, a := range r.Assets {
			sum.File(a.String(), a.Digest())
		}
	}
	return sum.Sum()
}

// Opened returns the folders in which the command may have OpenCode open.
func (l *Launch) Opened() []string { return l.options.Opened }
