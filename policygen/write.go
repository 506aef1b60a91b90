package policygen

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"integrity/audit"
	"integrity/audit/approval"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/jsonc"
	"integrity/audit/project"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Key is the one asset that writing a policy changes.
var Key = lockfile.Key{Kind: lockfile.Config, ID: policiesKey}

// Written is what Write did.
type Written struct {
	Policies []Statement `json:"policies"`
	// File is the config that holds them, and Changed says whether it had to be edited.
	File    string `json:"file"`
	Changed bool   `json:"changed"`
}

// edit is what Write would do to a config.
type edit struct {
	file      tree.Place
	was, text []byte
	actions   []string
	// statements are ours; weaker, the user's that they overrule; before and after, all that the file has.
	statements, weaker, before, after []Statement
}

func (p *Policy) edit() (e edit, err error) {
	if e.statements, err = p.statements(); err != nil {
		return e, err
	}
	t := p.result.Project.Tree
	e.file = p.target()
	e.was, _ = t.Read(e.file, jsonc.MaxSize) // discovery has refused a larger one
	e.weaker = p.weakerThan(e.file)
	e.statements = p.withoutLifting(e.statements, e.weaker)
	for _, kind := range p.kinds {
		e.actions = append(e.actions, actionOf(kind))
	}
	e.text, e.before, e.after, err = rewrite(e.was, e.statements, e.actions)
	if err = errors.Join(err, t.Err()); err != nil {
		return e, fmt.Errorf("%s: %w", e.file.Name, err)
	}
	return e, nil
}

// Write puts the statements into the project's config, in place of those of an earlier run.
func (p *Policy) Write() (*Written, error) {
	e, err := p.edit()
	if err != nil {
		return nil, err
	}
	t, file := p.result.Project.Tree, e.file
	route := t.Resolve(file)
	if len(route.Links) > 0 && !t.Personal && !t.Top().Contains(t.Real(file)) {
		return nil, fmt.Errorf("%s is a link out of the repository; paste the output of `integrity policy` into it yourself", file.Name)
	}
	written := &Written{Policies: e.statements, File: file.Name, Changed: !bytes.Equal(e.text, e.was)}
	if written.Changed {
		if _, err := lockfile.Replace(route.Real, string(e.was), e.text); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", file.Name, tree.Cause(err))
		}
	}
	before, after := p.decider(e.before), p.decider(e.after)
	for _, action := range e.actions {
		denial := Statement{action, everything, deny}
		switch wasOpen, isOpen := before(action, everything) != denial, after(action, everything) != denial; {
		case isOpen && p.options.DenyUnlisted:
			p.note(`your own statement in %s allows %s on "*", so nothing unlisted is denied; remove it`, file.Name, action)
		case isOpen && !wasOpen:
			p.note("%s no longer denies what is unlisted; pass --deny-unlisted to keep that", action)
		}
	}
	p.noteBlocked(slices.Concat(e.weaker, e.after))
	return written, nil
}

// ownConfigs are the project's main configs in the order of loading, in which the earlier's policies win.
func (p *Policy) ownConfigs() (configs []*asset.Config) {
	t := p.result.Project.Tree
	for _, config := range p.result.Inventory.Configs {
		if !config.Terminal && config.Folder.Path == t.Root && t.Project().Contains(config.Place) && config.Base() != "config.json" {
			configs = append(configs, config)
		}
	}
	return configs
}

// target is the first config that has policies, else the first, leaving aside those that git would not share.
func (p *Policy) target() tree.Place {
	t := p.result.Project.Tree
	shared := slices.DeleteFunc(p.ownConfigs(), func(c *asset.Config) bool { return !t.TrackedLink(c.Place) })
	if len(shared) == 0 {
		return t.Project().Child("opencode.json")
	}
	return shared[max(0, slices.IndexFunc(shared, func(c *asset.Config) bool {
		return c.Doc.Root.Inherited(policiesKey) != nil || c.Doc.Root.Get("experimental", policiesKey) != nil
	}))].Place
}

// weakerThan returns the user's statements that those in a file's `policies` overrule, the strongest last.
func (p *Policy) weakerThan(file tree.Place) (weaker []Statement) {
	top := p.result.Project.Tree.Project()
	p.eachProject(func(r *audit.Result, _ string) {
		for _, config := range r.Inventory.Configs {
			own := usersStatements(config.Doc.Root.Get("experimental", policiesKey))
			if config.Path != file.Path {
				own = append(own, usersStatements(config.Doc.Root.Inherited(policiesKey))...)
			}
			if !config.Terminal && top.Contains(config.Place) {
				weaker = append(own, weaker...)
			}
		}
	})
	return weaker
}

// withoutLifting drops each allowance that would overrule a denial of that very asset by the user.
func (p *Policy) withoutLifting(statements, weaker []Statement) []Statement {
	decide := p.decider(weaker)
	p.eachPresent(func(item *asset.Item, name, _ string) {
		action := actionOf(item.Kind)
		if theirs := decide(action, name); theirs.Effect == deny && theirs.Resource != everything {
			statements = slices.DeleteFunc(statements, func(s Statement) bool {
				return s.Effect == allow && p.decider([]Statement{s})(action, name) == s
			})
		}
	})
	return statements
}

// Relock approves the policies as they now are, and nothing else. It takes a fresh look at the project.
// It approves nothing if they differed from the lock before, as that change is not ours.
func (p *Policy) Relock() (locked bool, err error) {
	r := p.result
	if r.Scope.Covered.Excludes(&lockfile.Asset{Key: Key}) {
		return false, nil
	}
	if slices.ContainsFunc(r.Drift, func(d compare.Drift) bool { return d.Key() == Key && d.Project == "" }) {
		p.note("policies had changed since it was locked, so it is not locked again; "+
			"review it with `integrity diff`, then run `integrity lock %s`", Key)
		return false, nil
	}
	fresh, err := project.Open(r.Project.Options)
	if err != nil {
		return false, err
	}
	defer fresh.Close()
	update, err := approval.Lock(fresh, audit.LockOptions{Selectors: []string{Key.String()}})
	if err != nil {
		return false, err
	}
	if update.Refused {
		p.note("policies has a high finding, so it is not locked again; `integrity lock %s` shows it", Key)
	}
	return update.Written, nil
}
