package tarball

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// errUnusual is for what npm may treat otherwise, or its versions differently.
var errUnusual = fmt.Errorf("only npm can unpack it: %w", errors.ErrUnsupported)

// Unpack writes the files of a release into dir, which holds no link.
func (c Cache) Unpack(r Release, dir string) error {
	data, err := c.read(r)
	if err != nil {
		return err
	}
	return unpack(data, dir)
}

func unpack(data []byte, dir string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	out := writer{dir: dir, folders: map[string]bool{}, buffer: make([]byte, 64<<10)}
	npmIgnores := map[string]bool{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && len(out.folders) > 0 {
			_, err = io.Copy(io.Discard, unzipped) // which checks gzip's own checksum, as npm does
			return err
		} else if err != nil {
			return err
		}
		// npm makes no link and no empty folder.
		if slices.Contains([]byte{tar.TypeDir, tar.TypeLink, tar.TypeSymlink}, header.Typeflag) && header.Size == 0 {
			continue
		}
		name, ok := plainFile(header)
		if !ok {
			return errUnusual
		}
		switch path.Base(name) {
		case ".npmignore":
			npmIgnores[header.Name] = true
		case ".gitignore": // npm renames it, unless an .npmignore beside it came first
			if npmIgnores[strings.TrimSuffix(header.Name, "gitignore")+"npmignore"] {
				continue
			}
			name = path.Join(path.Dir(name), ".npmignore")
		}
		if err := out.write(name, fs.FileMode(header.Mode&0o777|0o666), archive); err != nil {
			return err
		}
	}
}

// plainFile returns the path of an entry below the tarball's top folder, if it is an ordinary file of the package itself.
func plainFile(header *tar.Header) (name string, ok bool) {
	const specialBits = 0o7000
	top, name, _ := strings.Cut(header.Name, "/")
	if header.Typeflag != tar.TypeReg || header.Linkname != "" || header.Mode&specialBits != 0 || top == "" ||
		strings.ContainsAny(header.Name, "\\:\n") || strings.HasSuffix(name, "/") || slices.Contains(strings.Split(header.Name, "/"), "..") {
		return "", false
	}
	for key := range header.PAXRecords {
		if key == "mode" || key == "type" || strings.HasPrefix(key, "GNU.") { // only one of npm's reader and ours heeds them
			return "", false
		}
	}
	name = path.Clean(name)
	first, _, _ := strings.Cut(name, "/")
	return name, name != "." && fs.ValidPath(name) && !strings.EqualFold(first, "node_modules")
}

// writer creates the files of one package.
type writer struct {
	dir     string
	folders map[string]bool
	buffer  []byte
}

func (w writer) write(name string, mode fs.FileMode, content io.Reader) error {
	if folder := path.Dir(name); !w.folders[folder] {
		if err := os.MkdirAll(filepath.Join(w.dir, folder), 0o777); err != nil {
			return err
		}
		w.folders[folder] = true
	}
	// Of two entries for one path, npm too keeps the mode of the first and the content of the last.
	file, err := os.OpenFile(filepath.Join(w.dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	// The wrapper hides File.ReadFrom, which would allocate a buffer for each file.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, w.buffer)
	return cmp.Or(err, file.Close())
}
