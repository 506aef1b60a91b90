// Package policygen turns a lock into OpenCode's own policy, which holds even where integrity is not installed.
// A policy goes by name alone: it decides which assets may load, and the lock what they may contain.
package policygen

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/settings"
	"integrity/lockfile"
)

// Statement is one entry of `policies`.
type Statement struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   string `json:"effect"`
}

const (
	allow      = "allow"
	deny       = "deny"
	everything = "*"
)

// kinds are those that OpenCode has a policy for, in the order of the output.
var kinds = []lockfile.Kind{lockfile.Plugin, lockfile.MCP, lockfile.Skill}

func actionOf(kind lockfile.Kind) string { return string(kind) + ".use" }

// Options say what a policy covers.
type Options struct {
	// DenyUnlisted opens each class with a denial of everything.
	DenyUnlisted bool
	// Narrow leaves classes and assets out.
	Narrow settings.Filter
}

// Policy is what the locks of a project allow.
type Policy struct {
	// Notes are what the user should know before they rely on it.
	Notes []string

	result  *audit.Result
	options Options
	// kinds are those that the policy covers, and assets the locked ones of those kinds.
	kinds  []lockfile.Kind
	assets []located
}

// located is an asset of the lock in a folder of the project, or in "" for the project's own lock.
type located struct {
	*lockfile.Asset
	folder string
}

// New starts the policy for a result that has a lock.
func New(r *audit.Result, options Options) (*Policy, error) {
	p := &Policy{result: r, options: options}
	for _, kind := range kinds {
		// A class that the lock does not cover would be denied whole.
		if r.Scope.Covered.Includes(kind) && options.Narrow.Includes(kind) {
			p.kinds = append(p.kinds, kind)
		}
	}
	if len(p.kinds) == 0 {
		return nil, errors.New("a policy covers plugins, mcp and skills, and all three are left out; check `include`")
	}
	var unreadable error
	p.eachProject(func(r *audit.Result, folder string) {
		// The lock of opencode-integrity can be checked, but lists too little: a policy from it would block the rest.
		if err := r.Project.LockErr; err != nil && unreadable == nil {
			unreadable = fmt.Errorf("%s%w", folder, err)
		}
		for _, a := range r.Project.Locked.All() {
			if slices.Contains(p.kinds, a.Kind) && !options.Narrow.Excludes(a) {
				p.assets = append(p.assets, located{a, folder})
			}
		}
	})
	return p, unreadable
}

// eachProject takes in the nested projects, since an outer folder's policy overrules theirs.
func (p *Policy) eachProject(visit func(r *audit.Result, folder string)) {
	for _, r := range p.result.WithNested() {
		visit(r, strings.TrimPrefix(p.result.Project.FolderOf(r.Project)+"/", "./"))
	}
}

func (p *Policy) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// Statements returns the policy for OpenCode V2.
func (p *Policy) Statements() ([]Statement, error) {
	statements, err := p.statements()
	if err == nil {
		p.noteBlocked(statements)
	}
	return statements, err
}

func (p *Policy) statements() ([]Statement, error) {
	allowed := map[lockfile.Kind][]string{}
	for _, a := range p.assets {
		resource, err := p.resource(a)
		if err != nil {
			return nil, err
		}
		if resource != "" {
			allowed[a.Kind] = append(allowed[a.Kind], resource)
		}
	}
	statements := []Statement{}
	if p.options.DenyUnlisted {
		allowed[lockfile.Plugin] = append(allowed[lockfile.Plugin], p.adapterResources()...)
		allowed[lockfile.Skill] = append(allowed[lockfile.Skill], opencode.BuiltInSkills...)
	}
	for _, kind := range p.kinds {
		if p.options.DenyUnlisted {
			statements = append(statements, Statement{actionOf(kind), everything, deny})
		}
		for _, resource := range slices.Compact(slices.Sorted(slices.Values(allowed[kind]))) {
			statements = append(statements, Statement{actionOf(kind), resource, allow})
		}
	}
	return statements, nil
}
