package lockfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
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

// A lock of this size is read on several cores.
func TestLargeLockIsReadWholeAndItsFirstErrorIsGiven(t *testing.T) {
	var assets []*Asset
	for i := range 3000 {
		id := fmt.Sprintf("s%04d", i)
		assets = append(assets, &Asset{Key: Key{Skill, id}, Sources: []string{id}, Files: Files{{id, hash.Bytes([]byte(id))}}})
	}
	text, _ := New(assets).Marshal()
	if lock, err := Parse(string(text)); err != nil || !reflect.DeepEqual(lock.Assets, assets) {
		t.Fatalf("the lock was not read back: %v", err)
	}
	for _, pair := range [][2]string{{"s1000", "s1001"}, {"s1001", "s1002"}} {
		broken := strings.NewReplacer(`"`+pair[0]+"\"\n", "1\n", `"`+pair[1]+"\"\n", "2\n").Replace(string(text))
		_, err := Parse(broken)
		if at, ok := errors.AsType[*LineError](err); !ok || at.Line != lineAt(broken, strings.Index(broken, " 1\n"))-1 {
			t.Errorf("want the error in %s, got %v", pair[0], err)
		}
	}
}
