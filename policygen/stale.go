package policygen

import (
	"bytes"
	"slices"
	"strings"

	"integrity/audit"
	"integrity/audit/compare"
	"integrity/audit/jsonc"
	"integrity/lockfile"
)

// Generated returns the statements that an earlier Write left in the project's config, and the options that it must have had.
func Generated(r *audit.Result) (statements []Statement, options Options) {
	for _, config := range (&Policy{result: r}).ownConfigs() {
		ours := slices.DeleteFunc(slices.Clone(config.Doc.Root.Get(policiesKey).List()), func(item *jsonc.Value) bool { return !isOurs(item) })
		statements = append(statements, statementsOf(ours)...)
	}
	for _, kind := range kinds {
		if slices.ContainsFunc(statements, func(s Statement) bool { return s.Action == actionOf(kind) }) {
			options.Narrow.Include = append(options.Narrow.Include, kind.Class())
		}
		options.DenyUnlisted = options.DenyUnlisted || slices.Contains(statements, Statement{actionOf(kind), everything, deny})
	}
	return statements, options
}

// Stale returns the name of the config that Write would change, or "" if it is up to date.
func (p *Policy) Stale() (string, error) {
	edit, err := p.edit()
	if err != nil || bytes.Equal(edit.was, edit.text) {
		return "", err
	}
	return edit.file.Name, nil
}

// Flags spells the options as a command line has them.
func (o Options) Flags() (flags string) {
	if o.DenyUnlisted {
		flags += " --deny-unlisted"
	}
	if n := len(o.Narrow.Include); n > 0 && n < len(kinds) {
		flags += " --include " + strings.Join(o.Narrow.Include, ",")
	}
	return flags
}

// StaleAfter returns the name of the config whose generated policy a lock has just outdated, and the options that wrote it.
func StaleAfter(u *audit.Update) (file string, options Options) {
	generated, options := Generated(&u.Result)
	renames := func(d compare.Drift) bool {
		return options.Narrow.Includes(d.Kind) && slices.Contains(kinds, d.Kind) && (d.Change != lockfile.Changed || d.Field == "spec")
	}
	if len(generated) == 0 || !slices.ContainsFunc(u.Approved, renames) {
		return "", options
	}
	// `policy --check` says why a policy cannot be worked out.
	if policy, err := New(&u.Result, options); err == nil {
		file, _ = policy.Stale()
	}
	return file, options
}
