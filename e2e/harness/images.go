package harness

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// ImageRegistry is a container registry on loopback, with manifests and no layers. Like the public ones, it asks everyone for a token.
type ImageRegistry struct {
	*httptest.Server
	// Host is the first part of its images' names.
	Host string

	t         testing.TB
	manifests sync.Map
}

// The repositories under private/ are given only to this login.
const (
	ImageUser     = "someone"
	ImagePassword = "made-up-password"
)

const imageIndexType = "application/vnd.oci.image.index.v1+json"

// NewImageRegistry starts one, until the test ends.
func NewImageRegistry(t testing.TB) *ImageRegistry {
	r := &ImageRegistry{t: t}
	r.Server = httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.Close)
	r.Host = strings.TrimPrefix(r.URL, "http://")
	return r
}

// Push points a tag at an index of two platforms, which differs for each build, and returns its digest.
func (r *ImageRegistry) Push(repository, tag, build string) string {
	digest := func(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
	var platforms []Object
	for _, architecture := range []string{"amd64", "arm64"} {
		platforms = append(platforms, Object{
			"mediaType": "application/vnd.oci.image.manifest.v1+json", "digest": digest([]byte(build + architecture)), "size": 1,
			"platform": Object{"os": "linux", "architecture": architecture},
		})
	}
	index := encode(r.t, Object{"schemaVersion": 2, "mediaType": imageIndexType, "manifests": platforms})
	r.manifests.Store("/v2/"+repository+"/manifests/"+tag, index)
	return digest(index)
}

func (r *ImageRegistry) serve(w http.ResponseWriter, request *http.Request) {
	token := request.Header.Get("Authorization")
	index, found := r.manifests.Load(request.URL.Path)
	switch user, password, _ := request.BasicAuth(); {
	case request.URL.Path == "/token" && user == ImageUser && password == ImagePassword:
		_, _ = w.Write([]byte(`{"token":"member"}`))
	case request.URL.Path == "/token":
		_, _ = w.Write([]byte(`{"token":"guest"}`))
	case token != "Bearer member" && (token != "Bearer guest" || strings.HasPrefix(request.URL.Path, "/v2/private/")):
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+r.URL+`/token",service="registry"`)
		w.WriteHeader(http.StatusUnauthorized)
	case !found || !strings.Contains(request.Header.Get("Accept"), imageIndexType):
		http.NotFound(w, request)
	default:
		w.Header().Set("Content-Type", imageIndexType)
		_, _ = w.Write(index.([]byte))
	}
}
