package tree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/hash"
	"integrity/lockfile"
)

const separator = string(filepath.Separator)

// Place is a path with the name that it has in the lock and in reports.
type Place struct {
	// Name is the same on every machine: relative to the project, or else anchored as the
	// config anchors it, at "~", at a reference such as "{env:X}" or at an absolute path.
	Name string
	// Path is absolute, and its links are not resolved.
	Path string
}

// Child is the place of an entry in a folder.
func (p Place) Child(entry string) Place {
	path := strings.TrimSuffix(p.Path, separator) + separator + entry
	name := hash.Name(entry)
	switch start := len(path) - len(entry) - 1 - len(p.Name); {
	case p.Name == ".":
		return Place{relativeName(name), path}
	case name == entry && start >= 0 && path[start:len(path)-len(entry)-1] == p.Name && separator == "/":
		return Place{path[start:], path} // shares the memory, as most do
	default:
		return Place{strings.TrimSuffix(p.Name, "/") + "/" + name, path}
	}
}

// Base is the last segment of the name.
func (p Place) Base() string { return p.Name[strings.LastIndexByte(p.Name, '/')+1:] }

// relativeName keeps a project folder that is really named "~" or "C:" from passing for an anchor.
func relativeName(name string) string {
	if IsAnchored(name) {
		return "./" + name
	}
	return name
}

