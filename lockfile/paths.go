package lockfile

import (
	"slices"

	"integrity/hash"
)

// Holds reports whether the asset has a digest or a link for exactly this path, or fields that come from it.
func (a *Asset) Holds(path string) bool {
	_, file := a.Files.Find(path)
	_, pkg := a.Packages[path]
	return file || pkg || a.Links[path] != "" || a.Fields[path] != nil
}

// Paths lists every file and folder that the asset says something of, sorted.
func (a *Asset) Paths() []string {
	paths := slices.Concat(a.Sources, sortedKeys(a.Fields), sortedKeys(a.Steering), sortedKeys(a.Links), sortedKeys(a.Packages))
	for _, file := range a.Files {
		paths = append(paths, file.Path)
	}
	return union(paths, nil)
}

// Without returns the lock less the files and packages that match, and less the loose files of which nothing is then left.
func (l *Lock) Without(matches func(path string) bool) *Lock {
	result := l
	for i, a := range slices.Backward(l.All()) {
		found := slices.ContainsFunc(a.Files, func(file FileDigest) bool { return matches(file.Path) })
		for path := range a.Packages {
			found = found || matches(path)
		}
		if !found {
			continue
		}
		if result == l {
			result = new(*l)
			result.Assets = slices.Clone(l.Assets)
		}
		result.Assets[i] = a.With(nil, matches)
		if left := result.Assets[i]; a.Kind == File && len(left.Files)+len(left.Links)+len(left.Packages) == 0 {
			result.Assets = slices.Delete(result.Assets, i, i+1)
		}
	}
	return result
}

// Replace gives a path that is among the files another digest.
func (f Files) Replace(path string, digest hash.Digest) {
	if i := f.search(path); i < len(f) && f[i].Path == path {
		f[i].Digest = digest
	}
}
