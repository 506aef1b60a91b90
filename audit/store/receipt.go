package store

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/rogpeppe/go-internal/robustio"

	"integrity/lockfile"
)

// receipt is what an entry held when this machine made it. It stands in where a lock can hold no digest:
// for links to programs, for another platform's packages, for what a script built, and for a Python environment.
type receipt struct {
	Packages lockfile.Packages
	Bytes    int64
}

func (s Store) writeReceipt(dir, id string, found lockfile.Packages) error {
	made := receipt{Packages: found}
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				made.Bytes += info.Size()
			}
		}
		return err
	})
	return cmp.Or(err, s.writeSigned(filepath.Join(dir, receiptFile), id, made))
}

func (s Store) readReceipt(dir, id string) (made receipt, ok bool) {
	return made, s.readSigned(filepath.Join(dir, receiptFile), id, &made)
}

// Note keeps a value under a name, until it is forgotten or collected.
func (s Store) Note(name string, value any) error {
	dir, err := s.Make(notesDir)
	if err == nil {
		err = s.writeSigned(filepath.Join(dir, FileName(name)), name, value)
	}
	return plainly(err)
}

// Recall reads a note into value, and reports whether there is one.
func (s Store) Recall(name string, value any) bool {
	return s.Dir != "" && s.readSigned(filepath.Join(s.Dir, notesDir, FileName(name)), name, value)
}

// Forget removes a note, if there is one.
func (s Store) Forget(name string) {
	if s.Dir != "" {
		_ = os.Remove(filepath.Join(s.Dir, notesDir, FileName(name)))
	}
}

// writeSigned writes a line with the signature, then the value. The subject is signed too, so that files cannot change places.
func (s Store) writeSigned(path, subject string, value any) error {
	key, err := s.makeKey()
	if err != nil {
		return err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(path, fmt.Appendf(nil, "%s\n%s", signature(key, subject, text), text), 0o600)
}

// readSigned takes a file that is missing, cut short or another machine's alike: as not there.
func (s Store) readSigned(path, subject string, value any) bool {
	data, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	key, _ := os.ReadFile(s.KeyFile)
	signed, text, _ := bytes.Cut(data, []byte("\n"))
	return len(key) > 0 && hmac.Equal(signed, signature(key, subject, text)) && json.Unmarshal(text, value) == nil
}

func signature(key []byte, subject string, text []byte) []byte {
	mac := hmac.New(sha256.New, key)
	_, _ = fmt.Fprintf(mac, "%q%s", subject, text)
	return fmt.Appendf(nil, "%x", mac.Sum(nil))
}

func (s Store) makeKey() (key []byte, err error) {
	if err := os.MkdirAll(filepath.Dir(s.KeyFile), 0o700); err != nil {
		return nil, err
	}
	file, err := lockedfile.OpenFile(s.KeyFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if key, err = io.ReadAll(file); err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		_, err = file.Write(key)
	}
	return key, cmp.Or(err, file.Close())
}

// WriteFile makes a file hold data, in one step. It leaves one alone that does.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	if now, err := os.ReadFile(path); err == nil && bytes.Equal(now, data) {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".tmp-")
	if err != nil {
		return plainly(err)
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Chmod(mode), file.Close()); err == nil {
		err = robustio.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return plainly(err)
}
