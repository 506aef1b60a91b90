package review

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/agent/other"
	"integrity/audit/approval"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan/secret"
)

// maxShownSize is the largest file whose lines a diff shows.
const maxShownSize = 1 << 20

// index is git's name for the staged version of a file.
const index = ":0"

// Texts is both sides of a changed file or field.
type Texts struct {
	Old, New string
	// Withheld says why the texts are missing, or a field's old one.
	Withheld string
}

// History finds, in git or among the user's own copies, the text that the lock has only a digest of.
type History struct {
	project *project.Project
	compare.Comparison
	// Selectors, if there are any, pick what a report shows.
	Selectors settings.Selectors
	// revisions are the places to look first: the index, HEAD, and the commit that last changed the lock.
	revisions func() []string
	// searches is how many more files may have their own history searched, at a git process each.
	searches int
	ahead    *readAhead
	shown    map[string]map[hash.Digest]string
	nested   map[string]*History
	packages map[lockfile.Key][]PackageDiff
	// BothLocked says that the assets are those of a lock too, as in a review.
	BothLocked bool
	step       func(what string)
}

// HistoryOf returns the source of texts for a result's drift.
func HistoryOf(r *audit.Result) *History {
	h := newHistory(r.Project, r.Comparison, index)
	for _, nested := range r.Nested {
		h.nested[r.Project.FolderOf(nested.Project)] = HistoryOf(nested)
	}
	return h
}

// HistoryOfApproval returns the source of texts for the step from the lock that a user last approved.
func HistoryOfApproval(a *approval.Approval) *History {
	return newHistory(a.Project, a.Comparison, "HEAD@{1}", "ORIG_HEAD") // before the last checkout, or the last pull
}

// newHistory takes the revisions that are likeliest to have the baseline's texts.
func newHistory(p *project.Project, comparison compare.Comparison, likeliest ...string) *History {
	h := &History{project: p, Comparison: comparison, searches: 50, shown: map[string]map[hash.Digest]string{}, nested: map[string]*History{}}
	h.packages = map[lockfile.Key][]PackageDiff{}
	h.revisions = sync.OnceValue(func() []string {
		lock, _ := p.Tree.GitPath(p.LockPlace)
		return slices.Concat(likeliest, []string{"HEAD"}, h.commitsOf(lock, "1"))
	})
	return h
}

func (h *History) commitsOf(gitPath, count string) []string {
	// A repository with no commit has no history, which is no error.
	commits, _ := h.project.Tree.Repo.Output("--literal-pathspecs", "rev-list", "--max-count="+count, "HEAD", "--", gitPath)
	return strings.Fields(commits)
}

// search offers the versions that git has of a file, likeliest first, until found accepts one. It returns that revision, or "".
func (h *History) search(name string, found func(text []byte) bool) (revision string) {
	t := h.project.Tree
	gitPath, ok := t.GitPath(t.Named(name))
	first := func(revisions []string) string {
		for _, revision := range revisions {
			// Without the text, the diff names the file.
			if text, there, _ := t.Repo.Blob(h.ahead.object(revision, gitPath), maxShownSize); there && found(text) {
				return revision
			}
		}
		return ""
	}
	if !ok {
		return ""
	}
	if revision = first(h.revisions()); revision == "" && h.searches > 0 {
		h.searches--
		revision = first(h.commitsOf(gitPath, "50"))
	}
	return revision
}

// within hands drift of a nested project to that project's own history, with the name as it knows it.
func (h *History) within(d compare.Drift, name string) (*History, compare.Drift, string) {
	for folder, nested := range h.nested {
		if d.Project != "" && lockfile.Within(d.Project, folder) {
			d.Project = strings.TrimPrefix(d.Project[len(folder):], "/")
			return nested.within(d, strings.TrimPrefix(name, folder+"/"))
		}
	}
	return h, d, name
}

// File returns both sides of one of a drift's Paths. Secrets in them are not masked yet.
func (h *History) File(d compare.Drift, change lockfile.PathChange) Texts {
	h, d, name := h.within(d, change.Path)
	old, now, private := &lockfile.Asset{}, &lockfile.Asset{}, secret.File(name)
	if locked := h.Baseline.Find(d.Key()); locked != nil {
		old = locked
	}
	if a := h.Assets.Find(d.Key()); a != nil {
		now, private = a.Asset, private || a.Item == nil || slices.Contains(a.Item.Private, name)
	}
	was, wasFile := old.Files.Find(name)
	is, isFile := now.Files.Find(name)
	// A file that a config no longer names may have been a value of its environment.
	private = private || !isFile && (d.Kind == lockfile.MCP || d.Kind == lockfile.Config ||
		d.Kind == lockfile.Other && secret.FormatOf(name) == secret.Settings)
	switch {
	case old.Links[name] != now.Links[name]:
		return Texts{Old: linkText(old.Links[name]), New: linkText(now.Links[name])}
	case d.Cached || !wasFile && !isFile:
		return versions(old, now, name)
	case private:
		return Texts{Withheld: "not shown, as it may hold secrets"}
	case now.IsInstalled(name): // which the files say, where the lock's word for it could hide a change
		return Texts{Withheld: "git does not track it"}
	}
	var oldText []byte
	found := true
	if wasFile {
		oldText, found = h.lockedText(lockedFile{name, was})
	}
	if !found {
		if old.IsInstalled(name) {
			return Texts{Withheld: "git does not track it"}
		}
		if h.project.Tree.Personal {
			return Texts{Withheld: "no copy of the locked text was kept"}
		}
		return Texts{Withheld: "git does not have the locked text"}
	}
	if !isFile {
		return textsOf(oldText, nil)
	}
	texts := Texts{Withheld: "the file has changed again"}
	whole := h.project.Tree.View(h.project.Tree.Named(name), maxShownSize, func(newText []byte) {
		if hash.Content(name, newText) == is || h.Assets.Find(d.Key()).WasRead(name, newText) {
			texts = textsOf(oldText, newText)
		}
	})
	if !whole {
		return Texts{Withheld: "too large to show"}
	}
	return texts
}

