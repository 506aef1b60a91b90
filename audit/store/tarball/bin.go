package tarball

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// LinkPrograms links the programs of unpacked packages into the .bin beside each, and makes them executable.
// bins holds the member `bin` of each package's entry in an npm lock, by its install path below dir.
func LinkPrograms(dir string, bins map[string]gjson.Result) error {
	taken := map[string]bool{}
	for pkg, bin := range bins {
		if bin.Exists() && !bin.IsObject() {
			return errUnusual
		}
		const modules = "node_modules/"
		cut := strings.LastIndex("/"+pkg, "/"+modules) + len(modules)
		for name, file := range bin.Map() {
			link, inPackage := path.Join(pkg[:cut], ".bin", name), path.Join("/", file.Str)
			// Which of two packages gets a name depends on the order of Node's locale.
			if taken[strings.ToLower(link)] || name == "." || !fs.ValidPath(name) || strings.ContainsAny(name, `/\:`) ||
				inPackage == "/" || strings.Contains(inPackage, `\`) {
				return errUnusual
			}
			taken[strings.ToLower(link)] = true
			if err := linkProgram(filepath.Join(dir, link), "../"+pkg[cut:]+inPackage); err != nil {
				return err
			}
		}
	}
	return nil
}

func linkProgram(link, target string) error {
	folder, file := filepath.Dir(link), filepath.Join(filepath.Dir(link), target)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err = cmp.Or(err, os.MkdirAll(folder, 0o777), os.Symlink(target, link)); err != nil {
		return err
	}
	// npm takes the CR out of a #! line.
	const longestLine = 2048
	if end := bytes.IndexByte(text, '\n'); bytes.HasPrefix(text, []byte("#!")) && end > 3 && end < longestLine && text[end-1] == '\r' {
		if !utf8.Valid(text) {
			return errUnusual
		} else if err := os.WriteFile(file, slices.Delete(text, end-1, end), 0); err != nil {
			return err
		}
	}
	// A new folder has the mode that npm gives a program: all that the umask allows.
	info, err := os.Stat(folder)
	if err != nil {
		return err
	}
	return os.Chmod(file, info.Mode().Perm())
}
