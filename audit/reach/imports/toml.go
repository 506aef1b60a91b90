package imports

import (
	"bytes"
	"errors"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
)

// maxSeparators bounds the keys and values of a text in TOML or YAML, whose libraries compare each key with all those before it.
const maxSeparators = 30_000

// TooManyValues reports whether a text is past that bound, given the bytes that can start or part the values of its format.
func TooManyValues(text []byte, separators string) bool {
	count := 0
	for i := range len(separators) {
		count += bytes.Count(text, []byte(separators[i:i+1]))
	}
	return count > maxSeparators
}

// DecodeTOML reads a table. Its error quotes none of the text.
func DecodeTOML(text []byte) (table map[string]any, _ *jsonc.SyntaxError) {
	if TooManyValues(text, "=[,.") {
		return nil, &jsonc.SyntaxError{Reason: "the TOML has more values than the limit of 30,000", Limit: true}
	}
	err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &table)
	if err == nil {
		return table, nil
	}
	syntax := &jsonc.SyntaxError{Reason: "not valid TOML"}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		syntax.Line, syntax.Column = decode.Position()
	}
	return table, syntax
}

// TOML reads the file at a place, once. One that is not there is an empty table.
func (r *Resolver) TOML(file tree.Place) (map[string]any, *jsonc.SyntaxError) {
	once, _ := r.tables.LoadOrStore(file, sync.OnceValues(func() (map[string]any, *jsonc.SyntaxError) {
		text, whole := r.tree.Read(file, jsonc.MaxSize)
		if !whole {
			return nil, &jsonc.SyntaxError{Reason: "it is larger than the limit for a config", Limit: true}
		}
		return DecodeTOML(text)
	}))
	return once.(func() (map[string]any, *jsonc.SyntaxError))()
}
