package policygen

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/settings/rule"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// resource is what a statement must say to match an asset in any checkout. It is "" for an entry that loads nothing.
func (p *Policy) resource(a located) (string, error) {
	switch {
	case a.Kind != lockfile.Plugin:
		return a.ID, checkLiteral(a.Asset, a.ID)
	case a.Spec != "":
		resource := opencode.PolicyName(a.Spec)
		if strings.HasSuffix(resource, "://git") || resource == "git" {
			p.note("plugin %s: OpenCode cuts its spec to %s, which allows every repository that is reached so", a.ID, resource)
		}
		if secret.Widen(resource) != resource {
			p.note("plugin %s: its address holds a key, so the policy has * in that place", a.ID)
		}
		return secret.Widen(resource), checkLiteral(a.Asset, resource)
	case tree.IsAnchored(a.ID) && !strings.HasPrefix(a.ID, "~"):
		return a.ID, checkLiteral(a.Asset, a.ID)
	case !strings.HasPrefix(a.ID, ".") && !strings.HasPrefix(a.ID, "~"):
		return "", nil // a switch, such as -id
	}
	// OpenCode matches the absolute path, of which only the end is the same everywhere.
	end, inHome := strings.CutPrefix(a.ID, "~/")
	if !inHome {
		end = path.Join(a.folder, a.ID)
	}
	for strings.HasPrefix(end, "../") {
		end = end[len("../"):]
	}
	if end == "." || end == ".." {
		end = filepath.Base(p.result.Project.Tree.Named(path.Join(a.folder, a.ID)).Path)
		p.note("plugin %s is the checkout itself, so it is allowed only in a folder named %s", a.ID, end)
	}
	return "*/" + end, checkLiteral(a.Asset, end)
}

// checkLiteral refuses a name that OpenCode would not take as it stands. A pattern has no way to escape.
func checkLiteral(a *lockfile.Asset, name string) error {
	switch {
	case strings.ContainsAny(name, "*?"):
		return fmt.Errorf("%s %s has * or ? in its name, which would widen the rule; rename it, or leave it out with --ignore", a.Kind, a.ID)
	case jsonc.HasReference(name) && (a.Kind == lockfile.Skill || len(a.Fields) == 0):
		// Only a config's own references mean the same when they are written into a config again.
		return fmt.Errorf("%s %s has a name that OpenCode would replace by a variable or a file; rename it, or leave it out with --ignore",
			a.Kind, a.ID)
	}
	return nil
}

// adapterResources allows a project's copy only if it is there, or any file could load by taking its name.
func (p *Policy) adapterResources() []string {
	resources := []string{opencode.AdapterPackage, "*/opencode/" + opencode.AdapterFile, "*/opencode/" + opencode.AdapterTerminalDir}
	project := p.result.Project
	if own := ".opencode/" + opencode.AdapterFile; project.IsAdapter(project.Tree.Named(own)) {
		resources = append(resources, "*/"+own, "*/.opencode/"+opencode.AdapterTerminalDir)
	}
	// OPENCODE_CONFIG_DIR may give the user's folder any name.
	if dir := project.Tree.Env("OPENCODE_CONFIG_DIR"); dir != "" &&
		project.IsAdapter(project.Tree.Outside(filepath.Join(dir, opencode.AdapterFile))) {
		resources = append(resources, "{env:OPENCODE_CONFIG_DIR}/"+opencode.AdapterFile, "{env:OPENCODE_CONFIG_DIR}/"+opencode.AdapterTerminalDir)
	}
	return resources
}

// decider takes statements with the strongest last, and returns a way to find the one that OpenCode would go by.
func (p *Policy) decider(statements []Statement) func(action, name string) Statement {
	slashed := func(text string) string { return strings.ReplaceAll(text, `\`, "/") }
	// There is a statement for each asset, so those that are no patterns are looked up.
	resources, literal := make([]string, len(statements)), map[[2]string]int{}
	var patterns []int
	for i, s := range statements {
		if resources[i] = slashed(jsonc.ExpandEnv(s.Resource, p.result.Project.Tree.Env)); strings.ContainsAny(resources[i], "*?") {
			patterns = append(patterns, i)
		} else {
			literal[[2]string{s.Action, resources[i]}] = i
		}
	}
	return func(action, name string) Statement {
		name = slashed(name)
		named, isNamed := literal[[2]string{action, name}]
		for _, i := range slices.Backward(patterns) {
			if (!isNamed || i > named) && statements[i].Action == action && rule.Match(resources[i], name) {
				return statements[i]
			}
		}
		if isNamed {
			return statements[named]
		}
		return Statement{Effect: allow}
	}
}

// eachPresent visits what OpenCode would load on this machine, under the name that it would match.
func (p *Policy) eachPresent(visit func(item *asset.Item, name, status string)) {
	consider := func(t *tree.Tree, item *asset.Item, status string) {
		switch name := jsonc.ExpandEnv(item.ID, t.Env); {
		case !slices.Contains(p.kinds, item.Kind):
		case item.Kind != lockfile.Plugin:
			visit(item, name, status)
		case item.Package != nil:
			visit(item, opencode.PolicyName(item.Package.Spec), status)
		case item.Hosted:
			visit(item, t.Named(item.ID).Path, status)
		}
	}
	p.eachProject(func(r *audit.Result, _ string) {
		for _, item := range r.Inventory.Items {
			if r.Project.Locked.Find(item.Key) == nil {
				consider(r.Project.Tree, item, "unlocked")
			} else {
				consider(r.Project.Tree, item, "locked")
			}
		}
	})
	if project := p.result.Project; !project.Tree.Personal {
		items, t := project.GlobalItems()
		for _, item := range items {
			consider(t, item, "global")
		}
		if err := t.Err(); err != nil {
			p.note("global assets could not all be read, so more may be blocked: %v", err)
		}
	} else if p.options.DenyUnlisted {
		p.note("a global policy overrules every project's, so this one blocks the projects' own assets")
	}
}

// noteBlocked names what is there and would no longer load.
func (p *Policy) noteBlocked(statements []Statement) {
	decide := p.decider(statements)
	p.eachPresent(func(item *asset.Item, name, status string) {
		if decide(actionOf(item.Kind), name).Effect == deny {
			p.note("this policy blocks the %s %s %s", status, item.Kind, item.ID)
		}
	})
}
