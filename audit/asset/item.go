// Package asset holds what discovery returns, whichever agent it is for: plain values, before any file is hashed.
package asset

import (
	"slices"

	"integrity/audit/jsonc"
	"integrity/audit/mcp"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Item is one asset as it was found.
type Item struct {
	lockfile.Key
	// Names select the item as its id does.
	Names []string
	// Sources are why the agent loads it.
	Sources      []Source
	Declarations []Declaration
	Fields       []Field
	// Settings is set on the one item that holds the project's own settings.
	Settings []byte
	// Order is a plugin's position in each file that lists it.
	Order           map[string]int
	Program, Origin string
	// Commit is that of a submodule.
	Commit string

	// Content are the files and whole folders to lock; Packages and Links are locked as such.
	Content, Packages, Links []tree.Place
	// Private names the files in Content whose text must never be shown.
	Private []string
	// Documents are the Markdown files whose frontmatter the agent parses.
	Documents []tree.Place
	// Entries are where JavaScript starts to run. Hosted says that it runs inside the agent.
	Entries  []tree.Place
	Hosted   bool
	Steering []Steer
	// Hashed are the files that discovery has read whole, by their real paths, with their digests.
	Hashed []tree.ContentFile
	// Mentioned are the files outside Content that its text pulls in or links to.
	Mentioned []tree.Place
	// Scripts may be run, as a skill's are: what they import or start among the project's own files is locked.
	Scripts []tree.Place
	// Commands are the command lines that its declarations have the agent run.
	Commands []Command
	// Servers are the ways in which an MCP item is started or contacted. There are none if it is switched off.
	Servers []Server
	// Package is set for what the agent installs from npm.
	Package *Package
	// Missing names installed content that this machine lacks. Unlockable describes what no lock can hold.
	Missing, Unlockable []string
	// Warnings are given only if a run takes the item in.
	Warnings []Warning
}

// Source is a config that declares an item, or a path at which it is found.
type Source struct {
	tree.Place
	Line int
	// Link says that the link itself is meant, not what it leads to.
	Link bool
}

// Config is a parsed config file.
type Config struct {
	tree.Place
	Doc *jsonc.Document
	// Dir holds the file. Folder is the project folder that it configures, with all below it.
	Dir, Folder tree.Place
	jsonc.Substitution
	// Terminal says that the file configures the agent's terminal interface, not the agent itself.
	Terminal bool
}

// Declaration is the part of one config that belongs to one item.
type Declaration struct {
	Config *Config
	// Path is the keys that lead to Value, such as mcp, servers, docs.
	Path  []string
	Value *jsonc.Value
	Line  int
}

// Field is one value of a config, as the lock records it: by name and digest.
type Field struct {
	Source, Name string
	Digest       hash.Digest
	Line         int
	// Shown is the value as a report may print it, or "" if it may not.
	Shown string
	// LiteralSecret says that a real secret is written into the value.
	LiteralSecret bool
	// Files are the paths of the {file:} references that do not stand for a secret.
	Files []string
}

// Steer is one part of a manifest that decides what an import or a command loads.
type Steer struct {
	Source tree.Place
	Name   string
	Digest hash.Digest
	Line   int
}

// Command is a command line as a config writes it. It may hold secrets, and is never shown.
type Command struct {
	Config *Config
	Words  []string
	// Folders are those in which the agent may be open when it runs the command. Cwd starts from each.
	Folders []tree.Place
	Cwd     string
	// Environment is what the declaration adds to the agent's own.
	Environment *jsonc.Value
	// Text is shell text to follow in place of Words. File and Line say where it is written; Config is nil unless that is a config.
	Text string
	File tree.Place
	Line int
	// OwnScriptsOnly leaves a tool of the project's dependencies, or of the machine, to its own lock.
	OwnScriptsOnly bool
	// MayBeProse says that Text is probably no command, so that what cannot be followed in it is not listed.
	MayBeProse bool
}

// Server is one way in which some hosts start or contact an MCP server. It holds secrets, and is never shown.
type Server struct {
	mcp.Server
	Hosts []lockfile.Host
}

// Package is an npm spec that the agent installs into its own caches.
type Package struct {
	// Spec has its references replaced. It may hold a secret, and is never shown.
	Spec string
	// Shown is the spec as written, less any secret.
	Shown string
	// Name is "" when the spec does not say, as with a bare URL.
	Name string
	// Path is the tarball or the folder on this machine that a file: spec names.
	Path string
	// Lazy is set for a provider's package, which is installed on first use, or never if the agent bundles it.
	Lazy bool
}

// AddSource records a source, unless one of that name is there.
func (item *Item) AddSource(source Source) {
	if !slices.ContainsFunc(item.Sources, func(s Source) bool { return s.Name == source.Name }) {
		item.Sources = append(item.Sources, source)
	}
}

// AddName records another name for the item.
func (item *Item) AddName(name string) {
	if name != "" && name != item.ID && !slices.Contains(item.Names, name) {
		item.Names = append(item.Names, name)
	}
}

// AddNew appends a place unless it is there already.
func AddNew(places *[]tree.Place, place tree.Place) {
	if !slices.Contains(*places, place) {
		*places = append(*places, place)
	}
}
