// Package reach works out what an item goes on to run or read: through its command lines, their scripts, and imports.
// It runs nothing.
package reach

import (
	"cmp"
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
	// Hashed are scripts of the item's own that were read whole, with their digests.
	Hashed []tree.ContentFile
	// Fetches are the packages that its launchers would download.
	Fetches []Fetch
}

// Fetch is a launcher such as npx, uvx or docker run, which would download what it runs.
type Fetch struct {
	launcher.Command
	// Declared is the config's command line if that ends in the launcher's words, and nil if the launcher is in shell text.
	Declared []string
	// InFile says that the launcher is in a script file.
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

// Where gives each location of the unknowns with a description, in order. One with no line has no file.
func (r Reach) Where(what string) (unknowns []imports.Unknown) {
	for _, unknown := range r.Unknowns {
		if unknown.Line == 0 {
			unknown.File = tree.Place{}
		}
		if unknown.What == what {
			unknowns = append(unknowns, unknown)
		}
	}
	slices.SortFunc(unknowns, func(a, b imports.Unknown) int { return cmp.Or(cmp.Compare(a.File.Name, b.File.Name), a.Line-b.Line) })
	return slices.Compact(unknowns)
}

// Of follows an item's command lines, scripts and imports. Errors are kept by the tree.
func Of(t *tree.Tree, resolver *imports.Resolver, item *asset.Item, options imports.Options) (r Reach) {
	r.Packages, r.Links = slices.Clone(item.Packages), slices.Clone(item.Links)
	r.Steering, r.Missing = slices.Clone(item.Steering), slices.Clone(item.Missing)
	for _, what := range item.Unlockable {
		r.Unknowns = append(r.Unknowns, imports.Unknown{What: what})
	}
	var scripts []tree.Place
	scripts, r.Hashed = scriptsToFollow(resolver, item)
	if len(item.Entries)+len(item.Commands)+len(scripts) == 0 {
		return r
	}
	f := &follower{Tree: t, resolver: resolver, item: item, found: r, visited: map[any]bool{}, outlined: map[string][]map[string][]string{}}
	f.pythonRoots = map[string][]tree.Place{}
	f.withPackages, f.ownOnly = resolver.NewWalk(options), resolver.NewWalk(imports.Options{OwnOnly: true})
	for _, entry := range item.Entries {
		f.enter(entry)
	}
	for _, command := range item.Commands {
		known := len(f.found.Unknowns)
		if f.follow(command); command.MayBeProse {
			inScripts := slices.DeleteFunc(f.found.Unknowns[known:], func(u imports.Unknown) bool { return u.File == command.File })
			f.found.Unknowns = f.found.Unknowns[:known+len(inScripts)]
		}
	}
	f.scripts(scripts)
	f.code()
	if f.endTurn != nil {
		f.endTurn()
	}
	return f.result()
}

// result joins what the commands reach with what their JavaScript imports.
func (f *follower) result() Reach {
	r := &f.found
	if f.work > mostWork {
		r.Unknowns = append(r.Unknowns, imports.Unknown{What: "more commands than can be followed", File: f.spentAt.file, Line: f.spentAt.line})
	}
	r.Code, r.Problems, r.Asked = f.withPackages.Code, f.withPackages.Problems, f.withPackages.Asked
	for _, found := range []imports.Closure{f.withPackages.Closure, f.ownOnly.Closure} {
		for _, file := range found.Files {
			f.lock(file)
		}
		r.Packages, r.Links = append(r.Packages, found.Packages...), append(r.Links, found.Links...)
		r.Steering, r.Missing = append(r.Steering, found.Steering...), append(r.Missing, found.Missing...)
		r.Unknowns, r.PackageLinks = append(r.Unknowns, found.Unknowns...), append(r.PackageLinks, found.PackageLinks...)
	}
	return *r
}
