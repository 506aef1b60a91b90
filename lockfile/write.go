package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/robustio"
)

// Marshal returns the lock's text: sorted, indented, and the same for the same content.
func (l *Lock) Marshal() ([]byte, error) {
	text, err := MarshalJSON(struct {
		Assets        map[string]map[string]*Asset `json:"assets"`
		IncludeGlobal bool                         `json:"includeGlobal,omitempty"`
		SchemaVersion int                          `json:"schemaVersion"`
	}{ByClass(l.Assets, func(a *Asset) Key { return a.Key }), l.IncludeGlobal, SchemaVersion})
	if len(text) > MaxSize {
		return nil, fmt.Errorf("the lock would pass the limit of %d MiB", MaxSize>>20)
	}
	return text, err
}

// MarshalJSON indents a value as the lock is indented, and escapes
// each character that a reviewer could not see.
func MarshalJSON(value any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	text := buf.Bytes()
	var out []byte
	copied := 0
	for i := 0; i < len(text); i++ {
		if text[i] < 0x7f { // the encoder has escaped the control characters below that
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if NeedsEscape(r) {
			out, copied = append(out, text[copied:i]...), i+size
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		i += size - 1
	}
	if out == nil {
		return text, nil
	}
	return append(out, text[copied:]...), nil
}

// MarshalJSON writes the files as an object, in their order.
func (f Files) MarshalJSON() ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	buf.WriteByte('{')
	for i, file := range f {
		if i > 0 {
			buf.WriteByte(',')
		}
		if err := encoder.Encode(file.Path); err != nil {
			return nil, err
		}
		buf.Write(append(file.Digest.Append(append(buf.AvailableBuffer(), `:"`...)), '"'))
	}
	buf.WriteByte('}')
	return buf.Bytes(), nil
}

// ErrChanged is returned by Replace when someone else wrote the file first.
var ErrChanged = errors.New("it changed after it was read; run the command again")

// Temporary is where Replace prepares the file at path. It is one fixed name,
// used under the folder's lock, so that a killed run's leftover goes with the next run.
func Temporary(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
}

// Replace puts text at path in one step, provided that the file still holds `was` ("" for no file).
// It reports whether it wrote: a file that differs only by its line ends is left alone.
func Replace(path, was string, text []byte) (bool, error) {
	if strings.ReplaceAll(was, "\r\n", "\n") == string(text) {
		removeLeftover(path)
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return false, err
	}
	release, err := exclude(filepath.Dir(path))
	if err != nil {
		return false, err
	}
	defer release()
	now, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if string(now) != was {
		return false, ErrChanged
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temporary := Temporary(path)
	_ = os.Remove(temporary)
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return false, err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = robustio.Rename(temporary, path) // Windows refuses while a check or a virus scanner has the file open
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err == nil, err
}

// removeLeftover is for a run that has nothing to write, and so must not fail in a folder that it cannot write to.
func removeLeftover(path string) {
	if _, err := os.Lstat(Temporary(path)); err != nil {
		return
	}
	if release, err := exclude(filepath.Dir(path)); err == nil {
		_ = os.Remove(Temporary(path))
		release()
	}
}
