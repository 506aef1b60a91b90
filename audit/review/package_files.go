package review

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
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
	"integrity/scan"
	"integrity/scan/capability"
	"integrity/scan/secret"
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

// readRegular reads a file up to a limit, and says whether that is all of it. For a link it gives the target, and follows none.
func readRegular(real string, limit int64) (data []byte, whole bool) {
	info, err := os.Lstat(real)
	switch {
	case err != nil:
		return nil, real == ""
	case !info.Mode().IsRegular():
		target, _ := os.Readlink(real)
		return []byte(linkText(cmp.Or(target, tree.SpecialTarget))), true
	case info.Size() > limit:
		return nil, false
	}
	data, err = os.ReadFile(real)
	return data, err == nil
}

func sameFile(a, b string) bool {
	x, errX := os.Lstat(a)
	y, errY := os.Lstat(b)
	if errX != nil || errY != nil || x.Size() != y.Size() {
		return false
	}
	was, whole := readRegular(a, largestRead)
	is, _ := readRegular(b, largestRead)
	return whole && bytes.Equal(was, is)
}

// largestRead is the largest file of a package that is searched for what it gained.
const largestRead = 256 << 20

// Texts returns both sides of the file. Where lines would say nothing to a person, Withheld says what the file gained instead.
// picked says that the user asked for this very file, and so wants its lines even if they are many.
func (f PackageFile) Texts(picked bool) Texts {
	if secret.File(f.Path) {
		return Texts{Withheld: "not shown, as it may hold secrets"}
	}
	old, oldWhole := readRegular(f.old, largestRead)
	now, nowWhole := readRegular(f.now, largestRead)
	var kind string
	switch size := max(len(old), len(now)); {
	case !oldWhole || !nowWhole:
		return Texts{Withheld: "too large to read"}
	case bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(now, 0) >= 0:
		kind = "binary"
	case !f.forModel() && (isMinified(old) || isMinified(now)):
		kind = "minified"
	case size > scan.MaxSize || size > maxShownSize && !picked:
		kind = "large"
	default:
		return Texts{Old: asHashed(old), New: asHashed(now)}
	}
	kind += fmt.Sprintf(", %d → %d bytes", len(old), len(now))
	if gained := gains(f.Path, old, now); len(gained) > 0 {
		kind += "; gained " + strings.Join(gained, ", ")
	}
	return Texts{Withheld: kind}
}

func isMinified(text []byte) bool {
	const longestAverageLine = 500
	return len(text) > 2*longestAverageLine && len(text)/(1+bytes.Count(text, []byte("\n"))) > longestAverageLine
}

// gains names the capabilities and the hosts that the new side of a file has and the old one lacks.
func gains(name string, old, now []byte) (gained []string) {
	const mostNamed = 12
	had := traits(name, old)
	for _, trait := range traits(name, now) {
		if _, found := slices.BinarySearch(had, trait); !found {
			gained = append(gained, trait)
		}
	}
	// Capabilities have no dot, and come first.
	slices.SortStableFunc(gained, func(a, b string) int { return min(1, strings.Count(a, ".")) - min(1, strings.Count(b, ".")) })
	if more := len(gained) - mostNamed; more > 0 {
		return append(gained[:mostNamed], fmt.Sprintf("and %d more hosts", more))
	}
	return gained
}

func traits(name string, data []byte) (list []string) {
	if imports.IsCode(name) && len(data) <= scan.MaxSize {
		for _, use := range capability.Of(name, data).Uses {
			list = append(list, use.Capability)
		}
	}
	const longestHost = 253
	for rest, found := data, true; found; {
		_, rest, found = bytes.Cut(rest, []byte("://"))
		head := rest[:min(len(rest), longestHost)]
		after := bytes.TrimLeft(head, "abcdefghijklmnopqrstuvwxyz0123456789.-")
		// What stands before an @ is a user and a password.
		if host := head[:len(head)-len(after)]; bytes.Count(host, []byte(".")) > 0 && !bytes.HasPrefix(after, []byte("@")) {
			list = append(list, secret.Mask(string(host)))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}
