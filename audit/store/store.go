// Package store keeps fetched packages in the user's cache, by content, and holds every byte of them to the lock.
// It also reads what npm records of an installed tree, and has npm install that tree again.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// The folders of a store. Each entry of entriesDir holds a filesDir and a receiptFile, and comes and goes by one rename.
const (
	entriesDir = "entries"
	stagingDir = "staging"
	notesDir   = "notes"
	// PlansDir holds what `integrity run` is told by those who start it.
	PlansDir = "plans"

	filesDir    = "files"
	receiptFile = "receipt"
)

// Store is one user's store. The zero value holds nothing.
type Store struct {
	Dir string
	// KeyFile is outside the cache, so that a cache which came from elsewhere cannot vouch for itself.
	KeyFile string
}

// Of finds the store of a machine, by the XDG convention on every system.
func Of(machine tree.Layout) Store {
	if machine.Home == "" {
		return Store{}
	}
	xdg := func(name, fallback string) string {
		if dir := machine.Env("XDG_" + name + "_HOME"); filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(machine.Home, fallback)
	}
	return Store{
		Dir:     filepath.Join(xdg("CACHE", ".cache"), "integrity", "store"),
		KeyFile: filepath.Join(xdg("STATE", ".local/state"), "opencode", "integrity", "store.key"),
	}
}

// Want names an entry, and says what it must hold.
type Want struct {
	Pin lockfile.Pin
	// Built asks for the tree after its allowed install scripts have run. Only this machine's receipt can vouch for that.
	Built bool
}

func (w Want) id() string {
	sum := w.Pin.Checksum()
	if w.Built {
		sum = w.Pin.Digest()
	}
	return FileName(fmt.Sprint(sum, w.Built))
}

