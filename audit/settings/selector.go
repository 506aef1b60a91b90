package settings

import (
	"errors"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"integrity/audit/settings/rule"
	"integrity/audit/tree"
	"integrity/lockfile"
)

const pathPrefix = "path:"

// CheckSelector refuses a selector that is malformed.
func CheckSelector(text string) error {
	if glob, isPath := strings.CutPrefix(text, pathPrefix); isPath && (glob == "" || !doublestar.ValidatePattern(glob)) {
		return errors.New("what follows path: must be a glob, such as path:dist/**")
	}
	if text == "" {
		return errors.New("a selector cannot be empty")
	}
	return nil
}

func checkGlob(glob string) error {
	if strings.Trim(glob, "./") == "" || tree.IsAnchored(glob) || strings.Contains(glob, `\`) || !doublestar.ValidatePattern(glob) {
		return errors.New("must be a glob from the project's root, with forward slashes, such as agents/**")
	}
	return tree.CheckBraces(glob)
}

// CheckClass refuses a name that is no class.
func CheckClass(name string) error {
	if _, ok := lockfile.KindOf(name); ok {
		return nil
	}
	var classes []string
	for _, kind := range lockfile.Kinds {
		classes = append(classes, kind.Class())
	}
	return errors.New("unknown class; the classes are " + strings.Join(classes, ", "))
}

// Selectors pick assets, as `id` or `kind:id` with * and ?, and files, as `path:GLOB`.
type Selectors []string

// Asset reports whether any selector picks the asset by its id or by one of its other names.
func (s Selectors) Asset(key lockfile.Key, names []string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool {
		picks := func(id string) bool { return rule.Match(pattern, id) || rule.Match(pattern, string(key.Kind)+":"+id) }
		return !strings.HasPrefix(pattern, pathPrefix) && (picks(key.ID) || slices.ContainsFunc(names, picks))
	})
}

// HasPaths reports whether any selector picks files.
func (s Selectors) HasPaths() bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return strings.HasPrefix(pattern, pathPrefix) })
}

// Path reports whether any selector picks a file, or a folder around it.
func (s Selectors) Path(name string) bool {
	for _, pattern := range s {
		if glob, ok := strings.CutPrefix(pattern, pathPrefix); ok {
			glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
			for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
				if doublestar.MatchUnvalidated(glob, name[:end]) {
					return true
				}
			}
		}
	}
	return false
}

// Filter is an `include` and an `ignore`. The zero Filter excludes nothing.
type Filter struct {
	Include []string
	Ignore  Selectors
}

// Filter returns the layer's `include` and `ignore`.
func (l Layer) Filter() Filter { return Filter{l.Include, l.Ignore} }

// Includes reports whether the class of a kind is taken in.
func (f Filter) Includes(kind lockfile.Kind) bool {
	return f.Include == nil || slices.Contains(f.Include, kind.Class())
}

// Excludes reports whether an asset is left out: by its class, by a name, or because every reason to load it is an ignored path.
func (f Filter) Excludes(a *lockfile.Asset) bool {
	return !f.Includes(a.Kind) || f.Ignore.Asset(a.Key, a.Names) ||
		len(a.Sources) > 0 && !slices.ContainsFunc(a.Sources, func(source string) bool { return !f.Ignore.Path(source) })
}
