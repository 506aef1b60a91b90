package lockfile

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// DifferingMembers names, by their JSON keys, the members in which two states of an asset differ. It leaves the files to Diff.
func DifferingMembers(a, b *Asset) (names []string) {
	members := func(asset Asset) map[string]string {
		asset.Files = nil
		text, _ := json.Marshal(asset) // what was read or hashed can be written
		values := map[string]string{}
		for name, value := range gjson.ParseBytes(text).Map() {
			values[name] = value.Raw
		}
		return values
	}
	for _, change := range diffMaps(members(*a), members(*b)) {
		names = append(names, change.Path)
	}
	return names
}
