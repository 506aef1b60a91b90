package lockfile

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"integrity/hash"
)

// Whatever the fast reader accepts, encoding/json must read alike.
func FuzzFilesAsWritten(f *testing.F) {
	for _, seed := range []string{
		`{"a": D, "b": D}`, `{"b": D, "a": D}`, `{"a": D, "a": D}`, `{"\u0061": D}`, `{"a": 1, D: 2}`, `{"a": {"b": D}}`, `{"a": [D]}`, `[]`,
	} {
		f.Add(strings.ReplaceAll(seed, "D", `"`+hash.Bytes(nil).String()+`"`))
	}
	f.Fuzz(func(t *testing.T, object string) {
		files, ok := filesAsWritten(object)
		if !ok || !json.Valid([]byte(object)) || strings.ToValidUTF8(object, "") != object {
			return
		}
		var want map[string]hash.Digest
		got, err := map[string]hash.Digest{}, json.Unmarshal([]byte(object), &want)
		for _, file := range files {
			got[file.Path] = file.Digest
		}
		if err != nil || len(files) != len(want) || !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v, %v", files, want, err)
		}
	})
}
