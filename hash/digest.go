// Package hash computes the BLAKE3 digests of files, trees and JSON values.
// docs/lock-format.md defines each one to the byte.
package hash

import (
	"encoding/hex"
	"errors"
	"strings"

	"github.com/gowebpki/jcs"
	"github.com/zeebo/blake3"
)

const prefix = "blake3:"

// Digest is a 256-bit BLAKE3 sum. The zero value stands for "not known".
type Digest [32]byte

// Bytes digests data exactly as it is.
func Bytes(data []byte) Digest { return blake3.Sum256(data) }

// JSON digests the RFC 8785 form of a JSON text.
func JSON(raw []byte) (Digest, error) {
	canonical, err := jcs.Transform(raw)
	if err != nil {
		return Digest{}, err
	}
	return Bytes(canonical), nil
}

var errSyntax = errors.New(`a digest must be "blake3:" and 64 hex digits`)

// Parse reads the form that String writes.
func Parse(text string) (Digest, error) {
	var d Digest
	digits, ok := strings.CutPrefix(text, prefix)
	if !ok || len(digits) != 2*len(d) {
		return Digest{}, errSyntax
	}
	var buf [2 * len(d)]byte
	copy(buf[:], digits)
	if _, err := hex.Decode(d[:], buf[:]); err != nil {
		return Digest{}, errSyntax
	}
	return d, nil
}

// IsZero reports whether the digest is unknown.
func (d Digest) IsZero() bool { return d == Digest{} }

// Append adds "blake3:" and the lower-case hex digits to b.
func (d Digest) Append(b []byte) []byte { return hex.AppendEncode(append(b, prefix...), d[:]) }

func (d Digest) String() string { return string(d.Append(nil)) }

// Short is the first twelve hex digits, for tables.
func (d Digest) Short() string { return hex.EncodeToString(d[:6]) }

// MarshalText implements encoding.TextMarshaler.
func (d Digest) MarshalText() ([]byte, error) { return d.Append(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Digest) UnmarshalText(text []byte) (err error) {
	*d, err = Parse(string(text))
	return err
}
