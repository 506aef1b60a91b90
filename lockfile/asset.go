// Package lockfile is the asset model and its file, opencode.lock.json: read, write, compare, merge.
package lockfile

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"integrity/hash"
)

// Kind says what sort of thing an asset is.
type Kind string

// The kinds. An MCP tool is stored inside its server, so no Asset has the kind MCPTool.
const (
	Plugin      Kind = "plugin"
	MCP         Kind = "mcp"
	MCPTool     Kind = "mcp-tool"
	Skill       Kind = "skill"
	Agent       Kind = "agent"
	Command     Kind = "command"
	Tool        Kind = "tool"
	Instruction Kind = "instruction"
	Config      Kind = "config"
	// File is whatever else lies in OpenCode's folder, or is named by the setting `extra`. Other is a file of another agent.
	File  Kind = "file"
	Other Kind = "other"
)

// Kinds lists the kinds of Asset in the order in which reports show them.
var Kinds = []Kind{Plugin, MCP, Skill, Agent, Command, Tool, Instruction, Config, File, Other}

// Class is the name of the group that holds assets of this kind.
func (k Kind) Class() string {
	switch k {
	case MCP, MCPTool:
		return "mcp"
	case Config:
		return "config"
	default:
		return string(k) + "s"
	}
}

// HasInventory reports whether the kind's capabilities are what its text reaches for: hosts, uploads, downloads and scripts.
func (k Kind) HasInventory() bool { return k == Skill || k == Agent || k == Command }

// KindOf is the kind whose class has the given name.
func KindOf(class string) (Kind, bool) {
	for _, kind := range Kinds {
		if kind.Class() == class {
			return kind, true
		}
	}
	return "", false
}

// Key identifies an asset.
type Key struct {
	Kind Kind
	ID   string
}

// String is the key as a selector.
func (k Key) String() string { return string(k.Kind) + ":" + k.ID }

// Compare orders keys as reports do.
func (k Key) Compare(other Key) int {
	if k.Kind == other.Kind {
		return strings.Compare(k.ID, other.ID)
	}
	return cmp.Or(slices.Index(Kinds, k.Kind)-slices.Index(Kinds, other.Kind), strings.Compare(k.ID, other.ID))
}

// Asset is one thing that OpenCode loads. Every path in it is a name as tree.Place defines it.
// The members are in the sorted order of their JSON keys.
type Asset struct {
	Key `json:"-"`

	// Accepted are the findings that stood when the asset was locked.
	Accepted     []Accepted `json:"accepted,omitempty"`
	Capabilities []string   `json:"capabilities,omitempty"`
	// Captured is what an MCP server listed.
	Captured *Capture `json:"captured,omitempty"`
	// Commit is set on the asset that stands for a submodule.
	Commit string `json:"commit,omitempty"`
	// Fields are the config values that declare the asset.
	Fields Fields `json:"fields,omitempty"`
	Files  Files  `json:"files,omitempty"`
	// Installed lists the files and folders that git does not track, and that may therefore be absent.
	Installed []string `json:"installed,omitempty"`
	// Links maps each symbolic link to its target text.
	Links map[string]string `json:"links,omitempty"`
	// Names select the asset as its id does: a frontmatter name, a package's spec.
	Names []string `json:"names,omitempty"`
	// Order is a plugin's position in each file that lists it.
	Order map[string]int `json:"order,omitempty"`
	// Origin is the scheme, host and port of a remote server.
	Origin string `json:"origin,omitempty"`
	// Packages are the npm packages that local code brings along or imports, by their path.
	Packages Packages `json:"packages,omitempty"`
	// Pins are what is run in place of what the asset's launchers would fetch.
	Pins Pins `json:"pins,omitempty"`
	// Program is the base name of what a local server runs.
	Program string `json:"program,omitempty"`
	// Settings is set on the one asset that holds the project's own settings.
	Settings json.RawMessage `json:"settings,omitempty"`
	// Sources are why OpenCode loads the asset: the configs that declare it, the paths where it is found.
	Sources []string `json:"sources,omitempty"`
	// Spec is a package's npm spec as the config has it, less any secret.
	Spec string `json:"spec,omitempty"`
	// Steering holds the parts of manifests and tsconfig files that decide what an import loads.
	Steering Fields `json:"steering,omitempty"`
	// Tree is what OpenCode installs for Spec, by path inside the cache's wrapper folder.
	Tree    Packages `json:"tree,omitempty"`
	Version string   `json:"version,omitempty"`
}

