package review

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/parallel"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// PackageFile is one file of a package that differs.
type PackageFile struct {
	// Path starts from the tree's folder, as in node_modules/NAME/index.js.
	Path    string          `json:"path"`
	Change  lockfile.Change `json:"change"`
	Package string          `json:"-"`
	// old and now are the real paths of the two sides, or "".
	old, now string
}

// forModel reports whether the file is of a kind that is put before a model.
func (f PackageFile) forModel() bool {
	name := strings.ToLower(f.Path)
	_, inside, _ := strings.Cut(name, f.Package+"/")
	isText := slices.Contains([]string{".md", ".mdx", ".txt", ".prompt"}, path.Ext(name))
	return isText && slices.ContainsFunc([]string{"skill", "agent", "command", "prompt", "rule", "instruction", "claude.md"},
		func(word string) bool {
			return strings.Contains(inside, word)
		})
}

// The groups of a package's files, in the order in which they matter.
const (
	ForModel = iota
	Manifest
	Code
	Other
	Inert
)

// Group says how much the file matters.
func (f PackageFile) Group() int {
	switch name := f.Path; {
	case f.forModel():
		return ForModel
	case path.Base(name) == "package.json":
		return Manifest
	case strings.Contains(path.Base(name), ".d.") || strings.HasSuffix(name, ".map"): // types and source maps never run
		return Inert
	case imports.IsCode(name) || slices.Contains([]string{".py", ".sh", ".node", ".wasm", ".exe", ".so", ""}, path.Ext(name)):
		return Code
	}
	return Other
}

// readFiles lists the files that differ in the changed packages. Of a new package it lists what a model reads, and what selectors pick.
func (diff *PackageDiff) readFiles(old, now side, selectors settings.Selectors) {
	var missing []string
	for name, s := range map[string]side{"old": old, "new": now} {
		if s.dir == "" && s.Size() > 0 {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	slices.Reverse(missing)
	if diff.Missing = strings.Join(missing, " and "); diff.Missing != "" || now.dir == "" {
		return
	}
	changes := diff.Packages
	if len(now.Wheels) > 0 { // they share one folder
		whole := PackageChange{Change: lockfile.Changed, old: release{path: "."}, now: release{path: "."}}
		if changes = []PackageChange{whole}; old.dir == "" {
			changes[0].Change = lockfile.Added
		}
	}
	found := make([][]PackageFile, len(changes))
	parallel.Each(changes, func(i int, c PackageChange) {
		if c.Change == lockfile.Removed {
			return
		}
		was, is := filesIn(old.dir, c.old.path), filesIn(now.dir, c.now.path)
		add := func(name string, change lockfile.Change) {
			f := PackageFile{path.Join(c.now.path, name), change, c.Name, was[name], is[name]}
			if c.Change == lockfile.Changed || f.forModel() || selectors.Path(f.Path) {
				found[i] = append(found[i], f)
			}
		}
		for name, real := range is {
			if was[name] == "" {
				add(name, lockfile.Added)
			} else if !sameFile(was[name], real) {
				add(name, lockfile.Changed)
			}
		}
		for name := range was {
			if is[name] == "" {
				add(name, lockfile.Removed)
			}
		}
	})
	diff.Files = slices.Concat(found...)
	ranks := make(map[string]int, len(diff.Files))
	for _, f := range diff.Files {
		ranks[f.Path] = f.Group()
	}
	slices.SortFunc(diff.Files, func(a, b PackageFile) int {
		return cmp.Or(ranks[a.Path]-ranks[b.Path], strings.Compare(a.Path, b.Path))
	})
}

// filesIn maps the name of each file and link of a package to its real path. The packages nested in it are their own.
func filesIn(dir, folder string) map[string]string {
	files, root := map[string]string{}, filepath.Join(dir, folder)
	if dir == "" || !filepath.IsLocal(folder) {
		return nil
	}
	// The folder was just hashed whole, so all of it can be read. One for another platform is not there.
	_ = filepath.WalkDir(root, func(real string, entry fs.DirEntry, err error) error {
		name, _ := tree.Relative(real, root)
		switch {
		case err != nil:
		case entry.IsDir() && name == "node_modules":
			return fs.SkipDir
		case !entry.IsDir():
			files[hash.Name(name)] = real
		}
		return nil
	})
	return files
}
