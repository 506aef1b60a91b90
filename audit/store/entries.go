package store

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// RootKey is the entry of a tree that says which package OpenCode starts, when the spec is more than a name and a version.
const RootKey = "package.json"

// kept are the parts of npm's entry that it takes to install the same tree again.
// The address is not among them: it names the machine's registry, and may hold a token.
var kept = []string{
	"name", "version", "integrity", "bin", "os", "cpu", "libc", "optional", "peer", "inBundle", "bundleDependencies", "hasInstallScript",
	"dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta",
}

func readJSON(t *tree.Tree, file tree.Place) gjson.Result {
	text, _ := t.Read(file, lockfile.MaxSize)
	return gjson.ParseBytes(bytes.TrimPrefix(text, []byte("\ufeff")))
}

// Entries returns npm's entry for each package that the lock in a wrapper folder lists, installed or not.
func Entries(t *tree.Tree, wrapper tree.Place) lockfile.Packages {
	entries := lockfile.Packages{}
	readJSON(t, wrapper.Child("package-lock.json")).Get("packages").ForEach(func(path, entry gjson.Result) bool {
		if strings.HasPrefix(path.Str, "node_modules/") {
			entries[path.Str] = lockfile.Package{Entry: withoutAddress(entry)}
		}
		return true
	})
	return entries
}

func withoutAddress(entry gjson.Result) json.RawMessage {
	members := map[string]any{}
	for _, key := range kept {
		value := entry.Get(key)
		if !value.Exists() || strings.Count(value.Raw, "{")+strings.Count(value.Raw, "[") > jsonc.MaxNesting {
			continue
		}
		members[key] = value.Value()
		if edges, ok := members[key].(map[string]any); ok {
			for name, edge := range edges {
				if spec, ok := edge.(string); ok && strings.Contains(spec, "://") {
					edges[name] = ShownSpec(spec)
				}
			}
		}
	}
	if commit := commitOf(entry.Get("resolved").Str); commit != "" {
		members["commit"] = commit
		delete(members, "integrity") // that of a tarball which this machine packed
	}
	return marshal(members)
}

// commitOf returns the commit in npm's address of a git package, or "".
func commitOf(resolved string) string {
	_, ref, _ := strings.Cut(resolved, "#")
	if ref, _, _ = strings.Cut(ref, "::"); IsGit(resolved) && IsCommit(ref) {
		return ref
	}
	return ""
}

func marshal(members map[string]any) json.RawMessage {
	text, _ := lockfile.MarshalJSON(members) // what was read from JSON can be written as JSON
	return text
}

// FromManifest is the entry of a package that no npm lock describes: its version, if it states one.
func FromManifest(t *tree.Tree, pkg tree.Place) json.RawMessage {
	if version := readJSON(t, pkg.Child("package.json")).Get("version").Str; version != "" {
		return marshal(map[string]any{"version": version})
	}
	return nil
}

// Root returns the name of the package that a wrapper folder's manifest has OpenCode load, and the entry by which a tree holds it to that.
func Root(t *tree.Tree, wrapper tree.Place) (name string, entry lockfile.Package) {
	text, _ := t.Read(wrapper.Child(RootKey), jsonc.MaxSize)
	var names []string
	if doc, err := jsonc.ParseObject(text); err == nil {
		for _, member := range doc.Root.Get("dependencies").Entries() {
			names = append(names, member.Key)
		}
	}
	name = strings.Join(names, ",") // npm writes one
	return name, lockfile.Package{Digest: jsonc.Digest(name), Entry: marshal(map[string]any{"name": name})}
}

// Linked is the entry of a link to the folder that a file: spec names. The folder's files are locked where they lie.
func Linked() lockfile.Package {
	return lockfile.Package{Digest: jsonc.Digest("link"), Entry: marshal(map[string]any{"link": true})}
}