// Accepted identifies a finding that a person has approved.
type Accepted struct {
	Fingerprint string `json:"fingerprint"`
	Path        string `json:"path"`
	// Reason is why, in the words of whoever accepted it.
	Reason   string `json:"reason,omitempty"`
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
}

// Identity is the entry less what may change while the finding stays the same: a newer scanner may rank it otherwise.
func (a Accepted) Identity() Accepted {
	return Accepted{Fingerprint: a.Fingerprint, Path: a.Path, Rule: a.Rule}
}

// Fields maps a file, then a key path in it, to the digest of the value there.
type Fields map[string]map[string]hash.Digest

// Set records one field.
func (f *Fields) Set(source, name string, digest hash.Digest) {
	if (*f)[source] == nil {
		put(f, source, map[string]hash.Digest{})
	}
	(*f)[source][name] = digest
}

// FileDigest is the digest of one file.
type FileDigest struct {
	Path   string
	Digest hash.Digest
}

// Files is sorted by path. It is a slice because a lock can hold a million of them.
type Files []FileDigest

// Find returns the digest of a path.
func (f Files) Find(path string) (hash.Digest, bool) {
	if i := f.search(path); i < len(f) && f[i].Path == path {
		return f[i].Digest, true
	}
	return hash.Digest{}, false
}

// Below returns the files inside a folder.
func (f Files) Below(folder string) Files {
	return f[f.search(folder+"/"):f.search(folder+"0")] // '0' follows '/'
}

func (f Files) search(path string) int {
	i, _ := slices.BinarySearchFunc(f, path, func(file FileDigest, path string) int { return strings.Compare(file.Path, path) })
	return i
}

func (f Files) sort() {
	slices.SortFunc(f, func(a, b FileDigest) int { return strings.Compare(a.Path, b.Path) })
}

// Within reports whether a clean, slash-separated path is folder or lies below it. For this system's paths, see tree.Within.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// IsInstalled reports whether a path of this asset is one that git does not track.
func (a *Asset) IsInstalled(path string) bool { return withinAny(path, a.Installed) }

// withinAny needs roots sorted.
func withinAny(path string, roots []string) bool {
	for len(roots) > 0 {
		if _, found := slices.BinarySearch(roots, path); found {
			return true
		}
		cut := strings.LastIndexByte(path, '/')
		if cut < 0 {
			break
		}
		path = path[:cut]
	}
	return false
}

// Digest sums up everything that is compared, for reports. The lock does not store it,
// so that two branches can change different files of one asset and still merge.
func (a *Asset) Digest() hash.Digest {
	sum := hash.NewTree()
	if a.Commit != "" {
		sum.Link(a.ID, a.Commit)
	}
	for _, file := range a.Files {
		sum.File(file.Path, file.Digest)
	}
	for _, path := range sortedKeys(a.Links) {
		sum.Link(path, a.Links[path])
	}
	for _, packages := range []Packages{a.Packages, a.Tree} {
		for _, path := range sortedKeys(packages) {
			sum.File(path, packages[path].Digest)
		}
	}
	for _, key := range sortedKeys(a.Pins) {
		sum.File(key, a.Pins[key].Digest())
	}
	for _, fields := range []Fields{a.Fields, a.Steering} {
		for _, source := range sortedKeys(fields) {
			for _, name := range sortedKeys(fields[source]) {
				sum.File(source+"#"+name, fields[source][name])
			}
		}
	}
	return sum.Sum()
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

// put assigns to a map that may still be nil.
func put[M ~map[string]V, V any](m *M, key string, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

// union returns the sorted, distinct strings of both lists.
func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
