package approval

import (
	"bytes"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"integrity/audit"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan/secret"
)

const (
	// maxTextSize is the largest file of which a copy is kept.
	maxTextSize = 1 << 20
	// A copy goes once no check has seen its text for textLifetime. Seeing it counts once a day.
	textLifetime, day = 180 * day, 24 * time.Hour
)

// Texts is a user's copies of approved files, by digest. A lock has only digests, and git has no
// history of the user's own assets, nor of a file that was locked and not committed.
type Texts struct{ folder string }

// TextsOf returns the copies of the user who has a tree open.
func TextsOf(t *tree.Tree) Texts { return Texts{stateFolder(t, "texts")} }

func textName(digest hash.Digest) string { return hex.EncodeToString(digest[:]) }

// Find returns the text that a lock records under a file's name and digest. A copy that was edited is not found.
func (s Texts) Find(name string, digest hash.Digest) ([]byte, bool) {
	if s.folder == "" {
		return nil, false
	}
	text, err := os.ReadFile(filepath.Join(s.folder, textName(digest)))
	if err != nil || hash.Content(name, text) != digest {
		return nil, false
	}
	return text, true
}

// Keep copies the files of a result that match its lock: a project's instruction files, and the texts in the user's own lock.
// Without a copy there is only less to show, so it reports no error.
func (s Texts) Keep(r *audit.Result) {
	added := false
	for _, each := range r.WithNested() {
		p := each.Project
		for _, a := range each.Assets {
			locked := p.Locked.Find(a.Key)
			if locked == nil || a.Item == nil || a.Kind != lockfile.Instruction && !p.Tree.Personal {
				continue
			}
			for _, file := range a.Content.Files {
				if digest, ok := locked.Files.Find(file.Name); ok && digest == file.Digest && mayCopy(a, file) && !s.refresh(digest) {
					added = s.add(p.Tree, a.Kind, file) || added
				}
			}
		}
	}
	if added {
		s.prune()
	}
}

// mayCopy leaves out packages, what git ignores, and what may hold secrets by its name or its use.
func mayCopy(a *snapshot.Asset, file tree.ContentFile) bool {
	base := path.Base(file.Name)
	secretName := strings.HasPrefix(base, ".") || strings.HasPrefix(base, "opencode.json") || strings.Contains(base, "credentials") ||
		slices.Contains([]string{".env", ".pem", ".key"}, path.Ext(base))
	return file.Package == "" && !a.IsInstalled(file.Name) && !slices.Contains(a.Item.Private, file.Name) &&
		(a.Kind == lockfile.Instruction || !secretName)
}

// refresh reports whether there is a copy, and marks it as in use.
func (s Texts) refresh(digest hash.Digest) bool {
	file := filepath.Join(s.folder, textName(digest))
	info, err := os.Stat(file)
	if err == nil && time.Since(info.ModTime()) > day {
		_ = os.Chtimes(file, time.Time{}, time.Now())
	}
	return err == nil
}

func (s Texts) add(t *tree.Tree, kind lockfile.Kind, file tree.ContentFile) bool {
	text, whole := t.Read(file.Place, maxTextSize)
	if !whole || bytes.IndexByte(text, 0) >= 0 || hash.Content(file.Name, text) != file.Digest {
		return false
	}
	// An instruction file's rules must stay in force, and it goes to the model whole in any case.
	if kind != lockfile.Instruction && secret.Mask(string(text)) != string(text) {
		return false
	}
	return writePrivate(s.folder, textName(file.Digest), text) == nil
}

func (s Texts) prune() {
	entries, _ := os.ReadDir(s.folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > textLifetime {
			_ = os.Remove(filepath.Join(s.folder, entry.Name()))
		}
	}
}
