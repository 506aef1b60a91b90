package review

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"unicode/utf8"

	"integrity/audit/git"
	"integrity/audit/project"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// Location is a line that a code host can show: its path starts from the top of the repository, and has no link in it.
// Only what `scan` read outside the repository has an absolute one.
type Location struct {
	Path string
	// Column is 0 where only the line is known.
	Line, Column int
	// Width counts the characters of the line, and is 0 if they were not read.
	Width int
}

// files locates the lines of one tree.
type files struct {
	tree *tree.Tree
	// widths has the length of each line of the files that were asked about so far.
	widths map[string][]int
}

func (at files) width(file tree.Place, line int) int {
	widths, known := at.widths[file.Path]
	if !known {
		text, _ := at.tree.Read(file, scan.MaxSize)
		for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
			widths = append(widths, utf8.RuneCount(bytes.TrimRight(line, "\r\n")))
		}
		at.widths[file.Path] = widths
	}
	if line > len(widths) {
		return 0
	}
	return widths[line-1]
}

// file is the zero Location unless the name leads to a file of the repository.
func (at files) file(name string, line int) Location {
	return at.place(at.tree.Named(name), line)
}

func (at files) place(place tree.Place, line int) Location {
	t := at.tree
	route := t.Resolve(place)
	if path, ok := tree.Relative(route.Real, t.Top().Path); ok && route.Kind == tree.File {
		return Location{Path: path, Line: max(1, line), Width: at.width(place, max(1, line))}
	}
	return Location{}
}

// LocatorFrom locates files that are named from a folder, with no project to go by.
func LocatorFrom(directory string) func(name string, line int) Location {
	here := tree.Resolved(cmp.Or(directory, "."))
	at := files{tree.New(tree.Layout{Root: cmp.Or(git.FindRoot(here), here)}, tree.NewDisk(nil)), map[string][]int{}}
	return func(name string, line int) Location {
		if !filepath.IsAbs(name) {
			name = filepath.Join(here, name)
		}
		path := tree.Resolved(name)
		if below, ok := tree.Relative(path, at.tree.Root); ok {
			path = cmp.Or(below, ".")
		}
		return cmp.Or(at.place(tree.Place{Name: name, Path: name}, line), Location{Path: filepath.ToSlash(path), Line: max(1, line)})
	}
}

// LocateFailure locates an error that ended a run: at its own position if it has one, or else at the lock.
func LocateFailure(options project.Options, failure error) Location {
	root := project.RootAround(options)
	for {
		nested, ok := errors.AsType[*project.NestedError](failure)
		if !ok {
			break
		}
		root, failure = filepath.Join(root, nested.Folder), nested.Err
	}
	if at, ok := errors.AsType[tree.Positioned](failure); ok {
		if name, line := at.Position(); filepath.IsLocal(name) && tree.Exists(root, name) {
			return LocatorFrom(root)(name, line)
		}
	}
	return LocatorFrom(root)(lockfile.FileName, 1)
}
