package harness

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Registry is an npm registry on loopback.
type Registry struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	off      bool
	hits     []string
	bodies   map[string][]byte
	versions map[string]Object
	dates    map[string]Object
	today    time.Time
}

// NewRegistry starts one, for as long as the test runs.
func NewRegistry(t testing.TB) *Registry {
	r := &Registry{t: t, bodies: map[string][]byte{}, versions: map[string]Object{}, dates: map[string]Object{}}
	r.SetDate(time.Now().AddDate(-1, 0, 0))
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.URL = server.URL
	// V1 installs this into every config folder before it loads a plugin.
	r.Publish(Object{"name": "@opencode-ai/plugin", "version": V1Release}, nil)
	return r
}

// Publish adds a version, which becomes "latest", and returns its tarball's URL.
func (r *Registry) Publish(manifest Object, files Files) string {
	r.t.Helper()
	all := Files{"package.json": manifest}
	maps.Copy(all, files)
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		data := encode(r.t, all[name])
		check(r.t, archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(data))}))
		_, err := archive.Write(data)
		check(r.t, err)
	}
	check(r.t, archive.Close())
	check(r.t, zipper.Close())
	return r.PublishTarball(manifest, packed.Bytes())
}

// PublishTarball is Publish for a tarball that is already packed.
func (r *Registry) PublishTarball(manifest Object, tarball []byte) string {
	r.t.Helper()
	name, version := fmt.Sprint(manifest["name"]), fmt.Sprint(manifest["version"])
	path := "/" + name + "/-/" + version + ".tgz"
	sum := sha512.Sum512(tarball)
	entry := maps.Clone(manifest)
	entry["dist"] = Object{"tarball": r.URL + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.versions[name] == nil {
		r.versions[name], r.dates[name] = Object{}, Object{}
	}
	r.versions[name][version], r.dates[name][version] = entry, r.today.UTC().Format(time.RFC3339)
	r.bodies[path] = tarball
	r.bodies["/"+name] = encode(r.t, Object{
		"name": name, "versions": r.versions[name], "time": r.dates[name], "dist-tags": Object{"latest": version},
	})
	return r.URL + path
}

// SetDate says when the versions that follow were published. At first that is a year ago.
func (r *Registry) SetDate(date time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.today = date
}

// Host serves a body at a path such as "/skills/index.json", and returns its URL.
func (r *Registry) Host(path string, content any) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bodies[path] = encode(r.t, content)
	return r.URL + path
}

// SetOff makes the registry drop every connection, or answer again.
func (r *Registry) SetOff(off bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.off = off
}

// Hits returns the path of every request so far, dropped ones included.
func (r *Registry) Hits() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.hits)
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.hits = append(r.hits, request.URL.Path)
	body, found := r.bodies[request.URL.Path]
	off := r.off
	r.mu.Unlock()
	switch {
	case off:
		panic(http.ErrAbortHandler)
	case !found:
		http.NotFound(w, request)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(body)
	}
}