// IsOneOf compares a name with others in any letter case, as macOS and Windows do.
func IsOneOf(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// IsAbsolute reports whether a path is absolute on any system.
func IsAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`) ||
		len(path) >= 2 && path[1] == ':' && (len(path) == 2 || path[2] == '/' || path[2] == '\\')
}

func inHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// IsAnchored reports whether a name starts from somewhere other than the project.
func IsAnchored(name string) bool {
	return IsAbsolute(name) || inHome(name) || strings.HasPrefix(name, "{env:") || strings.HasPrefix(name, "{file:")
}

// relative reports whether a name means the same file of the repository on every machine.
func relative(name string) bool { return !IsAnchored(name) && !jsonc.HasReference(name) }

// Within reports whether a clean path of this system is folder or lies below it. It follows no link. Windows ignores case.
func Within(path, folder string) bool {
	if n := len(folder); onWindows && len(path) >= n && strings.EqualFold(path[:n], folder) {
		path = folder + path[n:]
	}
	return lockfile.Within(filepath.ToSlash(path), filepath.ToSlash(folder))
}

// Relative returns the slash-separated way from folder down to path, "" for the folder itself, if path is Within it.
func Relative(path, folder string) (string, bool) {
	if !Within(path, folder) {
		return "", false
	}
	return filepath.ToSlash(strings.TrimPrefix(path[min(len(folder), len(path)):], separator)), true
}

// Project is the place of the project's root.
func (t *Tree) Project() Place { return Place{".", t.Root} }

// Top is the place of the repository's root, or of the project's outside a repository.
func (t *Tree) Top() Place { return t.Move(t.Project(), t.top) }

// Contains reports whether a place is a folder or lies below it.
func (p Place) Contains(other Place) bool { return Within(other.Path, p.Path) }

// Join follows a relative, slash-separated path from a folder.
func (t *Tree) Join(dir Place, path string) Place {
	return t.Move(dir, filepath.Join(dir.Path, filepath.FromSlash(path)))
}

// Parent is the folder around a place. At the root of the file system it is the place itself.
func (t *Tree) Parent(place Place) Place { return t.Join(place, "..") }

// Real is the place that remains when all links are resolved.
func (t *Tree) Real(place Place) Place {
	route := t.Resolve(place)
	if len(route.Links) == 0 {
		return place
	}
	// Seen from the checkout, an absolute target outside it would be another name in every checkout.
	isAbsolute := func(link string) bool { return IsAbsolute(t.readlink(Place{place.Name, link})) }
	if relative(place.Name) && !Within(route.Real, t.top) && slices.ContainsFunc(route.Links, isAbsolute) {
		return t.Outside(route.Real)
	}
	return t.Move(place, route.Real)
}

// Move names a path that was reached from another place.
func (t *Tree) Move(from Place, path string) Place {
	if relative(from.Name) {
		from = t.Project()
	}
	steps, err := filepath.Rel(from.Path, path)
	if err != nil { // on another drive
		return t.Outside(path)
	}
	name := hash.Name(filepath.ToSlash(steps))
	if from.Name == "." {
		return Place{relativeName(name), path}
	}
	return Place{joinName(from.Name, name), path}
}

// joinName is path.Join, but ".." never eats an anchor or a reference.
func joinName(dir, steps string) string {
	segments := strings.Split(strings.TrimSuffix(dir, "/"), "/")
	for step := range strings.SplitSeq(steps, "/") {
		switch last := segments[len(segments)-1]; {
		case step == "" || step == ".":
		case step == ".." && len(segments) > 1 && last != ".." && !strings.Contains(last, "}"):
			segments = segments[:len(segments)-1]
		default:
			segments = append(segments, step)
		}
	}
	if len(segments) == 1 && segments[0] == "" {
		return "/"
	}
	return strings.Join(segments, "/")
}

// Outside names a path that nothing in the project spelled out: from "~" if it can be.
func (t *Tree) Outside(path string) Place {
	if below, ok := Relative(path, t.Home); ok && t.Home != "" {
		return Place{joinName("~", hash.Name(below)), path}
	}
	return Place{hash.Name(filepath.ToSlash(path)), path}
}

// Locate finds a path that a config gives, relative to a folder.
// The name comes from the text as written, and the path from its value once references are replaced.
func (t *Tree) Locate(dir Place, written, value string) Place {
	path := filepath.Join(dir.Path, value)
	switch slashed := strings.ReplaceAll(value, `\`, "/"); {
	case inHome(slashed):
		path = filepath.Join(t.Home, slashed[1:])
	case filepath.IsAbs(value):
		path = filepath.Clean(value)
	case value != "" && os.IsPathSeparator(value[0]): // on Windows, from the top of the drive
		path = filepath.Join(filepath.VolumeName(dir.Path), value)
	case slashed != value && t.Is(Place{written, path}, Missing):
		path = filepath.Join(dir.Path, slashed) // written on Windows
	}
	name := hash.Name(strings.ReplaceAll(written, `\`, "/"))
	switch anchor, rest, _ := strings.Cut(name, "/"); {
	case IsAnchored(name):
		return Place{joinName(anchor, rest), path}
	case written != value:
		return Place{strings.TrimPrefix(joinName(dir.Name, name), "./"), path}
	default:
		return t.Move(dir, path)
	}
}

// Named finds the place for a name from the lock.
func (t *Tree) Named(name string) Place {
	value := jsonc.ExpandEnv(name, t.Env)
	if value == "" {
		return Place{name, filepath.Join(t.Root, "\x00")} // nowhere
	}
	return Place{name, t.Locate(t.Project(), name, value).Path}
}

// Present reports whether anything is at a name from the lock. An empty folder,
// which is what git leaves for a submodule, is nothing. What git tracks, or has deleted,
// counts as there even when it is gone, since it is not merely uninstalled.
func (t *Tree) Present(name string) bool {
	place := t.Named(name)
	route := t.Resolve(place)
	if route.Kind != Missing && (route.Kind != Dir || len(t.List(place)) > 0) {
		return true
	}
	return relative(name) && len(route.Links) == 0 && !t.OutsideCheckout(name) &&
		(t.InIndex(route.Real) || route.Kind == Missing && t.deleted(place, route.Real))
}

// LinkTarget is the text of the link at a place, if it is one.
func (t *Tree) LinkTarget(place Place) (string, bool) {
	parent := t.Resolve(Place{place.Name, filepath.Dir(place.Path)})
	link := Place{place.Name, filepath.Join(parent.Real, filepath.Base(place.Path))}
	if kind, _ := t.kind(link.Path); parent.Kind != Dir || kind != Link { // Resolve reports the errors
		return "", false
	}
	return hash.Name(t.readlink(link)), true
}
