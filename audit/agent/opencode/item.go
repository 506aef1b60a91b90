// Package opencode knows what OpenCode loads and from where. It is the only package that tells V1's rules
// from V2's, and it returns their union, so that a lock does not depend on which one is installed.
// It finds and names things; it hashes config values but no file.
package opencode

import (
	"fmt"
	"slices"

	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Inventory is all that discovery found.
type Inventory struct {
	// Items are in the order of their keys.
	Items []*Item
	// Configs are the parsed config files, outer folders first.
	Configs []*Config
	// NestedLocks are the folders below the project that have a lock of their own.
	NestedLocks []tree.Place
	Injections  []Injection
	Warnings    []Warning
	// Supplied reports whether OpenCode brings a package that a plugin imports.
	Supplied func(name string, at tree.Place) bool
}

// Item is one asset as it was found, before any file is hashed.
type Item struct {
	lockfile.Key
	// Names select the item as its id does.
	Names []string
	// Sources are why OpenCode loads it.
	Sources      []Source
	Declarations []Declaration
	Fields       []Field
	// Order is a plugin's position in each file that lists it.
	Order           map[string]int
	Program, Origin string

	// Content are the files and whole folders to lock; Packages and Links are locked as such.
	Content, Packages, Links []tree.Place
	// Private names the files in Content whose text must never be shown.
	Private []string
	// Documents are the Markdown files whose frontmatter OpenCode parses.
	Documents []tree.Place
	// Entries are where JavaScript starts to run. Hosted says that it runs inside OpenCode.
	Entries  []tree.Place
	Hosted   bool
	Steering []imports.Steer
	// Package is set for what OpenCode installs from npm.
	Package *Package
	// Missing names installed content that this machine lacks. Unlockable describes what no lock can hold.
	Missing, Unlockable []string
}

// Source is a config that declares an item, or a path at which it is found.
type Source struct {
	tree.Place
	Line int
	// Link says that the link itself is meant, not what it leads to.
	Link bool
}

// Declaration is the part of one config that belongs to one item.
type Declaration struct {
	Config *Config
	// Path is the keys that lead to Value, such as mcp, servers, docs.
	Path  []string
	Value *jsonc.Value
	Line  int
}

// Warning is something odd that did not stop the run.
type Warning struct {
	Path    string
	Line    int
	Message string
}

func (w Warning) String() string {
	switch {
	case w.Path == "":
		return w.Message
	case w.Line == 0:
		return w.Path + ": " + w.Message
	default:
		return fmt.Sprintf("%s:%d: %s", w.Path, w.Line, w.Message)
	}
}

// MarshalText makes a warning one string in JSON.
func (w Warning) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// Injection is a variable whose value changes the shape of a config.
type Injection struct {
	Path, Reference string
	Line            int
}

func (item *Item) addSource(source Source) {
	if !slices.ContainsFunc(item.Sources, func(s Source) bool { return s.Name == source.Name }) {
		item.Sources = append(item.Sources, source)
	}
}

func (item *Item) addName(name string) {
	if name != "" && name != item.ID && !slices.Contains(item.Names, name) {
		item.Names = append(item.Names, name)
	}
}

// addNew appends a place unless it is there already.
func addNew(places *[]tree.Place, place tree.Place) {
	if !slices.Contains(*places, place) {
		*places = append(*places, place)
	}
}
