package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"integrity/hash"
)

// everyMember returns a lock that uses the whole format.
func everyMember(t testing.TB) *Lock {
	d := hash.Bytes([]byte("x"))
	tool := Descriptor{Name: "t", Description: "a <b>\u202e\U000e0041", Hosts: []Host{HostV1}}
	tool.Digest, _, _ = tool.Digests()
	packages := Packages{"node_modules/a": {Digest: d, Entry: json.RawMessage(`{"version":"1"}`)}, "node_modules/b": {}}
	a := &Asset{
		Key: Key{Plugin, "a\n\"b"}, Accepted: []Accepted{{"f", "p", "why", "r", "high"}}, Capabilities: []string{"process"},
		Captured: &Capture{Tools: []Descriptor{tool}}, Fields: Fields{"c": {"k": d}}, Files: Files{{"a\\b", d}, {"é", d}},
		Installed: []string{"é"}, Links: map[string]string{"l": "t"}, Names: []string{"n"}, Order: map[string]int{"c": 1},
		Origin: "https://example.com", Packages: packages, Commit: strings.Repeat("a", 40), Program: "node",
		Settings: json.RawMessage(`{"mode":"warn"}`),
		Sources:  []string{"c"}, Spec: "a@1", Steering: Fields{"m": {"main": d}}, Tree: packages, Version: "1",
		Pins: Pins{"a": {Tree: packages, AllowScripts: map[string]hash.Digest{"a": d}}, "b": {Image: "i"}},
	}
	for field, value := range reflect.ValueOf(*a).Fields() {
		if field.IsExported() && value.IsZero() {
			t.Fatalf("the sample lacks %s", field.Name)
		}
	}
	return &Lock{Assets: []*Asset{a, {Key: Key{Config, ""}}}, IncludeGlobal: true}
}

func marshal(t testing.TB, lock *Lock) string {
	text, err := lock.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheLockIsSortedFitsItsSchemaAndReadsBack(t *testing.T) {
	text := marshal(t, everyMember(t))
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	if err := jsonschema.NewCompiler().MustCompile("opencode.lock.schema.json").Validate(value); err != nil {
		t.Error(err)
	}
	if sorted, _ := MarshalJSON(value); string(sorted) != text {
		t.Errorf("not in sorted order:\n%s", text)
	}
	if !strings.Contains(text, `a <b>\u202e\udb40\udc41`) {
		t.Errorf("invisible characters are not spelled out:\n%s", text)
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if lock, err := Parse(saved); err != nil || marshal(t, lock) != text {
			t.Errorf("does not read back: %v", err)
		}
	}
}

func TestALockThatCannotBeReadSaysWhy(t *testing.T) {
	asset := func(body string) string {
		return "{\"schemaVersion\":2,\n\"assets\":{\"skills\":{\"s\":" + body + "}}}"
	}
	digest := `"` + hash.Bytes(nil).String() + `"`
	for text, want := range map[string]string{
		"":                                   "line 1: not valid JSON",
		"{\n\"assets\": hunter2":             "line 2: not valid JSON",
		"[]":                                 "an object is expected",
		"{}":                                 "no schemaVersion",
		`{"schemaVersion":2}`:                "an object is expected",
		`{"schemaVersion":4,"new":1}`:        "newer integrity",
		"{\n<<<<<<< HEAD\n}":                 "conflict markers from line 2",
		"\xff\xfe{\x00":                      "UTF-16",
		strings.Repeat("[", 1_000_000):       "nests deeper",
		asset(`{"files":{"a":"sha256:00"}}`): "line 2: a digest must be",
		asset(`{"hunter2":1}`):               "line 2: the asset has an unknown key",
		asset(`{"Files":{}}`):                "unknown key",
		asset(`{"sources":[1]}`):             "a list of strings",
		asset(`{},"s":{}`):                   "a key is repeated",
		asset(`{"links":{"a":"x","a":"y"}}`): "a key is repeated",
		asset(`{"files":{"a":` + digest + `,"a":` + digest + `}}`): "a key is repeated",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(marshal(f, everyMember(f)))
	f.Add(`{"schemaVersion":2,"assets":{"mcp":{"":{"files":{}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(marshal(t, lock))
		if err != nil || len(again.Assets) != len(lock.Assets) {
			t.Fatalf("what was read cannot be read again: %v", err)
		}
	})
}

func TestOfRacingWritersOneWinsAndTheFileIsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	var wins atomic.Int32
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			written, err := Replace(path, "", bytes.Repeat([]byte{'a' + byte(i)}, 1<<16))
			if written {
				wins.Add(1)
			} else if !errors.Is(err, ErrChanged) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	text, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if wins.Load() != 1 || len(entries) != 1 || bytes.Count(text, text[:1]) != 1<<16 {
		t.Fatalf("%d winners, %d files, %d bytes", wins.Load(), len(entries), len(text))
	}
}

func TestPackageOf(t *testing.T) {
	for path, want := range map[string]string{
		"node_modules/a/x.js":                     "node_modules/a",
		"p/node_modules/@s/a/node_modules/b/c/d":  "p/node_modules/@s/a/node_modules/b",
		"node_modules/@s/a/x.js":                  "node_modules/@s/a",
		"node_modules/loose.js":                   "node_modules/loose.js",
		"node_modules/.pnpm/a@1/node_modules/a/x": "node_modules/.pnpm/a@1/node_modules/a",
		"my_node_modules/a/x.js":                  "",
	} {
		if got, _ := PackageOf(path); got != want {
			t.Errorf("PackageOf(%q) = %q, want %q", path, got, want)
		}
	}
}
