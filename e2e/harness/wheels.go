package harness

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// RequirePrograms skips the test under -short or without one of the programs; with CI=true the latter is a failure.
func RequirePrograms(t testing.TB, names ...string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short leaves out %s", names[0])
	}
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// Index is a Python package index on loopback.
type Index struct {
	*httptest.Server

	t      testing.TB
	mu     sync.Mutex
	files  map[string][]Object
	bodies map[string][]byte
}

// Wheel is a file of one release.
type Wheel struct {
	// Name is also that of its program, which calls main in the module of that name.
	Name, Version string
	// Tag is py3-none-any unless it is set.
	Tag      string
	Requires []string
	// Python is the release's Requires-Python.
	Python string
	// Fresh has it uploaded now, and not a month ago.
	Fresh bool
	Files Files
}

// NewIndex starts one, until the test ends.
func NewIndex(t testing.TB) *Index {
	x := &Index{t: t, files: map[string][]Object{}, bodies: map[string][]byte{}}
	x.Server = httptest.NewServer(http.HandlerFunc(x.serve))
	t.Cleanup(x.Close)
	return x
}

// Env has uv use this index, and the interpreters that the machine has.
func (x *Index) Env() map[string]string {
	return map[string]string{"UV_DEFAULT_INDEX": x.URL + "/simple", "UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": "0"}
}

// Publish adds a wheel.
func (x *Index) Publish(w Wheel) {
	name, body := x.pack(w)
	x.list(w, name, body)
}

// PublishSource adds a release that has no wheel.
func (x *Index) PublishSource(w Wheel) {
	x.list(w, w.Name+"-"+w.Version+".tar.gz", []byte("never built"))
}

// Swap changes the bytes of a published wheel, and leaves its hash in the listing.
func (x *Index) Swap(w Wheel) {
	name, body := x.pack(w)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.bodies["/files/"+name] = body
}

func (x *Index) list(w Wheel, name string, body []byte) {
	uploaded := time.Now()
	if !w.Fresh {
		uploaded = uploaded.AddDate(0, -1, 0)
	}
	file := Object{
		"filename": name, "url": x.URL + "/files/" + name, "hashes": Object{"sha256": fmt.Sprintf("%x", sha256.Sum256(body))},
		"upload-time": uploaded.UTC().Format(time.RFC3339),
	}
	if w.Python != "" {
		file["requires-python"] = w.Python
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.files[w.Name] = append(x.files[w.Name], file)
	x.bodies["/files/"+name] = body
	x.bodies["/simple/"+w.Name+"/"] = encode(x.t, Object{"meta": Object{"api-version": "1.1"}, "name": w.Name, "files": x.files[w.Name]})
}

func (x *Index) pack(w Wheel) (name string, body []byte) {
	module, tag := strings.ReplaceAll(w.Name, "-", "_"), cmp.Or(w.Tag, "py3-none-any")
	info := module + "-" + w.Version + ".dist-info/"
	metadata := "Metadata-Version: 2.1\nName: " + w.Name + "\nVersion: " + w.Version + "\n"
	for _, requirement := range w.Requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	if w.Python != "" {
		metadata += "Requires-Python: " + w.Python + "\n"
	}
	files := Files{
		info + "METADATA": metadata, info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n",
		info + "entry_points.txt": "[console_scripts]\n" + w.Name + " = " + module + ":main\n",
	}
	maps.Copy(files, w.Files)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	add := func(path string, data []byte) {
		file, err := archive.Create(path)
		check(x.t, err)
		_, err = file.Write(data)
		check(x.t, err)
	}
	record := info + "RECORD,,\n"
	for _, path := range slices.Sorted(maps.Keys(files)) {
		data := encode(x.t, files[path])
		sum := sha256.Sum256(data)
		record += fmt.Sprintf("%s,sha256=%s,%d\n", path, base64.RawURLEncoding.EncodeToString(sum[:]), len(data))
		add(path, data)
	}
	add(info+"RECORD", []byte(record))
	check(x.t, archive.Close())
	return module + "-" + w.Version + "-" + tag + ".whl", packed.Bytes()
}

func (x *Index) serve(w http.ResponseWriter, request *http.Request) {
	x.mu.Lock()
	body, found := x.bodies[request.URL.Path]
	x.mu.Unlock()
	if !found {
		http.NotFound(w, request)
		return
	}
	if strings.HasPrefix(request.URL.Path, "/simple/") {
		w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
	}
	w.Header().Set("Cache-Control", "no-store")
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(body))
}
