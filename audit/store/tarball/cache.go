// Package tarball unpacks npm packages from npm's own cache, to the same files, modes and links as npm, in a fraction of its time.
// It takes on only what every npm unpacks alike. After any error, the caller leaves the work to npm.
package tarball

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Release is one version of a registry's package.
type Release struct {
	Name, Version string
	// Sum is the SHA-512 of its tarball.
	Sum [sha512.Size]byte
}

// NewRelease takes a checksum as an npm lock writes it. ok is false unless that is one SHA-512.
func NewRelease(name, version, integrity string) (_ Release, ok bool) {
	r := Release{Name: name, Version: version}
	sum, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(integrity, "sha512-")) // what does not decode does not come back
	copy(r.Sum[:], sum)
	return r, r.Integrity() == integrity
}

// Integrity is the checksum as an npm lock writes it.
func (r Release) Integrity() string { return "sha512-" + base64.StdEncoding.EncodeToString(r.Sum[:]) }

// Cache is the folder that npm's setting `cache` names.
type Cache string

func (c Cache) file(section string, sum []byte) string {
	name := hex.EncodeToString(sum)
	return filepath.Join(string(c), "_cacache", section, name[:2], name[2:4], name[4:])
}

func (c Cache) content(r Release) string { return c.file("content-v2/sha512", r.Sum[:]) }

// Has reports whether npm has fetched these bytes for this name and version.
// The checksum alone would let a lock pass off any cached tarball as a package that its reviewer trusts.
func (c Cache) Has(r Release) bool {
	if _, err := os.Stat(c.content(r)); err != nil {
		return false
	}
	key := sha256.Sum256([]byte("pacote:tarball:" + r.Name + "@" + r.Version))
	index, _ := os.ReadFile(c.file("index-v5", key[:])) // npm makes good what is missing
	latest := index[bytes.LastIndexByte(index, '\t')+1:]
	return slices.Contains(strings.Fields(gjson.GetBytes(latest, "integrity").Str), r.Integrity())
}

// read returns a tarball whose checksum it has verified.
func (c Cache) read(r Release) ([]byte, error) {
	data, err := os.ReadFile(c.content(r))
	if err == nil && sha512.Sum512(data) != r.Sum {
		return nil, errors.New("npm's cache is corrupt")
	}
	return data, err
}
