// Package reach works out what an item goes on to run or read: through its command lines, their scripts, and imports.
// It runs nothing.
package reach

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
)

// Reach is all that an item leads to, beside its own content.
type Reach struct {
	// Entries are the files and folders at which code starts to run.
	Entries []tree.Place
	// Closure takes in what the item and its command lines name, as well as what the entries import.
	imports.Closure
	// EnvFiles are those of the Files that a runner reads variables from, whatever they are called.
	EnvFiles []tree.Place
	// Fetches are the packages that its launchers would download.
	Fetches []Fetch
}

// Fetch is a launcher such as npx, uvx or docker run, which would download what it runs.
type Fetch struct {
	launcher.Command
	// Declared is the config's command line if that ends in the launcher's words, and nil if the launcher is in shell text.
	Declared []string
	// InFile says that the launcher is in a script file, whose downloads are not among the unknowns.
	InFile bool
	// Unlockable is how the unknowns describe the download.
	Unlockable string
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
		f := follower{Tree: t, resolver: resolver, found: &r, declared: command, visited: map[string]bool{}}
		f.at.file = command.Config.Place
		if i := slices.IndexFunc(item.Declarations, func(decl asset.Declaration) bool { return decl.Config == command.Config }); i >= 0 {
			f.at.line = item.Declarations[i].Line
		}
		f.follow()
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
