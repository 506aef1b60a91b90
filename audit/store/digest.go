package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"integrity/audit/parallel"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// otherFiles stands, among the packages of a folder, for all that the digest of no npm package covers.
const otherFiles = "(other files)"

// Remember stands around the hashing of each file, and may answer without calling read.
type Remember = func(real string, read func() (hash.Digest, error)) (hash.Digest, error)

// folder is a directory in an entry, and what was found directly in it.
type folder struct {
	tree.Place
	// junk is set at and below what a package's digest passes over.
	junk    bool
	depth   int
	leaves  []leaf
	folders []*folder
}

// leaf is a file or a link.
type leaf struct {
	pkg, name string
	digest    hash.Digest
	target    string
}

// digestFolder gives each npm package in a folder the digest that it has in a lock, and all else one more. It follows no link.
// A server's start waits for it, so each directory is listed and read in one go, on whichever core is free.
func digestFolder(dir string, remember Remember) (lockfile.Packages, error) {
	t, root := diskAt(dir)
	byPackage := map[string][]*leaf{}
	var failure error
	var merging sync.Mutex
	parallel.Tree(&folder{Place: root}, func() func(*folder) []*folder {
		hasher := hash.NewHasher()
		return func(f *folder) []*folder {
			err := f.read(t, hasher, remember)
			merging.Lock()
			defer merging.Unlock()
			failure = cmp.Or(failure, err)
			for i := range f.leaves {
				byPackage[f.leaves[i].pkg] = append(byPackage[f.leaves[i].pkg], &f.leaves[i])
			}
			return f.folders
		}
	})
	if failure != nil {
		return nil, failure
	}
	paths := slices.Collect(maps.Keys(byPackage))
	digests := make([]hash.Digest, len(paths))
	parallel.Batches(len(paths), 4, func() func(int) {
		sum := hash.NewTree()
		return func(i int) { digests[i] = sumLeaves(sum, byPackage[paths[i]]) }
	})
	found := make(lockfile.Packages, len(paths))
	for i, path := range paths {
		found[path] = lockfile.Package{Digest: digests[i]}
	}
	return found, t.Err()
}

var errTooDeep = errors.New("folders nest deeper than the limit of 128")

func (f *folder) read(t *tree.Tree, hasher *hash.Hasher, remember Remember) error {
	if f.depth > tree.MaxDepth {
		return errTooDeep
	}
	dir, entries, err := tree.OpenFolder(f.Path)
	if err != nil {
		return &fs.PathError{Op: "list", Path: f.Path, Err: tree.Cause(err)}
	}
	defer dir.Close()
	f.leaves = make([]leaf, 0, len(entries))
	for _, entry := range entries {
		place := f.Child(entry.Name)
		junk := f.junk || t.IsJunkEntry(f.Place, place, entry)
		found := leaf{pkg: otherFiles, name: place.Name}
		if pkg, ok := lockfile.PackageOf(place.Name); ok && !junk {
			found.pkg, found.name = pkg, strings.TrimPrefix(place.Name[len(pkg):], "/")
		}
		switch entry.Kind {
		case tree.Dir:
			f.folders = append(f.folders, &folder{Place: place, junk: junk, depth: f.depth + 1})
			continue
		case tree.File:
			if remember == nil {
				found.digest, err = hashFile(hasher, dir, entry.Name)
			} else {
				found.digest, err = remember(place.Path, func() (hash.Digest, error) { return hashFile(hasher, dir, entry.Name) })
			}
		case tree.Link:
			found.target, err = os.Readlink(place.Path)
		default:
			found.target = tree.SpecialTarget
		}
		if err != nil {
			return &fs.PathError{Op: "read", Path: place.Path, Err: tree.Cause(err)}
		}
		f.leaves = append(f.leaves, found)
	}
	return nil
}

func hashFile(hasher *hash.Hasher, dir tree.Folder, name string) (hash.Digest, error) {
	file, err := dir.Open(name)
	if err != nil {
		return hash.Digest{}, err
	}
	digest, err := hasher.File(name, file)
	_ = file.Close() // nothing was written
	return digest, err
}

// sumLeaves digests files in order, then links in order.
func sumLeaves(sum *hash.Tree, leaves []*leaf) hash.Digest {
	slices.SortFunc(leaves, func(a, b *leaf) int {
		return cmp.Or(min(1, len(a.target))-min(1, len(b.target)), strings.Compare(a.name, b.name))
	})
	sum.Reset()
	for _, one := range leaves {
		if one.target == "" {
			sum.File(one.name, one.digest)
		} else {
			sum.Link(one.name, one.target)
		}
	}
	return sum.Sum()
}
