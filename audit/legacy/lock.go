// Package legacy reads the schemaVersion 1 lock of opencode-integrity, and computes digests by that tool's own recipe.
package legacy

import (
	"encoding/json"
	"fmt"
	"strings"

	"integrity/lockfile"
)

// record is what the lock holds of a plugin, a server or a skill.
type record struct {
	Source, Path                                        string
	ContentHash, PackageHash, DirectoryHash, ConfigHash string
	// Truncated says that the tool stopped reading files.
	Truncated bool
}

// parse reads a lock's entries. Its error wraps lockfile.ErrCorrupt.
func parse(text string) (map[lockfile.Key]record, error) {
	var lock struct {
		Assets map[string]map[string]record
	}
	corrupt := fmt.Errorf("%w: it is not a schemaVersion 1 lock as opencode-integrity writes it", lockfile.ErrCorrupt)
	if json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &lock) != nil || lock.Assets == nil {
		return nil, corrupt
	}
	entries := map[lockfile.Key]record{}
	for class, members := range lock.Assets {
		kind, _ := lockfile.KindOf(class)
		for id, entry := range members {
			digests := map[lockfile.Kind]string{lockfile.Plugin: entry.ContentHash, lockfile.MCP: entry.ConfigHash,
				lockfile.Skill: entry.DirectoryHash}
			if !strings.HasPrefix(digests[kind], prefix) {
				return nil, corrupt
			}
			entries[lockfile.Key{Kind: kind, ID: id}] = entry
		}
	}
	return entries, nil
}
