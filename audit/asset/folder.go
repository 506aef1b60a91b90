package asset

import (
	"path"
	"slices"

	"integrity/audit/tree"
)

// From respells a name of the project in a folder, for the project around that folder.
func From(folder, name string) string {
	if name == "" || tree.IsAnchored(name) {
		return name
	}
	return path.Join(folder, name)
}

// AllFrom respells the names in each value of a list.
func AllFrom[T interface{ From(folder string) T }](folder string, list []T) []T {
	moved := slices.Clone(list)
	for i, value := range list {
		moved[i] = value.From(folder)
	}
	return moved
}

// From is the warning as the project around a folder sees it.
func (w Warning) From(folder string) Warning {
	w.Path = From(folder, w.Path)
	return w
}

// From is the use as the project around a folder sees it.
func (u Use) From(folder string) Use {
	if !u.Cached {
		u.Path = From(folder, u.Path)
	}
	return u
}