func textsOf(old, now []byte) Texts {
	if bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(now, 0) >= 0 {
		return Texts{Withheld: "binary"}
	}
	return Texts{Old: asHashed(old), New: asHashed(now)}
}

// lockedFile is a file as the baseline has it.
type lockedFile struct {
	name   string
	digest hash.Digest
}

func (f lockedFile) is(text []byte) bool { return hash.Content(f.name, text) == f.digest }

func (h *History) lockedText(f lockedFile) (text []byte, found bool) {
	if text, found = h.ahead.take(f); found {
		return text, true
	}
	if h.search(f.name, func(version []byte) bool { text = version; return f.is(version) }) != "" {
		return text, true
	}
	return approval.TextsOf(h.project.Tree).Find(f.name, f.digest)
}

// asHashed drops the CRs that are not drift, so that a checkout's line ends do not fill the diff.
func asHashed(text []byte) string {
	if !bytes.Contains(text, []byte("\r\n")) {
		return string(text)
	}
	if plain := strings.ReplaceAll(string(text), "\r\n", "\n"); hash.Bytes([]byte(plain)) == hash.Content("", text) {
		return plain
	}
	return string(text)
}

func linkText(target string) string {
	if target == "" || target == tree.SpecialTarget {
		return target
	}
	return "a link to " + target + "\n"
}

func versions(old, now *lockfile.Asset, name string) Texts {
	was, is := old.Packages[name].Version()+old.Tree[name].Version(), now.Packages[name].Version()+now.Tree[name].Version()
	if was == "" || is == "" || was == is {
		return Texts{Withheld: strings.TrimSpace("a package " + max(was, is))}
	}
	return Texts{Withheld: was + " → " + is}
}

// Field returns both values of a drift's Field, where a report may show them.
func (h *History) Field(d compare.Drift) Texts {
	h, d, source := h.within(d, d.Path)
	a := cmp.Or(h.Assets.Find(d.Key()), &snapshot.Asset{Asset: &lockfile.Asset{}})
	old, item := cmp.Or(h.Baseline.Find(d.Key()), &lockfile.Asset{}), cmp.Or(a.Item, &asset.Item{})
	if d.Key() == settings.Key {
		return Texts{Old: old.SettingValues()[d.Field], New: a.SettingValues()[d.Field]}
	}
	if old.Commit != a.Commit {
		return Texts{Old: old.Commit, New: a.Commit}
	}
	var texts Texts
	if i := slices.IndexFunc(item.Fields, func(f asset.Field) bool { return f.Source == source && f.Name == d.Field }); i >= 0 {
		if texts.New = item.Fields[i].Shown; texts.New == "" || item.Fields[i].Digest != a.Fields[source][d.Field] {
			return Texts{}
		}
	}
	if was, ok := old.Fields[source][d.Field]; ok {
		if _, known := h.shown[source][was]; !known {
			h.search(source, func(text []byte) bool {
				if d.Kind == lockfile.Other {
					h.shown[source] = other.ShownValues(source, text)
				} else {
					h.shown[source] = opencode.ShownValues(text)
				}
				return h.shown[source][was] != ""
			})
		}
		if texts.Old = h.shown[source][was]; texts.Old == "" {
			texts.Withheld = "the locked value is not known"
		}
	}
	return texts
}

// FieldTexts is one field of an asset that was added or removed whole.
type FieldTexts struct {
	Name string
	Texts
	// isDocument says that it stands for all of a document's frontmatter.
	isDocument bool
}

// Fields returns the fields of an asset that was added or removed.
func (h *History) Fields(d compare.Drift) (fields []FieldTexts) {
	h, d, _ = h.within(d, "")
	var now *lockfile.Asset
	if a := h.Assets.Find(d.Key()); a != nil {
		now = a.Asset
	}
	for _, field := range lockfile.Diff(h.Baseline.Find(d.Key()), now).Fields {
		d.Path, d.Field = field.Source, field.Name
		fields = append(fields, FieldTexts{Name: field.Name, Texts: h.Field(d)})
	}
	return fields
}
