package snapshot

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"integrity/audit/git"
	"integrity/audit/parallel"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Progress counts the files of a run. It may be read while the run goes on.
type Progress struct {
	Total, Done atomic.Int64
}

// Hashing lets a caller watch and shorten the reading of files.
type Hashing struct {
	// Progress, if set, is kept up to date.
	Progress *Progress
	// Remember, if set, stands around the hashing of each file, and may answer without calling read.
	Remember func(real string, read func() (hash.Digest, error)) (hash.Digest, error)
}

// takeDigests spares a second reading of what earlier stages have hashed. Remember must see each reading, to know when it was made.
func (r *reader) takeDigests(a *Asset) {
	if r.Remember != nil {
		return
	}
	const mostLookedUp = 16 // each is a search of the asset's files
	for _, hashed := range [...][]tree.ContentFile{a.Item.Hashed, a.Reach.Hashed} {
		for _, known := range hashed[:min(len(hashed), mostLookedUp)] {
			if i := slices.IndexFunc(a.Content.Files, func(file tree.ContentFile) bool { return file.Place == known.Place }); i >= 0 {
				a.Content.Files[i].Digest, a.Content.Files[i].Pointer = known.Digest, known.Pointer
			}
		}
	}
}

// hashContents fills in the digest of every file. One that several assets import is read once.
func hashContents(t *tree.Tree, options Hashing, contents ...*tree.Content) {
	total := 0
	for _, content := range contents {
		total += len(content.Files)
	}
	files, first := make([]*tree.ContentFile, 0, total), map[string]*tree.ContentFile{}
	var repeats []*tree.ContentFile
	for _, content := range contents {
		for i := range content.Files {
			switch file := &content.Files[i]; {
			case !file.Digest.IsZero():
			case i < content.Own: // seldom shared, and too many to look up
				files = append(files, file)
			case first[file.Path] == nil:
				first[file.Path], files = file, append(files, file)
			default:
				repeats = append(repeats, file)
			}
		}
	}
	progress := cmp.Or(options.Progress, &Progress{})
	progress.Total.Add(int64(len(files)))
	parallel.Batches(len(files), 1, func() func(int) {
		hasher := hash.NewHasher()
		return func(i int) {
			if t.Err() == nil {
				hashFile(t, options, hasher, files[i])
				progress.Done.Add(1)
			}
		}
	})
	for _, file := range repeats {
		file.Digest, file.Pointer = first[file.Path].Digest, first[file.Path].Pointer
	}
}

func hashFile(t *tree.Tree, options Hashing, hasher *hash.Hasher, file *tree.ContentFile) {
	var err error
	if options.Remember == nil {
		file.Digest, err = readAndHash(t, hasher, file)
	} else {
		file.Digest, err = options.Remember(file.Path, func() (hash.Digest, error) { return readAndHash(t, hasher, file) })
	}
	if err != nil {
		t.Unreadable(file.Name, err)
	}
}

func readAndHash(t *tree.Tree, hasher *hash.Hasher, file *tree.ContentFile) (hash.Digest, error) {
	content, err := t.Open(file.Path)
	if err != nil {
		return hash.Digest{}, err
	}
	digest, err := hasher.File(file.Path, content)
	_ = content.Close() // nothing was written
	small := hasher.Small()
	file.Pointer, file.NoCR = git.IsPointer(small), small != nil && bytes.IndexByte(small, '\r') < 0
	return digest, err
}

// sortContent sorts gathered files by name and makes the names unique. Two files can share one,
// where a file system tells Unicode forms apart; that name then stands for both.
func sortContent(content *tree.Content) {
	slices.SortFunc(content.Files, func(a, b tree.ContentFile) int {
		if order := strings.Compare(a.Name, b.Name); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Path, b.Path))
	})
	kept := content.Files[:0]
	for _, file := range content.Files {
		if last := len(kept) - 1; last < 0 || kept[last].Name != file.Name || kept[last].Package != file.Package {
			kept = append(kept, file)
		} else if kept[last].Path != file.Path {
			kept[last].Digest = hash.Bytes(append(kept[last].Digest[:], file.Digest[:]...))
			kept[last].Shared = true
		}
	}
	content.Files = kept
	slices.SortStableFunc(content.Links, func(a, b tree.ContentLink) int { return strings.Compare(a.Name, b.Name) })
}

// packageDigests gives each package one digest: of its files in order, then of its links in order, named from its own folder.
func packageDigests(content *tree.Content) map[string]hash.Digest {
	sums := map[string]*hash.Tree{}
	sumOf := func(pkg, name string) (*hash.Tree, string) {
		if sums[pkg] == nil {
			sums[pkg] = hash.NewTree()
		}
		return sums[pkg], strings.TrimPrefix(name[len(pkg):], "/")
	}
	for _, file := range content.Files {
		if file.Package != "" {
			sum, name := sumOf(file.Package, file.Name)
			sum.File(name, file.Digest)
		}
	}
	for _, link := range content.Links {
		if link.Package != "" {
			sum, name := sumOf(link.Package, link.Name)
			sum.Link(name, link.Target)
		}
	}
	digests := make(map[string]hash.Digest, len(sums))
	for pkg, sum := range sums {
		digests[pkg] = sum.Sum()
	}
	return digests
}

func (a *Asset) record(t *tree.Tree) {
	sortContent(a.Content)
	a.Installed = distinct(a.Content.Installed)
	a.Files = make(lockfile.Files, 0, len(a.Content.Files))
	for _, file := range a.Content.Files {
		if file.Package == "" {
			a.Files = append(a.Files, lockfile.FileDigest{Path: file.Name, Digest: a.lockedDigest(t, file)})
		}
	}
	a.Links, a.Packages = map[string]string{}, lockfile.Packages{}
	for _, link := range a.Content.Links {
		if link.Package == "" {
			a.Links[link.Name] = link.Target
		}
	}
	for name, digest := range packageDigests(a.Content) {
		a.Packages[name] = lockfile.Package{Digest: digest, Entry: store.FromManifest(t, t.Named(name))}
	}
}
