package lockfile

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// Lines finds where things stand in a lock's text. What the lock lacks gets the line of the nearest thing around it.
type Lines struct {
	assets   map[Key]gjson.Result
	lineEnds []int
}

// NewLines indexes a text that Parse accepts.
func NewLines(text string) *Lines {
	l := &Lines{assets: map[Key]gjson.Result{}}
	for i := range len(text) {
		if text[i] == '\n' {
			l.lineEnds = append(l.lineEnds, i)
		}
	}
	gjson.Get(text, "assets").ForEach(func(class, members gjson.Result) bool {
		kind, _ := KindOf(class.Str)
		members.ForEach(func(id, asset gjson.Result) bool {
			l.assets[Key{kind, id.Str}] = asset
			return true
		})
		return true
	})
	return l
}

// first is the line of the first value that exists.
func (l *Lines) first(values ...gjson.Result) int {
	offset := 0
	for _, value := range values {
		offset = cmp.Or(offset, value.Index)
	}
	before, _ := slices.BinarySearch(l.lineEnds, offset)
	return before + 1
}

// child is the first member or item that a test accepts.
func child(parent gjson.Result, accepts func(key, value gjson.Result) bool) (found gjson.Result) {
	parent.ForEach(func(key, value gjson.Result) bool {
		if accepts(key, value) {
			found = value
		}
		return !found.Exists()
	})
	return found
}

func member(object gjson.Result, name string) gjson.Result {
	return child(object, func(key, _ gjson.Result) bool { return key.Str == name })
}

// Asset is the line on which an asset starts.
func (l *Lines) Asset(key Key) int { return l.first(l.assets[key]) }

// File is the line of one of an asset's files, links or packages.
func (l *Lines) File(key Key, path string) int {
	asset := l.assets[key]
	in := func(table string) gjson.Result { return member(member(asset, table), path) }
	return l.first(in("files"), in("links"), in("packages"), in("tree"), asset)
}

// Descriptor is the line of the description of a server's tool, prompt or instructions.
func (l *Lines) Descriptor(server string, part Part, name string) int {
	asset := l.assets[Key{MCP, server}]
	captured := member(asset, "captured")
	list := member(captured, map[Part]string{PartTool: "tools", PartPrompt: "prompts", PartInstructions: "instructions"}[part])
	descriptor := child(list, func(_, entry gjson.Result) bool { return member(entry, "name").Str == name })
	return l.first(member(descriptor, "description"), descriptor, list, captured, asset)
}
