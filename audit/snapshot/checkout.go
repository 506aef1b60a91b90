package snapshot

import (
	"cmp"
	"slices"

	"integrity/audit/asset"
	"integrity/audit/git"
	"integrity/audit/parallel"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// largestConverted is the largest text whose conversion by git is undone. A larger one is locked as it is.
const largestConverted = 16 << 20

// suspect is a file whose bytes may be this clone's own.
type suspect struct {
	// index is its position in the asset's content.
	index      int
	attributes git.Attributes
}

// suspectsOf takes for a check only the files that differ from the lock, so that it costs nothing when none does.
func (r *reader) suspectsOf(a *Asset) (suspects []suspect) {
	old := cmp.Or(a.Old, &lockfile.Asset{})
	same := !r.Approving && slices.Equal(a.Files, old.Files) && len(lockfile.DiffPackages(old.Packages, a.Packages)) == 0
	rewritten := map[string]bool{} // the packages whose files a checkout or an installer may have changed
	for i, file := range a.Content.Files {
		if file.Shared || same && !file.Pointer || !file.Pointer && !r.Approving && !a.differs(old, file) {
			continue
		}
		if _, asked := rewritten[file.Package]; !asked && file.Package != "" {
			rewritten[file.Package] = lockfile.PackageName(file.Package) == ".bin" || !r.Personal && r.Repo == nil ||
				r.GitAdds(r.Resolve(r.Named(file.Package)).Real)
		}
		if file.Package == "" || rewritten[file.Package] {
			suspects = append(suspects, suspect{index: i})
		}
	}
	return suspects
}

// undoCheckout gives the suspects of an asset the digests that they have in every clone.
func (r *reader) undoCheckout(a *Asset, suspects []suspect) {
	if r.Approving && r.Repo != nil {
		for _, name := range a.Content.UnignoredJunk() {
			a.Warnings = append(a.Warnings, asset.Warning{Path: name, Message: junkWarning})
		}
	}
	if len(suspects) == 0 {
		return
	}
	old, files := cmp.Or(a.Old, &lockfile.Asset{}), slices.Clone(a.Content.Files)
	warnings := make([]string, len(suspects))
	const batch = 16
	parallel.Batches(len(suspects), batch, func() func(int) {
		return func(n int) {
			file := &files[suspects[n].index]
			file.Digest, warnings[n] = r.portableDigest(a, *file, suspects[n].attributes)
		}
	})
	for n, s := range suspects {
		file := files[s.index]
		if file.Pointer && (r.Repo == nil || s.attributes.InLFS()) {
			a.Absent = append(a.Absent, file.Name)
		}
		if warnings[n] != "" && r.Approving {
			a.Warnings = append(a.Warnings, asset.Warning{Path: file.Name, Message: warnings[n]})
		}
		// Drift keeps the digest of the bytes that are there, which is what a report goes on to read.
		// A digest that leaves out secrets is the same in every checkout already.
		locked, _ := old.Files.Find(file.Name)
		if recorded, _ := a.Files.Find(file.Name); recorded == a.Content.Files[s.index].Digest && (r.Approving || file.Digest == locked) {
			a.Files.Replace(file.Name, file.Digest)
		}
	}
	a.Absent = distinct(a.Absent)
	for name, digest := range packageDigests(&tree.Content{Files: files, Links: a.Content.Links}) {
		if r.Approving || digest == old.Packages[name].Digest {
			a.Packages[name] = lockfile.Package{Digest: digest, Entry: a.Packages[name].Entry}
		}
	}
}

// differs reports whether the lock has another digest for a file, or for its package.
func (a *Asset) differs(old *lockfile.Asset, file tree.ContentFile) bool {
	if file.Package != "" {
		locked, found := old.Packages[file.Package]
		return found && locked.Digest != a.Packages[file.Package].Digest
	}
	locked, found := old.Files.Find(file.Name)
	now, _ := a.Files.Find(file.Name)
	return found && locked != now
}

// askAttributes asks git about the suspects of all assets in one exchange. Those that it does not track have none.
func (r *reader) askAttributes(assets Assets, suspects [][]suspect) {
	if r.Repo == nil {
		return
	}
	var paths []string
	var asked []*suspect
	for i, a := range assets {
		for n, s := range suspects[i] {
			file := &a.Content.Files[s.index]
			if path, inside := tree.Relative(file.Path, r.Repo.Root); inside && !a.IsInstalled(file.Name) {
				paths, asked = append(paths, path), append(asked, &suspects[i][n])
			}
		}
	}
	answers, err := r.Repo.Attributes(paths)
	r.Fail(err)
	for i, s := range asked {
		s.attributes = answers[i]
	}
}

const (
	pointerWarning = "it is a Git LFS pointer, so the content that it approves was not scanned; run `git lfs pull`, then `integrity audit`"
	junkWarning    = "`git add -A` would commit it, which changes its package; delete it, or have git ignore it"
	filterWarning  = "git passes it through a filter, so a clone without that filter, and --staged, will find it changed"
	textWarning    = "git would store other line ends or another $Id$ than it has, so a clone will find it changed; " +
		"run `git add --renormalize` on it, delete it, `git checkout` it, and lock again"
)

// portableDigest is the digest of a file less what this clone made of it. The warning says why clones may differ even so.
func (r *reader) portableDigest(a *Asset, file tree.ContentFile, attributes git.Attributes) (_ hash.Digest, warning string) {
	locked, isLocked := cmp.Or(a.Old, &lockfile.Asset{}).Files.Find(file.Name)
	if isLauncher(file.Name) && (r.Repo == nil || !r.GitAdds(file.Path)) {
		if digest := r.converted(file, func(text []byte) []byte { return r.withoutLocation(file, text) }); digest != file.Digest {
			return digest, ""
		}
	}
	switch {
	case file.Pointer:
		return file.Digest, pointerWarning
	case a.IsInstalled(file.Name) || r.Personal:
		return file.Digest, ""
	case r.Repo == nil:
		if isLocked && locked != file.Digest && (r.pointerDigest(file) == locked || r.isArchived(file, locked)) {
			return locked, ""
		}
		return file.Digest, ""
	case attributes.InLFS():
		return r.pointerDigest(file), ""
	case attributes.Filter != "":
		return file.Digest, filterWarning
	case file.NoCR && !attributes.Ident && attributes.Encoding == "" || !r.Repo.MayConvert(attributes):
		return file.Digest, ""
	}
	digest := r.converted(file, func(data []byte) []byte {
		data, complete := r.asCommitted(file, attributes, data)
		if !complete {
			warning = textWarning
		}
		return data
	})
	return digest, warning
}

// converted is the digest of what convert makes of a file's bytes.
func (r *reader) converted(file tree.ContentFile, convert func([]byte) []byte) hash.Digest {
	digest := file.Digest
	r.View(file.Place, largestConverted+1, func(data []byte) {
		if len(data) > largestConverted {
			return
		}
		// A file that changed since it was hashed keeps that digest, so that nothing unscanned is approved.
		if result := convert(data); !slices.Equal(result, data) && hash.Content(file.Path, data) == file.Digest {
			digest = hash.Content(file.Path, result)
		}
	})
	return digest
}

// pointerDigest is the digest of the Git LFS pointer to a file.
func (r *reader) pointerDigest(file tree.ContentFile) hash.Digest {
	content, err := r.Open(file.Path)
	var pointer []byte
	if err == nil {
		pointer, err = git.PointerTo(content)
		_ = content.Close() // nothing was written
	}
	if err != nil {
		r.Unreadable(file.Name, err)
	}
	return hash.Bytes(pointer)
}

// WasRead reports whether text is what a file of the asset held when it was hashed. Its digest in Files may be that of git's form of it.
func (a *Asset) WasRead(name string, text []byte) bool {
	return a.Content != nil && slices.ContainsFunc(a.Content.Files, func(file tree.ContentFile) bool {
		return file.Name == name && file.Digest == hash.Content(file.Path, text)
	})
}
