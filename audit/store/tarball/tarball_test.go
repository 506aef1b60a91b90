package tarball

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func archiveOf(t testing.TB, headers ...tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		must(t, archive.WriteHeader(&header))
	}
	must(t, archive.Close())
	return out.Bytes()
}

func zipped(t testing.TB, data []byte) []byte {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, err := zipper.Write(data)
	must(t, err, zipper.Close())
	return out.Bytes()
}

func TestUnusualTarballsAreLeftToNpm(t *testing.T) {
	for _, header := range []tar.Header{
		{Name: "package/../out"}, {Name: "../package/a"}, {Name: "/package/a"}, {Name: "package//a"}, {Name: "top-level"},
		{Name: `package/a\b`}, {Name: "package/c:a"}, {Name: "package/node_modules/a/index.js"}, {Name: "package/./Node_Modules/a"},
		{Name: "package/a", Mode: 0o4755}, {Name: "package/a", Typeflag: tar.TypeFifo}, {Name: "package/a", Linkname: "b"},
		{Name: "package/a", PAXRecords: map[string]string{"mode": "511"}},
		{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "a"}},
	} {
		if err := unpack(zipped(t, archiveOf(t, header)), t.TempDir()); !errors.Is(err, errUnusual) {
			t.Errorf("%+v: %v", header, err)
		}
	}
	if unpack(zipped(t, archiveOf(t)), t.TempDir()) == nil {
		t.Error("an empty tarball was taken for a package")
	}
}

func TestUnusualProgramsAreLeftToNpm(t *testing.T) {
	for _, bin := range []string{`"a.js"`, `{"../out": "a.js"}`, `{"..": "a.js"}`, `{"b": 1}`, `{"b": "c\\a.js"}`, `{"Taken": "a.js"}`} {
		bins := map[string]gjson.Result{"node_modules/a": gjson.Parse(bin), "node_modules/@b/b": gjson.Parse(`{"taken": "b.js"}`)}
		if err := LinkPrograms(t.TempDir(), bins); !errors.Is(err, errUnusual) {
			t.Errorf("%s: %v", bin, err)
		}
	}
}

func TestACachedTarballCountsOnlyUnderItsOwnNameAndChecksum(t *testing.T) {
	cache, data := Cache(t.TempDir()), zipped(t, archiveOf(t, tar.Header{Name: "package/a"}))
	write := func(file, text string) {
		must(t, os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666))
	}
	cached, other := Release{"a", "1.0.0", sha512.Sum512(data)}, Release{"trusted", "1.0.0", sha512.Sum512(nil)}
	for _, r := range []Release{cached, other} {
		key := sha256.Sum256([]byte("pacote:tarball:" + r.Name + "@1.0.0"))
		write(cache.file("index-v5", key[:]), "\nsum\t{\"integrity\":null}\nsum\t{\"integrity\":\""+r.Integrity()+"\"}")
	}
	write(cache.content(cached), string(data))
	if !cache.Has(cached) || cache.Has(other) || cache.Has(Release{"trusted", "1.0.0", cached.Sum}) ||
		cache.Has(Release{"a", "2.0.0", cached.Sum}) {
		t.Error("only one release is in the cache")
	}
	must(t, cache.Unpack(cached, t.TempDir()))
	write(cache.content(cached), string(zipped(t, archiveOf(t, tar.Header{Name: "package/b"}))))
	if cache.Unpack(cached, t.TempDir()) == nil {
		t.Error("other bytes were unpacked")
	}
	for _, integrity := range []string{"", "sha1-AAAA", "sha512-AAAA", cached.Integrity() + " sha1-AAAA"} {
		if _, ok := NewRelease("a", "1.0.0", integrity); ok {
			t.Errorf("%q is not one SHA-512", integrity)
		}
	}
}

func FuzzUnpackWritesOnlyPlainFilesIntoItsFolder(f *testing.F) {
	f.Add(archiveOf(f, tar.Header{Name: "package/a/.gitignore"}, tar.Header{Name: "package/b", Typeflag: tar.TypeSymlink, Linkname: ".."}),
		"p/b/c")
	f.Add([]byte{}, "p/../../out")
	f.Fuzz(func(t *testing.T, archive []byte, name string) {
		var first bytes.Buffer
		_ = tar.NewWriter(&first).WriteHeader(&tar.Header{Name: name}) // a header of its own gets past the checksum
		around := t.TempDir()
		dir := filepath.Join(around, "a", "b")
		_ = unpack(zipped(t, append(first.Bytes(), archive...)), dir)
		_ = filepath.WalkDir(around, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (!entry.Type().IsRegular() || !strings.HasPrefix(path, dir+string(filepath.Separator))) {
				t.Errorf("it made %s", path)
			}
			return nil
		})
	})
}