// FileName is a name that stands for a text. It is short enough to leave room in a Windows path.
func FileName(text string) string {
	sum := hash.Bytes([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}

// Entry is what the store holds for a Want.
type Entry struct {
	// Dir holds the files.
	Dir string
	// Differing are the packages that are not as they should be. If there are any, nothing in Dir may run.
	Differing []lockfile.PathChange
}

// Intact reports whether there is an entry, and all of it is as it should be.
func (e *Entry) Intact() bool { return e != nil && len(e.Differing) == 0 }

// Has reports whether there is an entry for a tree, intact or not.
func (s Store) Has(locked lockfile.Packages) bool {
	return tree.Exists(s.Dir, entriesDir, Want{Pin: lockfile.Pin{Tree: locked}}.id())
}

// Read hashes every byte of an entry. It returns nil if there is none that this machine has made. It writes nothing.
func (s Store) Read(want Want, remember Remember) (*Entry, error) {
	if s.Dir == "" {
		return nil, nil
	}
	id := want.id()
	dir := filepath.Join(s.Dir, entriesDir, id)
	made, ok := s.readReceipt(dir, id)
	if !ok {
		return nil, nil
	}
	entry := &Entry{Dir: filepath.Join(dir, filesDir)}
	found, err := digestFolder(entry.Dir, remember)
	if errors.Is(err, fs.ErrNotExist) { // it is being replaced or collected
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the store: %w", err)
	}
	if entry.Differing = lockfile.DiffPackages(made.Packages, found); len(entry.Differing) == 0 {
		entry.Differing = want.differences(found)
	}
	return entry, nil
}

// differences holds files to the lock's own digests, where it has any.
func (w Want) differences(found lockfile.Packages) []lockfile.PathChange {
	if w.Built || len(w.Pin.Tree) == 0 {
		return nil
	}
	found, locked := maps.Clone(found), maps.Clone(w.Pin.Tree)
	delete(found, otherFiles)
	delete(locked, RootKey)
	return locked.Against(found)
}

// Ensure returns the folder of an intact entry. If there is none, fill is given an empty folder to make one in.
// Of several processes that want the same entry, one fills it and the others wait.
func (s Store) Ensure(ctx context.Context, want Want, fill func(dir string, edited bool) error) (string, error) {
	if entry, _ := s.Read(want, nil); entry.Intact() { // what cannot be read is replaced
		Touch(filepath.Dir(entry.Dir))
		return entry.Dir, nil
	}
	return s.put(ctx, want, func(staged string, edited bool) (lockfile.Packages, error) {
		files := filepath.Join(staged, filesDir)
		if err := fill(files, edited); err != nil {
			return nil, err
		}
		found, err := digestFolder(files, nil)
		if err == nil {
			err = Mismatch(want.differences(found))
		}
		return found, err
	}, "")
}

// Add makes an entry of what resolve fetches into an empty folder. It returns the pin with the digest of each npm package.
func (s Store) Add(ctx context.Context, resolve func(dir string) (lockfile.Pin, error)) (lockfile.Pin, string, error) {
	defer s.tidy()
	staged, err := s.stage()
	if err != nil {
		return lockfile.Pin{}, "", plainly(err)
	}
	defer discard(staged)
	files := filepath.Join(staged, filesDir)
	pin, err := resolve(files)
	if err != nil || pin.Image != "" {
		return pin, "", plainly(err)
	}
	found, err := digestFolder(files, nil)
	if err == nil && len(pin.Tree) > 0 {
		err = completeTree(pin.Tree, found, files)
	}
	if err != nil {
		return pin, "", plainly(err)
	}
	dir, err := s.put(ctx, Want{Pin: pin}, func(string, bool) (lockfile.Packages, error) { return found, nil }, staged)
	return pin, dir, err
}

// completeTree gives npm's entries the digests of what it unpacked.
func completeTree(entries, found lockfile.Packages, dir string) error {
	t, wrapper := diskAt(dir)
	for path, pkg := range found {
		if pkg.Entry = entries[path].Entry; pkg.Entry == nil {
			pkg.Entry = FromManifest(t, t.Join(wrapper, path))
		}
		if path != otherFiles {
			entries[path] = pkg
		}
	}
	for path, pkg := range entries {
		if pkg.Digest.IsZero() && !pkg.Optional() {
			return fmt.Errorf("npm left out %s; run the command again", path)
		}
	}
	return t.Err()
}

// put has prepare fill a staging folder, which is a new one unless staged is given, and makes an entry of that.
func (s Store) put(
	ctx context.Context, want Want, prepare func(staged string, edited bool) (lockfile.Packages, error), staged string,
) (_ string, err error) {
	defer func() { err = plainly(err) }()
	defer s.tidy()
	id := want.id()
	release, err := s.exclude(ctx, id)
	if err != nil {
		return "", err
	}
	defer release()
	dir := filepath.Join(s.Dir, entriesDir, id)
	entry, _ := s.Read(want, nil)
	if entry.Intact() {
		Touch(dir)
		return entry.Dir, nil
	}
	if staged == "" {
		if staged, err = s.stage(); err != nil {
			return "", err
		}
		defer discard(staged)
	}
	found, err := prepare(staged, entry != nil)
	if err = cmp.Or(ctx.Err(), err); err == nil {
		err = s.writeReceipt(staged, id, found)
	}
	if err == nil {
		_, err = s.Make(entriesDir)
	}
	if err == nil {
		err = s.remove(dir)
	}
	if err == nil {
		err = robustio.Rename(staged, dir)
	}
	if err != nil {
		return "", err
	}
	s.collect()
	return filepath.Join(dir, filesDir), nil
}

// plainly words an error of the disk.
func plainly(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return ErrDiskFull
	}
	return err
}

// Mismatch is the error for fetched packages that differ from the lock, or nil if none does.
func Mismatch(differing []lockfile.PathChange) error {
	if len(differing) == 0 {
		return nil
	}
	words := []string{differing[0].Path + " " + string(differing[0].Change)}
	if more := len(differing) - 1; more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w: %s; find out why before you lock it again", ErrDiffers, strings.Join(words, ", "))
}

// DropEdited removes an entry that is not intact.
func (s Store) DropEdited(want Want) error {
	if entry, err := s.Read(want, nil); err != nil || entry != nil && !entry.Intact() {
		return s.Drop(want)
	}
	return nil
}

// Drop removes an entry.
func (s Store) Drop(want Want) error { return s.remove(filepath.Join(s.Dir, entriesDir, want.id())) }
