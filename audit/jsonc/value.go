package jsonc

import (
	"slices"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds. A reference that stands bare, outside any string, is a Bare.
const (
	Null Kind = iota
	Bool
	Number
	String
	Bare
	Array
	Object
)

// Value is one parsed value. Its methods accept a nil receiver, which stands for "not there".
type Value struct {
	Kind Kind
	// Text is a string's content, with any reference as written, or the spelling of another scalar.
	Text  string
	Items []*Value
	// Members are in JavaScript's order: a repeated key keeps its first place and its last value.
	Members []Member
	// Start and End are byte offsets in the file.
	Start, End int
	// written counts the members as the file has them, repeats included.
	written int
}

// Member is one key of an object.
type Member struct {
	Key string
	// Start is the offset of the key.
	Start int
	Value *Value
}

// Is reports whether the value is there and of a kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Str is a string's content, or "" for anything else.
func (v *Value) Str() string {
	if v.Is(String) {
		return v.Text
	}
	return ""
}

// Entries returns an object's members.
func (v *Value) Entries() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// List returns an array's items.
func (v *Value) List() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Strings returns the strings among an array's items.
func (v *Value) Strings() (list []string) {
	for _, item := range v.List() {
		if item.Is(String) {
			list = append(list, item.Text)
		}
	}
	return list
}

// Get follows keys down from an object.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		i := slices.IndexFunc(v.Entries(), func(m Member) bool { return m.Key == key })
		if i < 0 {
			return nil
		}
		v = v.Members[i].Value
	}
	return v
}

// Inherited is Get, but looks in "__proto__" for a key that the object lacks, as OpenCode V2 does.
func (v *Value) Inherited(key string) *Value {
	for ; v != nil; v = v.Get("__proto__") {
		if found := v.Get(key); found != nil {
			return found
		}
	}
	return nil
}
