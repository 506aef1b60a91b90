// Package reach works out what an item goes on to run or read: through its command lines, their scripts, and imports.
// It runs nothing.
package reach

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
)

// Reach is all that an item leads to, beside its own content.
type Reach struct {
	// Entries are the files and folders at which code starts to run.
	Entries []tree.Place
	// Closure takes in what the item and its command lines name, as well as what the entries import.
	imports.Closure
	// Fetches are the packages that its launchers would download.
	Fetches []Fetch
}

// Fetch is a package or an image that a launcher such as npx, uvx or docker would download and run.
type Fetch struct {
	// Spec is as the command line has it, and may hold a secret.
	Launcher, Spec string
	// Floats says that the spec may stand for other bytes tomorrow.
	Floats bool
	// Command is the config's command line if the spec is among its words, and nil if the spec is in a script.
	Command []string
}

// Unlockable describes the unknowns, in order and each once.
func (r Reach) Unlockable() (descriptions []string) {
	for _, unknown := range r.Unknowns {
		descriptions = append(descriptions, unknown.What)
	}
	slices.Sort(descriptions)
	return slices.Compact(descriptions)
}

// Of follows an item's command lines and imports. Errors are kept by the tree.
func Of(t *tree.Tree, resolver *imports.Resolver, item *asset.Item, options imports.Options) Reach {
	r := Reach{Entries: slices.Clone(item.Entries)}
	for _, what := range item.Unlockable {
		r.Unknowns = append(r.Unknowns, imports.Unknown{What: what})
	}
	for _, command := range item.Commands {
		l := launcher{Tree: t, resolver: resolver, found: &r, declared: command, visited: map[string]bool{}}
		l.at.file = command.Config.Place
		if i := slices.IndexFunc(item.Declarations, func(decl asset.Declaration) bool { return decl.Config == command.Config }); i >= 0 {
			l.at.line = item.Declarations[i].Line
		}
		l.follow()
	}
	found := resolver.Closure(r.Entries, options)
	found.Files = append(r.Files, found.Files...)
	found.Packages = slices.Concat(item.Packages, r.Packages, found.Packages)
	found.Links = slices.Concat(item.Links, r.Links, found.Links)
	found.Steering = slices.Concat(item.Steering, r.Steering, found.Steering)
	found.Missing = slices.Concat(item.Missing, r.Missing, found.Missing)
	found.Unknowns = append(r.Unknowns, found.Unknowns...)
	r.Closure = found
	return r
}
