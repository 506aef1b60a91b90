package asset

import (
	"fmt"

	"integrity/audit/tree"
)

// Inventory is all that discovery found.
type Inventory struct {
	// Items are in the order of their keys.
	Items []*Item
	// Configs are the parsed config files, outer folders first.
	Configs []*Config
	// NestedLocks are the folders below the project that have a lock of their own.
	NestedLocks []tree.Place
	// OtherFolders are those in which the agent is opened, and from which a lock does not try relative paths.
	OtherFolders []tree.Place
	Injections   []Injection
	Warnings     []Warning
	// Supplied reports whether the agent brings a package that a plugin imports.
	Supplied func(name string, at tree.Place) bool
}

// Injection is a variable whose value changes the shape of a config.
type Injection struct {
	Path, Reference string
	Line            int
}

// Warning is something odd that did not stop the run.
type Warning struct {
	Path    string
	Line    int
	Message string
}

func (w Warning) String() string {
	switch {
	case w.Path == "":
		return w.Message
	case w.Line == 0:
		return w.Path + ": " + w.Message
	default:
		return fmt.Sprintf("%s:%d: %s", w.Path, w.Line, w.Message)
	}
}

// MarshalText makes a warning one string in JSON.
func (w Warning) MarshalText() ([]byte, error) { return []byte(w.String()), nil }
