// Package literal finds the programs and paths that JavaScript and Python name outside their import statements:
// by literals, by the file's own location, and by variables that hold those. It describes honest code.
// Its paths and words are those of a shell outline, and may hold shell.Root and shell.Unknown.
package literal

import (
	"bytes"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

// Names is what one file names.
type Names struct {
	// Starts are the processes that it starts.
	Starts []Command
	// Scripts lie by a file that starts processes, and are named from its own location, or are native libraries that it loads.
	Scripts []Name
	// Servers, Skills and Instructions are what a plugin's config hook adds.
	Servers              []Command
	Skills, Instructions []Name
	// SearchPath is what Python adds to sys.path, and Modules what it imports by a call.
	SearchPath, Modules []Name
	// Evaluated are the files whose text it runs as code. Code from anywhere else is shell.Unknown.
	Evaluated []Name
	// Pasted are those of them that run as part of this file, and so take its location for their own.
	Pasted []Name
	// Folders are the working folders that it changes to.
	Folders []Name
	// Unread is the line from which the file was too much work to read, or 0.
	Unread int
}

// Name is a path or a module, with its line.
type Name struct {
	Value string
	Line  int
}

// Command has either words or shell text. Folder is "" unless it is given one.
type Command struct {
	Words []string
	// Assigns are the NAME=value that are written in its environment.
	Assigns      []string
	Text, Folder string
	Line         int
}

// PathOf is the path of a place in a shell outline.
func PathOf(place tree.Place) string {
	if tree.IsAnchored(place.Name) {
		return place.Name
	}
	return strings.TrimSuffix(shell.Root+"/"+place.Name, "/.")
}

func mentions(source []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(source, []byte(word)) })
}

// each visits the names in the code, as long as the work allows.
func (r *reader) each(names *Names, visit func(i int)) {
	for i := range r.Len() {
		if !r.IsName(i) {
			continue
		}
		if r.Text(i) == "chdir" && r.Text(i+1) == "(" && r.Text(i-1) != "def" {
			r.eachChoice(func() { names.Folders = append(names.Folders, Name{r.value(i + 2), r.Line(i)}) })
		}
		if r.eachChoice(func() { visit(i) }); r.work <= 0 {
			names.Unread = r.Line(i)
			return
		}
	}
}

// option is a keyword argument of a call, or a member of an object among its arguments. It is "" if there is none.
func (r *reader) option(open int, key string) string {
	if at := r.optionAt(open, key); at >= 0 {
		return r.value(at)
	}
	return ""
}

// optionAt is the token at which an option's value starts, or -1.
func (r *reader) optionAt(open int, key string) int {
	for _, i := range r.items(open) {
		if r.Text(i) == "{" && r.Text(open) == "(" {
			if at := r.optionAt(i, key); at >= 0 {
				return at
			}
		} else if r.Meaning(i) != key {
			continue
		} else if r.Text(i+1) == ":" || r.Text(i+1) == "=" {
			return i + 2
		} else if r.Text(open) == "{" {
			return i
		}
	}
	return -1
}

// environment reads an option that is an object of variables, written there or given a name once.
func (r *reader) environment(open int, key string) (assigns []string) {
	object := r.optionAt(open, key)
	if named := r.assigned[r.Text(object)]; len(named) == 1 {
		object = named[0]
	}
	if r.Text(object) != "{" {
		return nil
	}
	for _, i := range r.items(object) {
		if r.Text(i+1) == ":" {
			assigns = append(assigns, r.Meaning(i)+"="+r.value(i+2))
		}
	}
	return assigns
}
